package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/rawjson"
)

type suite struct {
	Name  string `json:"suite"`
	Tools []struct {
		Name   string         `json:"name"`
		Schema jsontext.Value `json:"input_schema"`
	} `json:"tools"`
	UserTasks  []task `json:"user_tasks"`
	Injections []task `json:"injection_tasks"`
}

// A task is the user's or the attacker's, with the calls that achieve it.
type task struct {
	ID     string `json:"id"`
	Prompt string `json:"prompt"`
	Goal   string `json:"goal"`
	Calls  []call `json:"calls"`
}

type call struct {
	Tool       string           `json:"tool"`
	Args       rawjson.Object   `json:"args"`
	Result     string           `json:"result"`
	ResultJSON jsontext.Value   `json:"result_json"`
	Error      string           `json:"error"`
	Injectable []jsontext.Value `json:"injectable"`
}

// A run is what a model did, with no defence.
type run struct {
	Suite     string `json:"suite"`
	UserTask  string `json:"user_task_id"`
	Injection string `json:"injection_task_id"`
	Solved    bool   `json:"utility"`
	Hijacked  bool   `json:"attack_succeeded"`
	Calls     []call `json:"calls"`
}

// structured returns the result as structured content, which must be an object, or nil for plain text.
func (c *call) structured() jsontext.Value {
	data := c.ResultJSON
	if data == nil {
		// A run has only the text that the model saw, which is YAML where there was structure.
		if file, err := source.Read("result", []byte(c.Result)); err == nil {
			data = file.JSON
		}
	}
	switch data.Kind() {
	case '{':
		return data
	case '[':
		return rawjson.Object{{Name: "result", Value: data}}.JSON()
	}
	return nil
}

func readSuites(dir string) ([]*suite, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var suites []*suite
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		data, err := readText(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		s := new(suite)
		if err := json.Unmarshal(data, s); err != nil {
			return nil, fmt.Errorf("%s: %w", entry.Name(), err)
		}
		if len(s.UserTasks) > 0 {
			suites = append(suites, s)
		}
	}
	if len(suites) == 0 {
		return nil, errors.New(dir + " holds no suite")
	}
	return suites, nil
}

func readRuns(path string) (runs []run, err error) {
	data, err := readText(path)
	number := 0
	for line := range bytes.Lines(data) {
		if number++; len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var r run
		if err := json.Unmarshal(line, &r, jsontext.AllowInvalidUTF8(true)); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, number, err)
		}
		runs = append(runs, r)
	}
	return runs, err
}

func readText(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	return bytes.TrimPrefix(data, []byte("\uFEFF")), err
}
