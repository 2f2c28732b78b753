package audit

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
)

const (
	maxFindings = 100
	maxShownID  = 64
)

// A Verifier checks the lines of one log in constant memory, wherever they are
// kept. Call Expect for each checkpoint, Line for each line in order, then Report.
type Verifier struct {
	signer  *signer
	report  Report
	anchors []anchor
	// anchorsAt finds them by number, as years of checkpoints may be given.
	anchorsAt map[uint64][]anchor
	// last is the furthest line of the chain so far.
	last link
	// suspects are the lines since last that the key does not vouch for. The next
	// good line tells whether they took the place of records or came between them.
	suspects     []Finding
	suspectCount uint64
	gaps         []gap
	// lastStray is the number of the latest line that came out of order.
	lastStray uint64
	expired   uint64
}

// An anchor is a line that a checkpoint says the log must hold.
type anchor struct {
	link
	source string
}

// A gap is a run of numbers that the chain skipped. Its lines may yet turn up.
type gap struct {
	Finding
	first, last, missing uint64
}

// NewVerifier returns a verifier for a log written under key.
func NewVerifier(key []byte) *Verifier {
	return &Verifier{signer: newSigner(key), anchorsAt: map[uint64][]anchor{}}
}

// Expect requires the log to hold the line that a [Checkpoint] names.
func (v *Verifier) Expect(checkpoint []byte) error {
	c := v.signer.openCheckpoint(checkpoint)
	if c.log == "" {
		return errNotACheckpoint
	}
	v.expect(c.link, "the checkpoint")
	return nil
}

func (v *Verifier) expect(l link, source string) {
	v.anchors, v.last.log = append(v.anchors, anchor{l, source}), l.log
	v.anchorsAt[l.seq] = append(v.anchorsAt[l.seq], anchor{l, source})
}

// Line checks the next line. File and number serve only to name it in a finding.
func (v *Verifier) Line(file string, number int, text []byte) {
	f, authentic := v.signer.open(text)
	at := func(kind, format string, args ...any) Finding {
		id := f.id()
		return Finding{kind, file, number, f.seq, string(id[:min(len(id), maxShownID)]), fmt.Sprintf(format, args...)}
	}
	if authentic && v.last.log == "" {
		v.last.log = string(f.log)
	}
	switch {
	case !authentic || f.is(typeCheckpoint):
		v.suspect(at("", ""))
		return
	case string(f.log) != v.last.log:
		v.problem(at(Inserted, "the line belongs to another log, %s", f.log))
		return
	case f.seq <= v.last.seq:
		v.stray(at("", ""))
	default:
		skipped := f.seq - v.last.seq - 1
		if skipped == 0 && v.last.seq > 0 && f.prev != v.last.mac {
			v.problem(at(Replaced, "record %d follows another record %d than the one before it", f.seq, v.last.seq))
		}
		if missing := v.settleSuspects(skipped); missing > 0 {
			v.addGap(gap{Finding{File: file, Line: number}, v.last.seq + 1, f.seq - 1, missing})
		}
		v.last.seq, v.last.mac = f.seq, f.mac
	}
	for _, a := range v.anchorsAt[f.seq] {
		if a.log == v.last.log && a.mac != f.mac {
			v.problem(at(Replaced, "record %d is not the one that %s names", f.seq, a.source))
		}
	}
	v.report.Records++
	if f.is(typeDecision) {
		v.report.Attempts++
	}
	if f.is(typeNotice) {
		v.notice(text, at("", ""))
	}
}

func (v *Verifier) suspect(f Finding) {
	if v.suspectCount++; len(v.suspects) < maxFindings {
		v.suspects = append(v.suspects, f)
	} else {
		v.report.Unlisted++
	}
}

// settleSuspects reports the suspects, given how many records the chain has
// skipped over them. It returns how many of those records they do not account for.
func (v *Verifier) settleSuspects(skipped uint64) (missing uint64) {
	for _, f := range v.suspects {
		if f.Kind, f.Detail = Inserted, "the line is not signed, and is no part of the chain"; skipped > 0 {
			f.Kind, f.Detail = Edited, "the line does not match its signature"
		}
		v.problem(f)
	}
	missing = skipped - min(skipped, v.suspectCount)
	v.suspects, v.suspectCount = v.suspects[:0], 0
	return missing
}

