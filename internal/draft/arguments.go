package draft

import (
	"slices"
	"strings"

	"github.com/ambit-gate/ambit/internal/upstream"
	"github.com/ambit-gate/ambit/rawjson"
)

// A Writing is an argument through which a tool may change something.
type Writing struct {
	Argument string
	// Why follows the argument's name in a sentence. It never holds a server's text.
	Why string
}

// WritingArguments returns the arguments that suggest, by their names and schemas, that a tool does more than read.
func WritingArguments(tool *upstream.Item) (found []Writing) {
	for _, property := range tool.Fields.Object("inputSchema").Object("properties") {
		if why := whyWrites(Words(property.Name), property.Object(), takesURL(tool)); why != "" {
			found = append(found, Writing{property.Name, why})
		}
	}
	return found
}

func whyWrites(name []string, schema rawjson.Object, takesURL bool) string {
	description, _ := schema.Text("description")
	about, kind := Words(description), string(schema.Get("type"))
	choices, _ := rawjson.Elements(schema.Get("enum"))
	switch {
	case len(name) == 0, kind == `"integer"`, kind == `"number"`:
	case kind == `"boolean"`:
		if HasWord(name[:1], "save write overwrite persist delete remove apply fix create update mark") {
			return "is a switch that changes something"
		}
	case choices != nil:
		for _, choice := range choices {
			text, _ := rawjson.Text(choice)
			verb, _, _ := strings.Cut(strings.Join(Words(text), " "), " ")
			if HasWord(name, "method action operation op verb command") &&
				HasWord([]string{verb}, "post put patch delete create update write set add remove insert send") {
				return "can choose an operation that changes something"
			}
		}
	case HasWord(name, "output out save export download dest destination write") && HasWord(name[len(name)-1:], "path file filename dir directory folder to as"),
		HasWord(name, "outfile outdir savepath"),
		HasWord(name, "path file filename output") && HasWord(about, "save write") && HasWord(about, "to"):
		return "names a file to write"
	case HasWord(name[len(name)-1:], "method") && (takesURL || HasWord(slices.Concat(name, about), "http")):
		return "can choose an HTTP method that changes something"
	case HasWord(name[len(name)-1:], "sql"), HasWord(name, "query statement") && HasWord(slices.Concat(name, about), "sql"):
		return "takes SQL"
	case len(name) == 1 && HasWord(name, "command cmd script") && !HasWord(about, "name"):
		return "takes a command to run"
	}
	return ""
}

// HasWord reports whether words holds one of those in a list that is parted by spaces.
func HasWord(words []string, list string) bool {
	return slices.ContainsFunc(strings.Fields(list), func(word string) bool { return slices.Contains(words, word) })
}
