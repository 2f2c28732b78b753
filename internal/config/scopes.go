package config

import (
	"errors"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/rawjson"
	"github.com/ambit-gate/ambit/scope"
)

// standingScope reads the scope that is written at p, or in the file named there.
func (l *loader) standingScope(p jsontext.Pointer, written jsontext.Value) *scope.Scope {
	if written == nil {
		return nil
	}
	file, err := l.scopeSource(p, written)
	if err != nil {
		l.add(p, err)
		return nil
	}
	s, err := scope.Parse(file.JSON)
	if err == nil {
		if l.scopeNames == nil {
			l.scopeNames = slices.AppendSeq(slices.Clone(l.words), maps.Keys(l.offered["tools"].exact))
		}
		isWord := func(word string) bool { return slices.Contains(l.words, word) }
		err = errors.Join(s.CheckStanding(), s.CheckNames(isWord, l.scopeNames))
	}
	if err != nil {
		l.add(p, file.Locate(err))
		return nil
	}
	return s.WithPositions(file.Position)
}

func (l *loader) scopeSource(p jsontext.Pointer, written jsontext.Value) (*source.File, error) {
	if written.Kind() == '{' {
		return l.file.Sub(p), nil
	}
	name, _ := rawjson.Text(written)
	if name == "" {
		return nil, errors.New("expected a scope, or the name of a file that holds one")
	}
	data, err := l.read(l.resolve(p, name))
	if err != nil {
		return nil, err
	}
	file, err := source.Read(name, data)
	if err != nil {
		return nil, err
	}
	return file, l.expandFile(file, true)
}
