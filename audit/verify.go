package audit

import (
	"fmt"
	"strings"
)

// A Report is what verification found.
type Report struct {
	// Log is the log's random id. A report of several has Logs instead.
	Log  string   `json:"log,omitempty"`
	Logs []string `json:"logs,omitempty"`
	// Records counts the authentic lines, and Attempts the decisions among them.
	Records  int `json:"records"`
	Attempts int `json:"attempts"`
	// Problems are damage. Notes are not: a crash, an outage, retention.
	Problems []Finding `json:"problems"`
	Notes    []Finding `json:"notes"`
	// Unlisted counts the problems past the first hundred.
	Unlisted int `json:"unlisted,omitzero"`
}

// Intact reports whether the log is just as it was written.
func (r *Report) Intact() bool { return len(r.Problems) == 0 && r.Unlisted == 0 }

// A Finding is one thing that verification has to say, and where.
type Finding struct {
	Kind string `json:"kind"`
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitzero"`
	// Seq is the record's number in the chain, and ID its attempt's.
	Seq    uint64 `json:"seq,omitzero"`
	ID     string `json:"id,omitempty"`
	Detail string `json:"detail"`
}

// The kinds of a [Finding] that is a problem.
const (
	Edited    = "edited"
	Removed   = "removed"
	Reordered = "reordered"
	Inserted  = "inserted"
	Replaced  = "replaced" // by authentic lines from another copy of the log
	CutOff    = "cut-off"
	Missing   = "missing" // the head, or the whole log
)

// String quotes the log's own text, which whoever damaged it may have chosen.
func (f Finding) String() string {
	var s strings.Builder
	if f.Line > 0 {
		fmt.Fprintf(&s, "%s:%d: ", f.File, f.Line)
	} else if f.File != "" {
		s.WriteString(f.File + ": ")
	}
	s.WriteString(f.Kind + ": " + f.Detail)
	if f.ID != "" {
		s.WriteString(" (id " + f.ID + ")")
	}
	return s.String()
}

// Verify checks the log in dir against its head, and against any checkpoints that
// [Checkpoint] gave earlier. It streams, and writers may go on meanwhile. The
// error is for files and checkpoints that cannot be read; damage is in the report.
func Verify(dir string, key []byte, checkpoints ...[]byte) (*Report, error) {
	v := NewVerifier(key)
	for i, c := range checkpoints {
		if err := v.Expect(c); err != nil {
			return nil, fmt.Errorf("checkpoint %d: %w", i+1, err)
		}
	}
	// The head is read first, so that it cannot be ahead of the lines.
	head, err := readHead(dir, v.signer)
	if err != nil {
		return nil, err
	}
	if head.log != "" {
		v.expect(head.link, "the head")
	}
	var file string
	segment, number := 0, 0
	var torn *Finding // an unfinished line, which is harmless only as the very last
	for line, err := range oldestFirst(dir, 0, 0) {
		if err != nil {
			return nil, err
		}
		if torn != nil {
			v.suspect(*torn)
			torn = nil
		}
		if line.segment != segment {
			file, segment, number = segmentName(line.segment), line.segment, 0
		}
		number++
		if _, whole := parseFrame(line.text); whole || line.terminated() {
			v.Line(file, number, line.text)
		} else {
			torn = &Finding{File: file, Line: number}
		}
	}
	if torn != nil {
		torn.Kind, torn.Detail = eventTorn, "the last line is incomplete: it is being written, or its writer crashed or ran out of disk"
		v.note(*torn)
	}
	switch {
	case head.log != "":
	case segment == 0:
		v.problem(Finding{Kind: Missing, Detail: "there is no audit log in " + dir})
	case v.report.Records > 0:
		v.problem(Finding{Kind: Missing, File: headName, Detail: "the head is missing or altered, so records may have been cut off the end"})
	default:
		v.problem(Finding{Kind: Missing, File: headName, Detail: "nothing here was signed with this key: was the key replaced?"})
	}
	return v.Report(), nil
}
