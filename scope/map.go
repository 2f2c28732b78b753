package scope

import "github.com/go-json-experiment/json"

// A Map is a scope, or a part of one, written in Go with the keys of the YAML.
type Map = map[string]any

// FromMap reads a scope written in Go. Values from a request stay values here,
// where pasting them into YAML text could add rules.
func FromMap(m Map) (*Scope, error) {
	data, err := json.Marshal(m, json.Deterministic(true))
	if err != nil {
		return nil, err
	}
	return Parse(data)
}
