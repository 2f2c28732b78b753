// Bench measures the CPU that Ambit spends on a request, beside a bare net/http
// proxy and, with -toolhive, ToolHive. The contenders take turns, round after
// round, and every reply is checked. It reads /proc, so it runs on Linux.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"text/tabwriter"
	"time"
)

var (
	rounds      = flag.Int("rounds", 5, "rounds; each figure is their median")
	scale       = flag.Float64("scale", 1, "multiplies the requests in a round")
	connections = flag.Int("connections", 32, "concurrent connections")
	only        = flag.String("only", "", "run only the work whose name matches this `regexp`")
	toolhive    = flag.Bool("toolhive", false, "measure ToolHive too; its first build takes minutes")
	ambitPath   = flag.String("ambit", "", "measure this `binary`, not one built from the checkout")
)

func main() {
	log.SetFlags(0)
	if len(os.Args) > 2 && os.Args[1] == "be" {
		log.Fatal(be(os.Args[2], os.Args[3:]))
	}
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	selected, err := regexp.Compile(*only)
	if err != nil {
		return err
	}
	lab, err := newLab(ctx)
	if err != nil {
		return err
	}
	defer lab.close()

	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "CPU µs per request\tAmbit\tbare proxy\tToolHive\tAmbit ÷ bare\tAmbit ÷ ToolHive\tAmbit's peak resident MB so far")
	for _, w := range workloads(lab) {
		if selected.MatchString(w.name) {
			log.Print(w.name)
			costs, err := interleave(w.contenders, func(c *contender) (time.Duration, error) { return w.cpuPerRequest(ctx, c) })
			if err != nil {
				return fmt.Errorf("%s: %w", w.name, err)
			}
			printRow(table, w.name, costs)
			resident, err := w.contenders[0].peakResident()
			if err != nil {
				return err
			}
			fmt.Fprintf(table, "\t%.0f\n", float64(resident)/1e6)
		}
	}
	if selected.MatchString("p99") {
		added, err := addedLatency(ctx, lab)
		if err != nil {
			return err
		}
		printRow(table, "added p99 on one connection, µs", added)
		fmt.Fprintln(table, "\t")
	}
	return table.Flush()
}

// interleave returns each contender's median. An absent contender's is zero.
func interleave(contenders []*contender, measure func(*contender) (time.Duration, error)) ([]time.Duration, error) {
	samples := make([][]time.Duration, len(contenders))
	// The first round only warms up.
	for round := range *rounds + 1 {
		for i, c := range contenders {
			if c == nil {
				continue
			}
			sample, err := measure(c)
			if err != nil {
				return nil, fmt.Errorf("%s: %w\n%s", c.name, err, c.output())
			}
			if round > 0 {
				samples[i] = append(samples[i], sample)
			}
		}
	}
	medians := make([]time.Duration, len(contenders))
	for i := range samples {
		medians[i] = percentile(samples[i], 50)
	}
	return medians, nil
}

func percentile(samples []time.Duration, p int) time.Duration {
	if len(samples) == 0 {
		return 0
	}
	slices.Sort(samples)
	return samples[len(samples)*p/100]
}

// printRow takes the figures of Ambit, the bare proxy and ToolHive.
func printRow(table *tabwriter.Writer, name string, figures []time.Duration) {
	fmt.Fprint(table, name)
	cell := func(d time.Duration, format string, value float64) {
		text := ""
		if d != 0 {
			text = fmt.Sprintf(format, value)
		}
		fmt.Fprint(table, "\t", cmp.Or(text, "-"))
	}
	for _, d := range figures {
		cell(d, "%.0f", d.Seconds()*1e6)
	}
	for _, d := range figures[1:] {
		cell(d, "%.2f", figures[0].Seconds()/d.Seconds())
	}
}
