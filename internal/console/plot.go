package console

import (
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/ambit-gate/ambit/internal/store"
	"github.com/ambit-gate/ambit/internal/trail"
)

// The plot's height in pixels, which console.css repeats. Its width is in percent, so that it fits any screen.
const (
	plotHeight = 120
	// thinnest keeps one denial among thousands of calls in sight.
	thinnest = 2
)

// A span is a stretch of time that a page can count over.
type span struct {
	store.Span
	Key, Label string
	// A time under the plot has this layout, and comes after so many slots.
	layout string
	every  int
}

var spans = []span{
	{store.LastHour, "1h", "the last hour", "15:04", 15},
	{store.LastDay, "24h", "the last 24 hours", "15:04", 12},
	{store.LastWeek, "7d", "the last 7 days", "Mon 2", 8},
	{store.LastMonth, "30d", "the last 30 days", "2 Jan", 7},
}

// Spans lists the spans that can be chosen.
func (*visit) Spans() []span { return spans }

// Span is the chosen span, by default a day.
func (v *visit) Span() span {
	if i := slices.IndexFunc(spans, func(s span) bool { return s.Key == v.Field("span") }); i >= 0 {
		return spans[i]
	}
	return spans[1]
}

// stacked is the order of a bar's parts from the axis up. Denials come first, to share a baseline.
var stacked = []trail.Verdict{trail.Denied, trail.Asked, trail.Waived, trail.Allowed}

type plot struct {
	Totals []total
	Bars   []bar
	Ticks  []tick
	// Top is the count at the top line.
	Top int
	// Since is set if older calls were not counted.
	Since time.Time
}

type total struct {
	Verdict trail.Verdict
	N       int
}

type bar struct {
	X, Width, Title, Link string
	Parts                 []part
}

type part struct {
	Verdict   trail.Verdict
	Y, Height int
}

type tick struct{ X, Label string }

func (v *visit) plot(f trail.Filter) (plot, error) {
	s, now := v.Span(), time.Now()
	slots, since, err := v.index.Counts(v.ctx, f, s.Span, now)
	p := plot{Since: since, Top: roundUp(slices.MaxFunc(slots, func(a, b trail.Tally) int { return a.Calls() - b.Calls() }).Calls())}
	percent := func(slots float64) string { return fmt.Sprintf("%.2f%%", 100*slots/float64(s.Slots)) }
	var sum trail.Tally
	for i, tally := range slots {
		start := s.Start(now).Add(time.Duration(i) * s.Step).UTC()
		if start.UnixMicro()/s.Step.Microseconds()%int64(s.every) == 0 && i > 1 && i < s.Slots-1 {
			p.Ticks = append(p.Ticks, tick{percent(float64(i)), start.Format(s.layout)})
		}
		b := bar{X: percent(float64(i) + 0.12), Width: percent(0.76), Title: start.Format("2 Jan 15:04")}
		y := plotHeight
		for _, verdict := range stacked {
			if n := tally[verdict]; n > 0 {
				height := max(thinnest, n*plotHeight/p.Top)
				y -= height
				b.Parts = append(b.Parts, part{verdict, y, height})
				b.Title += fmt.Sprintf("\n%s: %s", verdictNames[verdict].Label, humanize.Comma(int64(n)))
				sum[verdict] += n
			}
		}
		if b.Parts != nil {
			b.Link = v.before(store.Cursor{At: start.Add(s.Step).UnixMicro()})
			p.Bars = append(p.Bars, b)
		}
	}
	for _, verdict := range []trail.Verdict{trail.Allowed, trail.Denied, trail.Asked, trail.Waived} {
		p.Totals = append(p.Totals, total{verdict, sum[verdict]})
	}
	return p, err
}

// Half is the count at the middle line.
func (p plot) Half() int { return p.Top / 2 }

// roundUp returns a round, even number that is at least n.
func roundUp(n int) int {
	for unit := 1; ; unit *= 10 {
		for _, factor := range []int{4, 6, 8, 10, 12, 16, 20, 24, 30} {
			if factor*unit >= n {
				return factor * unit
			}
		}
	}
}
