package tabletest

import (
	"io"
	"strings"

	"github.com/ambit-gate/ambit/internal/terminal"
)

// A Report holds the result of every case.
type Report struct {
	OK     bool      `json:"ok"`
	Passed int       `json:"passed"`
	Failed int       `json:"failed"`
	Cases  []*Result `json:"cases"`
}

// A Result is how one case went.
type Result struct {
	Name   string `json:"name"`
	File   string `json:"file"`
	Line   int    `json:"line"`
	Passed bool   `json:"passed"`
	Calls  []Step `json:"calls"`
	// Warnings say why the case may pass or fail for a reason that was not meant.
	Warnings []string `json:"warnings"`
}

// A Step is how one call went.
type Step struct {
	Line     int         `json:"line"`
	Name     string      `json:"name"`
	Passed   bool        `json:"passed"`
	Expected Expectation `json:"expected"`
	Got      Expectation `json:"got"`
	// Rule is what decided, and Reason why it refused.
	Rule   string `json:"rule"`
	Reason string `json:"reason"`
}

func (r *Report) add(result *Result) {
	if r.Cases = append(r.Cases, result); result.Passed {
		r.Passed++
	} else {
		r.Failed++
	}
	r.OK = r.Failed == 0
}

// Print writes the failures and warnings for a person.
func (r *Report) Print(w io.Writer) error {
	var out terminal.Lines
	for _, c := range r.Cases {
		for _, step := range c.Calls {
			if step.Passed {
				continue
			}
			out.Add("%s:%d: FAIL %s", c.File, step.Line, strings.TrimPrefix(c.Name+": "+step.Name, ": "))
			for _, row := range [][2]string{{"expected", step.Expected.String()}, {"got", step.Got.String()}, {"rule", step.Rule}, {"because", step.Reason}} {
				if row[1] != "" {
					out.Add("    %-8s  %s", row[0], row[1])
				}
			}
		}
		for _, warning := range c.Warnings {
			out.Add("%s:%d: warning: %s", c.File, c.Line, warning)
		}
	}
	out.Add("%d passed, %d failed.", r.Passed, r.Failed)
	return out.Print(w)
}
