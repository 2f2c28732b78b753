package rawjson

import (
	"bytes"

	"github.com/segmentio/asm/ascii"
)

const (
	// minOutlined is the size from which a document is outlined, and maxKeptOutline the memory kept for the next.
	minOutlined, maxKeptOutline = 4 << 10, 64 << 10
	// minRun is the shortest run that is cut, and keptOfRun covers the digits of an escape before it.
	minRun, keptOfRun = 48, 8
	// headStart is how many quotes and escapes may come before they must be as rare as one in each minRun bytes.
	headStart = 128
)

// An outline is a document in which each long run of printable ASCII within a string
// is cut short. The decoder finds it valid just if the document is, and vector
// instructions check such a run many times faster. Names stay whole, to be compared.
type outline struct {
	text []byte
	cuts []cut
	// passed counts the cuts before the last offset that was asked for.
	passed int

	// While it is drawn, text stands for the document up to copied, and marks counts quotes and escapes.
	copied, marks int
}

// A cut says how many bytes are missing in all, after an offset in the outline.
type cut struct{ offset, missing int }

// draw reports whether it has cut enough to be of use.
func (o *outline) draw(data []byte) bool {
	*o = outline{text: o.text[:0], cuts: o.cuts[:0]}
	for at := 0; o.worthGoingOn(at); {
		open := bytes.IndexByte(data[at:], '"')
		if open < 0 {
			break
		}
		end := o.closingQuote(data, at+open)
		if end < 0 {
			break
		}
		if !bytes.HasPrefix(bytes.TrimLeft(data[end+1:], space), []byte(":")) {
			o.cutRuns(data[:end], at+open+1)
		}
		at = end + 1
	}
	if o.copied-len(o.text) < len(data)/2 {
		return false
	}
	o.text = append(o.text, data[o.copied:]...)
	return true
}

func (o *outline) worthGoingOn(at int) bool {
	o.marks++
	return o.marks < headStart+at/minRun
}

// closingQuote returns -1 if there is none, or it is not worth finding.
func (o *outline) closingQuote(data []byte, at int) int {
	for o.worthGoingOn(at) {
		next := bytes.IndexByte(data[at+1:], '"')
		if next < 0 {
			break
		}
		if at += 1 + next; !isEscaped(data, at) {
			return at
		}
	}
	return -1
}

// cutRuns takes the inside of a string, which is data[at:].
func (o *outline) cutRuns(data []byte, at int) {
	drawn := len(o.text)
	for len(data)-at >= minRun && o.worthGoingOn(at) {
		run, _, _ := bytes.Cut(data[at:], []byte(`\`))
		if len(run) >= minRun && ascii.ValidPrint(run) {
			o.text, o.copied = append(o.text, data[o.copied:at+keptOfRun]...), at+len(run)
		}
		at += len(run) + len(`\n`)
	}
	if len(o.text) > drawn {
		o.cuts = append(o.cuts, cut{len(o.text), o.copied - len(o.text)})
	}
}

// inDocument turns an offset between the outline's tokens into the document's. They must be asked for in order.
func (o *outline) inDocument(offset int) int {
	for o.passed < len(o.cuts) && o.cuts[o.passed].offset < offset {
		o.passed++
	}
	if o.passed == 0 {
		return offset
	}
	return offset + o.cuts[o.passed-1].missing
}
