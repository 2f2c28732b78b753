package tabletest

import (
	"path/filepath"
	"strings"
	"testing"
)

// Whatever loads has something to compare in every call.
func FuzzParse(f *testing.F) {
	f.Add("cases: [{calls: [{tool: a, args: {n: 1}, expect: allow}]}]")
	f.Add("{task: {allow: [READ]}, cases: [{narrow: [{agent: a}], calls: [{prompt: a, expect: {listed: no}}]}]}")
	f.Add("cases: [null, {calls: [null, {tool: a, expect: null}, {tool: a, expect: [deny]}]}]")
	path := filepath.Join(f.TempDir(), "table.yaml")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.ContainsAny(text, `/\`) {
			return // It could name a scope's file outside the folder.
		}
		table, err := parse(path, []byte(text))
		if err != nil {
			return
		}
		for _, c := range table.Cases {
			for _, call := range c.Calls {
				if call.name == "" || call.want.Decision == "" && call.want.Listed == nil {
					t.Errorf("the call at %s tests nothing", call.at)
				}
			}
		}
	})
}
