package pins

import (
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/rogpeppe/go-internal/diff"

	"github.com/ambit-gate/ambit/internal/source"
	"github.com/ambit-gate/ambit/internal/terminal"
	"github.com/ambit-gate/ambit/rawjson"
)

// difference returns the lines that only before has, after "- ", and those that only after has, after "+ ".
// Each line says where it is in the definition, so none needs its neighbours.
func difference(before, after rawjson.Object) (lines []string) {
	inHunk := false
	for line := range strings.Lines(string(diff.Diff("", flatten(before), "", flatten(after)))) {
		if inHunk = inHunk || line[0] == '@'; inHunk && (line[0] == '-' || line[0] == '+') {
			lines = append(lines, line[:1]+" "+strings.TrimSuffix(line[1:], "\n"))
		}
	}
	return lines
}

func flatten(definition rawjson.Object) (text []byte) {
	sorted, _ := rawjson.ParseLoose(definition.Canonical())
	for _, m := range sorted {
		text = appendLines(text, m.Name, m.Value)
	}
	return text
}

// appendLines writes a line for each scalar in a value, and for each line of a string.
func appendLines(text []byte, path string, value jsontext.Value) []byte {
	line := func(shown string) { text = append(text, terminal.Safe(path+": "+shown)+"\n"...) }
	if members := (rawjson.Member{Value: value}).Object(); len(members) > 0 {
		for _, m := range members {
			text = appendLines(text, path+"."+source.Scalar(m.Name), m.Value)
		}
	} else if elements, _ := rawjson.Elements(value); len(elements) > 0 {
		for i, element := range elements {
			text = appendLines(text, path+"["+strconv.Itoa(i)+"]", element)
		}
	} else if prose, _ := rawjson.Text(value); prose != "" {
		for part := range strings.Lines(prose) {
			line(strconv.Quote(part))
		}
	} else {
		line(string(value))
	}
	return text
}
