package config

import (
	"bytes"
	"io"
	"os"
	"slices"
	"time"

	"github.com/ambit-gate/ambit/internal/source"
)

// clockTick is the coarsest step of file times. A file changed more recently
// than that may change again and keep its time.
const clockTick = 2 * time.Second

// An input is a file as it was when it was read.
type input struct {
	path string
	data []byte
	info os.FileInfo // nil if it could not be opened
	err  error
}

func readInput(path string) input {
	f, err := os.Open(path)
	if err != nil {
		return input{path: path, err: err}
	}
	defer f.Close()
	in := input{path: path}
	if in.info, in.err = f.Stat(); in.err == nil {
		in.data, in.err = io.ReadAll(io.LimitReader(f, source.MaxSize+1))
	}
	return in
}

// touched reports whether the file's size, time or identity allow that it changed.
func (in input) touched() bool {
	now, err := os.Stat(in.path)
	return err != nil || in.info == nil || !os.SameFile(now, in.info) || now.Size() != in.info.Size() ||
		!now.ModTime().Equal(in.info.ModTime()) || time.Since(now.ModTime()) < clockTick
}

// reread returns the file as it is now. A pipe can be read only once.
func (in input) reread() input {
	if in.info != nil && !in.info.Mode().IsRegular() && !in.info.IsDir() {
		return in
	}
	return readInput(in.path)
}

func (in input) equal(other input) bool {
	return in.path == other.path && bytes.Equal(in.data, other.data) && (in.err == nil) == (other.err == nil)
}

// inputs are the files that one load read or tried to read, the config first.
type inputs []input

func (ins inputs) equal(others inputs) bool { return slices.EqualFunc(ins, others, input.equal) }

// reread returns the files as they are now. It trusts times and sizes only for
// a large file, since a copy can preserve both.
func (ins inputs) reread() inputs {
	const large = 256 << 10
	now := slices.Clone(ins)
	for i, in := range ins {
		if len(in.data) < large || in.touched() {
			now[i] = in.reread()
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
