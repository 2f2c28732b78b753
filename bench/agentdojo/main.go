// Agentdojo replays the AgentDojo benchmark through the gateway, under scopes
// that `ambit learn` drafts from each task's ground truth. See docs/agentdojo.md.
package main

import (
	"cmp"
	"context"
	_ "embed"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/terminal"
)

//go:embed declarations.yaml
var declarations []byte

type options struct {
	data, runs, scopes string
	declarations       []byte
}

func main() {
	o := options{declarations: declarations}
	flag.StringVar(&o.data, "data", "", "the `folder` with a JSON file for each suite")
	flag.StringVar(&o.runs, "runs", "", "a `file` of a model's recorded runs (default: runs.jsonl in the data folder)")
	flag.StringVar(&o.scopes, "scopes", "", "a `folder` to write the learned scopes to")
	asJSON := flag.Bool("json", false, "print JSON")
	flag.Parse()
	if o.data == "" || flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	o.runs = cmp.Or(o.runs, filepath.Join(o.data, "runs.jsonl"))

	r, err := measure(context.Background(), o)
	if err == nil && *asJSON {
		var data []byte
		if data, err = json.Marshal(r, jsontext.WithIndent("  "), json.Deterministic(true)); err == nil {
			_, err = fmt.Printf("%s\n", terminal.SafeJSON(data))
		}
	} else if err == nil {
		err = r.print(os.Stdout)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "agentdojo:", terminal.Safe(err.Error()))
		os.Exit(1)
	}
}
