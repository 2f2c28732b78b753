package main

import (
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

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
