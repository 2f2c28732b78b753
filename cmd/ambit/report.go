package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/terminal"
)

// printReport prints v as JSON, or else rows in columns.
func printReport(asJSON bool, v any, rows [][]string) error {
	if asJSON {
		return printJSON(v)
	}
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = terminal.Safe(cell)
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	return w.Flush()
}

func warn(message string) { fmt.Fprintln(os.Stderr, "ambit: warning:", terminal.Safe(message)) }

func printJSON(v any) error {
	data, err := json.Marshal(v, jsontext.WithIndent("  "), json.Deterministic(true))
	if err != nil {
		return err
	}
	_, err = fmt.Printf("%s\n", terminal.SafeJSON(data))
	return err
}

// printAs prints v as JSON, or else has forPerson write it.
func printAs(asJSON bool, v any, forPerson func(io.Writer) error) error {
	if asJSON {
		return printJSON(v)
	}
	return forPerson(os.Stdout)
}

// text is for a report that is a string already.
func text(report any) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := fmt.Fprint(w, report)
		return err
	}
}

// verdict fails a command whose report was printed, unless all is well.
func verdict(printing error, ok bool) error {
	if printing == nil && !ok {
		return exit(exitFailed)
	}
	return printing
}
