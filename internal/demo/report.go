package demo

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/terminal"
)

// A Report is what happened when the story was played.
type Report struct {
	Scenes []Scene `json:"scenes"`
	// Recorded counts the attempts in the audit log, and LogIntact is whether it verified.
	Recorded  int  `json:"recorded"`
	LogIntact bool `json:"log_intact"`
	// OK is set if all was as expected.
	OK bool `json:"ok"`
	// Invitation is for a stage that stays up.
	Invitation *Invitation `json:"keep,omitempty"`
}

// A Scene is a titled group of rows.
type Scene struct {
	Title string `json:"title"`
	About string `json:"about"`
	Rows  []Row  `json:"rows"`
}

// A Row is one request, what came of it, and what should have.
type Row struct {
	Who  string `json:"who"`
	Call string `json:"call"`
	Got  Result `json:"got"`
	Want Result `json:"want"`
	OK   bool   `json:"ok"`
}

// The values of [Result.Outcome].
const (
	listed  = "listed"
	allowed = "allowed"
	denied  = "denied"
	failed  = "failed"
)

// A Result is what a request came to.
type Result struct {
	Outcome string      `json:"outcome"`
	Tools   []string    `json:"tools,omitempty"`
	Layer   ambit.Layer `json:"layer,omitempty"`
	Code    ambit.Code  `json:"code,omitempty"`
	// Quote is the expected part of the tool's answer, or all of an answer that lacks it.
	Quote string `json:"quote,omitempty"`
	// Would is the code of a denial that audit mode only recorded.
	Would string `json:"would,omitempty"`
}

const (
	rowFormat    = "   %-20s  %-25s  %s\n"
	resultFormat = "%-7s  %s"
	toolsPerLine = 2
)

// String shows all of the result. A long list takes several lines.
func (r Result) String() string {
	detail := terminal.Safe(r.Quote)
	switch {
	case r.Outcome == listed:
		var names strings.Builder
		for i, tool := range r.Tools {
			if i > 0 && i%toolsPerLine == 0 {
				fmt.Fprintf(&names, ",\n"+resultFormat, "", "")
			} else if i > 0 {
				names.WriteString(", ")
			}
			names.WriteString(terminal.Safe(tool))
		}
		detail = cmp.Or(names.String(), "nothing")
	case r.Outcome == denied:
		return fmt.Sprintf(resultFormat, "DENIED", fmt.Sprintf("%s: %s", r.Layer, r.Code))
	case r.Would != "":
		detail += "would be denied: " + r.Would
	}
	return fmt.Sprintf(resultFormat, r.Outcome, detail)
}

func (r *Report) surprises() (n int) {
	for _, scene := range r.Scenes {
		for _, row := range scene.Rows {
			if !row.OK {
				n++
			}
		}
	}
	return n
}

// String is the report as a table, at most 100 columns wide when all is as expected.
func (r *Report) String() string {
	var out strings.Builder
	out.WriteString(`Ambit allows a tool call only inside the person's ceiling, the capability of every agent acting
for them, and the signed scope of the task. These calls have just gone through a real gateway, to
a catalog and a bank. "alice > browser" is the agent browser, acting for Alice.
`)
	for i, scene := range r.Scenes {
		fmt.Fprintf(&out, "\n%d. %s\n   %s\n\n", i+1, scene.Title, strings.ReplaceAll(scene.About, "\n", "\n   "))
		for _, row := range scene.Rows {
			writeRow(&out, row.Who, row.Call, row.Got)
			if !row.OK {
				writeRow(&out, "", "^^^ WRONG. It should be:", row.Want)
			}
		}
	}
	switch {
	case r.surprises() > 0:
		fmt.Fprintf(&out, "\nFAILED: %d of the results are not as expected.\n", r.surprises())
	case !r.LogIntact:
		out.WriteString("\nFAILED: the audit log does not verify.\n")
	default:
		fmt.Fprintf(&out, "\nEvery result is as expected. The audit log holds %d records, and verifies.\n", r.Recorded)
	}
	if r.Invitation != nil {
		out.WriteString(r.Invitation.String())
	} else {
		out.WriteString("\nTry it with your own client:  ambit demo --keep\nGuard your own server:        ambit init -- COMMAND\n")
	}
	return out.String()
}

func writeRow(out *strings.Builder, who, call string, result Result) {
	for line := range strings.SplitSeq(result.String(), "\n") {
		fmt.Fprintf(out, rowFormat, who, call, line)
		who, call = "", ""
	}
}
