package config

import (
	"bytes"
	"io"
	"os"
	"slices"
	"time"

	"github.com/ambit-gate/ambit/internal/source"
)

const (
	// clockTick is the coarsest step of file times. A file that was read within
	// one tick of a change may have changed again and kept its time.
	clockTick = 2 * time.Second
	// A copy can keep both size and time, so a small file is read again this often.
	rereadAfter = 200 * time.Millisecond
	smallFile   = 256 << 10
)

// An input is a file as it was when it was read.
type input struct {
	path string
	data []byte
	info os.FileInfo // nil if it could not be opened
	err  error
	read time.Time
}

func readInput(path string) input {
	in := input{path: path, read: time.Now()}
	f, err := os.Open(path)
	if in.err = err; err != nil {
		return in
	}
	defer f.Close()
	if in.info, in.err = f.Stat(); in.err == nil {
		in.data, in.err = io.ReadAll(io.LimitReader(f, source.MaxSize+1))
	}
	return in
}

// suspect reports whether the file may have changed, without reading it.
func (in input) suspect() bool {
	if in.info != nil && !in.info.Mode().IsRegular() && !in.info.IsDir() {
		return false // a pipe can be read only once
	}
	if in.err != nil || len(in.data) < smallFile && time.Since(in.read) > rereadAfter {
		return true
	}
	now, err := os.Stat(in.path)
	return err != nil || !os.SameFile(now, in.info) || now.Size() != in.info.Size() ||
		!now.ModTime().Equal(in.info.ModTime()) || in.read.Sub(now.ModTime()).Abs() < clockTick
}

func (in input) equal(other input) bool {
	return in.path == other.path && bytes.Equal(in.data, other.data) && (in.err == nil) == (other.err == nil)
}

// inputs are the files that one load read or tried to read, the config first.
type inputs []input

func (ins inputs) equal(others inputs) bool { return slices.EqualFunc(ins, others, input.equal) }

func (ins inputs) suspect() bool { return slices.ContainsFunc(ins, input.suspect) }

// reread returns the files as they are now.
func (ins inputs) reread() inputs {
	now := slices.Clone(ins)
	for i, in := range ins {
		if in.suspect() {
			now[i] = readInput(in.path)
		}
	}
	return now
}

// cutShort reports whether some file holds only the beginning of what it held before.
func (ins inputs) cutShort(before inputs) bool {
	return slices.ContainsFunc(ins, func(in input) bool {
		return slices.ContainsFunc(before, func(old input) bool {
			return in.path == old.path && len(in.data) < len(old.data) && bytes.HasPrefix(old.data, in.data)
		})
	})
}
