package audit

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"strconv"
)

// Every line has the same frame around a body of JSON members:
//
//	{"v":1,"log":"ID","seq":N,"type":"TYPE",BODY,"prev":"MAC","mac":"MAC"}
//
// The MAC covers all that comes before it. As a line carries its log, number and
// predecessor, it can be checked wherever it has been copied to.
const (
	versionField = `{"v":`
	lineStart    = versionField + `1,"log":"`
	seqField     = `","seq":`
	typeField    = `,"type":"`
	prevField    = `,"prev":"`
	macField     = `","mac":"`
	lineEnd      = `"}`

	macLength     = 32 // hex digits: HMAC-SHA256 cut to 128 bits
	trailerLength = len(prevField) + macLength + len(macField) + macLength + len(lineEnd)

	// maxLine is above the longest line that the limits in redact.go permit.
	maxLine = 16 << 20
)

const (
	typeDecision   = "decision"
	typeOutcome    = "outcome"
	typeNotice     = "notice"     // the log's word on itself: see notice
	typeCheckpoint = "checkpoint" // never in a segment; seq and prev name the line that it vouches for
)

type mac [macLength]byte

// A link is the place of one line in one log's chain.
type link struct {
	log string
	seq uint64
	mac mac
}

func newChain() link {
	return link{log: NewID(), mac: mac(bytes.Repeat([]byte("0"), macLength))}
}

// A frame is a line taken apart. Its slices point into the line.
type frame struct {
	log, kind, body, signed []byte
	seq                     uint64
	prev, mac               mac
}

func (f *frame) is(kind string) bool { return string(f.kind) == kind }

func (f *frame) link() link { return link{string(f.log), f.seq, f.mac} }

// id returns the id of a decision or an outcome, which always opens the body.
func (f *frame) id() []byte {
	rest, ok := bytes.CutPrefix(f.body, []byte(`"id":"`))
	if !ok {
		return nil
	}
	id, _, _ := bytes.Cut(rest, []byte(`","`))
	return id
}

// parseFrame checks the shape of a line, with or without its newline, but not its MAC.
func parseFrame(line []byte) (f frame, ok bool) {
	line = bytes.TrimSuffix(line, []byte("\n"))
	if len(line) < trailerLength {
		return frame{}, false
	}
	rest, trailer := line[:len(line)-trailerLength], line[len(line)-trailerLength:]
	rest, hasStart := bytes.CutPrefix(rest, []byte(lineStart))
	log, rest, _ := bytes.Cut(rest, []byte(seqField))
	digits, rest, _ := bytes.Cut(rest, []byte(typeField))
	kind, body, hasBody := bytes.Cut(rest, []byte(`",`))
	seq, err := strconv.ParseUint(string(digits), 10, 64)
	trailer, hasPrev := bytes.CutPrefix(trailer, []byte(prevField))
	own, hasMAC := bytes.CutPrefix(trailer[macLength:], []byte(macField))
	if !hasStart || !hasBody || err != nil || !hasPrev || !hasMAC || string(own[macLength:]) != lineEnd {
		return frame{}, false
	}
	signed := line[:len(line)-macLength-len(lineEnd)]
	return frame{log: log, kind: kind, body: body, signed: signed, seq: seq, prev: mac(trailer), mac: mac(own)}, true
}

// A signer makes and checks MACs. It is not safe for concurrent use.
type signer struct {
	hash hash.Hash
	sum  [sha256.Size]byte
}

func newSigner(key []byte) *signer { return &signer{hash: hmac.New(sha256.New, key)} }

func (s *signer) sign(parts ...[]byte) (m mac) {
	s.hash.Reset()
	for _, part := range parts {
		s.hash.Write(part)
	}
	hex.Encode(m[:], s.hash.Sum(s.sum[:0])[:macLength/2])
	return m
}

// open parses a line, and reports whether it was written under the key just as it stands.
func (s *signer) open(line []byte) (f frame, authentic bool) {
	f, ok := parseFrame(line)
	if !ok {
		return f, false
	}
	want := s.sign(f.signed)
	return f, hmac.Equal(want[:], f.mac[:])
}

// appendLine appends the line that follows after, and returns its link.
func (s *signer) appendLine(dst []byte, after link, kind string, body []byte) ([]byte, link) {
	after.seq++
	dst, after.mac = s.appendFrame(dst, after, kind, body)
	return dst, after
}

func (s *signer) appendFrame(dst []byte, at link, kind string, body []byte) ([]byte, mac) {
	start := len(dst)
	dst = append(append(dst, lineStart...), at.log...)
	dst = strconv.AppendUint(append(dst, seqField...), at.seq, 10)
	dst = append(append(append(dst, typeField...), kind...), `",`...)
	dst = append(append(append(dst, body...), prevField...), at.mac[:]...)
	dst = append(dst, macField...)
	own := s.sign(dst[start:])
	return append(append(dst, own[:]...), lineEnd+"\n"...), own
}
