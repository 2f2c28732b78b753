package policy

import (
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/open-policy-agent/opa/v1/version"
)

// A Shelf keeps the shipped policy's answers from one process to the next, by a
// digest of the policy and its whole input. It may forget any. Whoever can write
// to it decides calls, so it needs the same care as the keys.
type Shelf interface {
	// Get returns what was put under key, or nil.
	Get(key [32]byte) []byte
	Put(key [32]byte, answer []byte)
}

// NewShelved is [NewEmbedded] for a process that judges a call or two. It
// compiles the shipped policy only for an input that the shelf has no answer to.
func NewShelved(v *Vocabulary, modules map[string]string, shelf Shelf) (_ Engine, err error) {
	e := &embedded{vocabulary: v, shelf: shelf}
	e.verdicts.Room, e.verdicts.Size = verdictsRoom, verdictsSize
	if len(modules) > 0 {
		if e.rules, err = loadRules(v, modules); err != nil {
			return nil, err
		}
	}
	return e, nil
}

// shelfKey adds what stays the same within one process.
func (e *embedded) shelfKey(input digest) digest {
	key := newMemoKey()
	key.list([]string{"verdicts v2", version.Version, shipped})
	key.list(risks[:])
	key.raw(input[:])
	for _, action := range slices.Sorted(maps.Keys(e.vocabulary.categoryOf)) {
		key.list([]string{action, e.vocabulary.categoryOf[action]})
	}
	return key.sum()
}

// shelved returns the verdicts on the shelf, or else computes them and puts them there.
func (e *embedded) shelved(input digest, compute func() ([]*Verdict, error)) (verdicts []*Verdict, err error) {
	if e.shelf == nil {
		return compute()
	}
	key := e.shelfKey(input)
	if json.Unmarshal(e.shelf.Get(key), &verdicts) == nil {
		return verdicts, nil
	}
	if verdicts, err = compute(); err != nil {
		return nil, err
	}
	if answer, err := json.Marshal(verdicts, json.FormatNilSliceAsNull(true)); err == nil {
		e.shelf.Put(key, answer)
	}
	return verdicts, nil
}