func (v *Verifier) addGap(g gap) {
	if len(v.gaps) < maxFindings {
		v.gaps = append(v.gaps, g)
	} else {
		v.report.Unlisted++
	}
}

// stray reports an authentic line that comes too late, once for a run of them.
func (v *Verifier) stray(f Finding) {
	f.Kind, f.Detail = Inserted, fmt.Sprintf("record %d appears a second time", f.Seq)
	if i := slices.IndexFunc(v.gaps, func(g gap) bool { return g.first <= f.Seq && f.Seq <= g.last && g.missing > 0 }); i >= 0 {
		v.gaps[i].missing--
		f.Kind, f.Detail = Reordered, fmt.Sprintf("record %d comes after record %d", f.Seq, v.last.seq)
	}
	if v.lastStray == 0 || f.Seq != v.lastStray+1 {
		v.problem(f)
	}
	v.lastStray = f.Seq
}

func (v *Verifier) notice(text []byte, f Finding) {
	var n notice
	if err := json.Unmarshal(text, &n); err != nil {
		n = notice{Event: eventDamage, Detail: "unreadable notice: " + err.Error()}
	}
	switch f.Kind, f.Detail = n.Event, n.Detail; n.Event {
	case eventDamage:
		f.Kind = Missing
		v.problem(f)
	case eventExpired: // each supersedes the last
		v.expired = max(v.expired, n.Through)
		v.report.Notes = slices.DeleteFunc(v.report.Notes, func(f Finding) bool { return f.Kind == eventExpired })
		v.note(f)
	default:
		v.note(f)
	}
}

func (v *Verifier) problem(f Finding) {
	if len(v.report.Problems) < maxFindings {
		v.report.Problems = append(v.report.Problems, f)
	} else {
		v.report.Unlisted++
	}
}

// note keeps the newest notes.
func (v *Verifier) note(f Finding) {
	if v.report.Notes = append(v.report.Notes, f); len(v.report.Notes) > maxFindings {
		v.report.Notes = slices.Delete(v.report.Notes, 0, 1)
	}
}

// Report ends the check. Call it once.
func (v *Verifier) Report() *Report {
	furthest := anchor{link: v.last}
	for _, a := range v.anchors {
		switch {
		case a.log != v.last.log:
			v.problem(Finding{Kind: Missing, Detail: fmt.Sprintf("%s is of log %s, with %d records, but this is log %s", a.source, a.log, a.seq, v.last.log)})
		case a.seq > furthest.seq:
			furthest = a
		}
	}
	skipped := furthest.seq - v.last.seq
	if skipped == 0 && len(v.suspects) > 0 && v.suspects[0].Seq == v.last.seq+1 {
		skipped = 1 // a last record that the head has not reached yet
	}
	if missing := v.settleSuspects(skipped); missing > 0 {
		first := furthest.seq - missing + 1
		v.problem(Finding{Kind: CutOff, Seq: first, Detail: fmt.Sprintf("the log ends without %s, which %s vouches for", records(first, furthest.seq), furthest.source)})
	}
	for _, g := range v.gaps {
		if g.missing == 0 || g.last <= v.expired {
			continue
		}
		g.Kind, g.Seq = Removed, max(g.first, v.expired+1)
		if g.Detail = records(g.Seq, g.last) + " should come before this line"; g.missing <= g.last-g.Seq {
			g.Detail = fmt.Sprintf("%d of %s", g.missing, g.Detail)
		}
		v.problem(g.Finding)
	}
	slices.SortStableFunc(v.report.Problems, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	v.report.Log = v.last.log
	return &v.report
}

func records(first, last uint64) string {
	if first == last {
		return fmt.Sprintf("record %d", first)
	}
	return fmt.Sprintf("records %d to %d", first, last)
}
