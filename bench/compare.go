package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"regexp"
	"slices"
	"time"
)

// A field is the upstream and the contenders before it. ToolHive's are nil unless asked for.
type field struct {
	*lab
	upstream, bare, ambit, ambitWithRego *contender
	toolhiveProxy, toolhiveVMCP          *contender
}

func newField(ctx context.Context, l *lab) (f *field, err error) {
	f = &field{lab: l}
	if f.upstream, err = l.startUpstream(ctx, server{}); err != nil {
		return nil, err
	}
	if f.bare, err = l.start(ctx, "bare", func(address string) []string { return []string{l.self, "be", "proxy", address, f.upstream.url()} }); err != nil {
		return nil, err
	}
	serve := func(name string, rego bool) (*contender, error) {
		g := gateway{url: f.upstream.url(), rego: rego}
		if err := l.configure(name, g); err != nil {
			return nil, err
		}
		return l.startAmbit(ctx, name, g)
	}
	if f.ambit, err = serve("ambit", false); err != nil {
		return nil, err
	}
	if f.ambitWithRego, err = serve("ambit-rego", true); err == nil && *toolhive {
		err = f.startToolHive(ctx)
	}
	return f, err
}

// A match is one workload, sent to Ambit, the bare proxy and ToolHive.
type match struct {
	name       string
	contenders []*contender
	workload
}

func (f *field) matches() []match {
	calls, small := []*contender{f.ambit, f.bare, f.toolhiveProxy}, echo(smallText)
	return []match{
		{"200-byte call", calls, workload{request: small, requests: 20000}},
		{"100 KB call", calls, workload{request: echo(words(102_000)), requests: 2500}},
		{"list, 100 tools cut to 20", []*contender{f.ambit, f.bare, f.toolhiveVMCP}, workload{request: list(usualTools / 5), requests: 8000}},
		{"200-byte call, a new principal each time", calls, workload{request: small, requests: 3000, strangers: true, noTask: true}},
		{"200-byte call, a new principal and task each time", calls, workload{request: small, requests: 3000, strangers: true}},
		{"200-byte call, an operator's Rego rule", []*contender{f.ambitWithRego, f.bare, f.toolhiveProxy}, workload{request: small, requests: 10000}},
	}
}

// compare has the contenders take turns, round after round.
func compare(ctx context.Context, l *lab, selected *regexp.Regexp, table io.Writer) error {
	f, err := newField(ctx, l)
	if err != nil {
		return err
	}
	fmt.Fprintln(table, "CPU µs per request\tAmbit\tbare proxy\tToolHive\tAmbit ÷ bare\tAmbit ÷ ToolHive\tAmbit's peak resident MB so far")
	for _, m := range f.matches() {
		if !selected.MatchString(m.name) {
			continue
		}
		log.Print(m.name)
		costs, err := interleave(m.contenders, func(c *contender) (time.Duration, error) { return f.cpuPerRequest(ctx, m.workload, c) })
		if err != nil {
			return fmt.Errorf("%s: %w", m.name, err)
		}
		resident, err := m.contenders[0].peakMegabytes()
		if err != nil {
			return err
		}
		printRow(table, m.name, costs)
		fmt.Fprintf(table, "\t%.0f\n", resident)
	}
	if selected.MatchString("p99") {
		added, err := f.addedLatency(ctx)
		if err != nil {
			return err
		}
		printRow(table, "added p99 on one connection, µs", added)
		fmt.Fprintln(table, "\t")
	}
	return nil
}

func (f *field) cpuPerRequest(ctx context.Context, w workload, c *contender) (time.Duration, error) {
	if c == f.bare && w.method == "tools/list" {
		w.request = list(usualTools)
	}
	crowd, err := f.gather(&w, c)
	if err != nil {
		return 0, err
	}
	defer crowd.close()
	each, err := c.measure(func() (int, error) { return crowd.drive(ctx, 0) })
	return each.cpu, err
}

// addedLatency is each contender's 99th percentile for small calls on one connection, less the upstream's own.
func (f *field) addedLatency(ctx context.Context) ([]time.Duration, error) {
	m := f.matches()[0]
	m.lanes = 1
	p99, err := interleave(append(m.contenders, f.upstream), func(c *contender) (time.Duration, error) {
		crowd, err := f.gather(&m.workload, c)
		if err != nil {
			return 0, err
		}
		defer crowd.close()
		samples := make([]time.Duration, max(100, int(5000**scale)))
		for n := 0; n < len(samples) && err == nil; n++ {
			start := time.Now()
			err = cmp.Or(ctx.Err(), crowd.lanes[0].send())
			samples[n] = time.Since(start)
		}
		return percentile(samples, 99), err
	})
	if err != nil {
		return nil, err
	}
	added, direct := p99[:len(m.contenders)], p99[len(m.contenders)]
	for i := range added {
		if added[i] != 0 {
			added[i] -= direct
		}
	}
	return added, nil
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
				return nil, c.failed(err)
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
func printRow(table io.Writer, name string, figures []time.Duration) {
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
