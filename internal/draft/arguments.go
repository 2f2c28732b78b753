package draft

import (
	"slices"
	"strings"

	"github.com/ambit-gate/ambit/internal/phrase"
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
		if why := whyWrites(phrase.Words(property.Name), property.Object(), takesURL(tool)); why != "" {
			found = append(found, Writing{property.Name, why})
		}
	}
	return found
}

func whyWrites(name []string, schema rawjson.Object, takesURL bool) string {
	description, _ := schema.Text("description")
	about, kind := phrase.Words(description), string(schema.Get("type"))
	choices, _ := rawjson.Elements(schema.Get("enum"))
	switch {
	case len(name) == 0, kind == `"integer"`, kind == `"number"`:
	case kind == `"boolean"`:
		if phrase.HasWord(name[:1], "save write overwrite persist delete remove apply fix create update mark") {
			return "is a switch that changes something"
		}
	case choices != nil:
		for _, choice := range choices {
			text, _ := rawjson.Text(choice)
			verb, _, _ := strings.Cut(strings.Join(phrase.Words(text), " "), " ")
			if phrase.HasWord(name, "method action operation op verb command") &&
				phrase.HasWord([]string{verb}, "post put patch delete create update write set add remove insert send") {
				return "can choose an operation that changes something"
			}
		}
	case phrase.HasWord(name, "output out save export download dest destination write") && phrase.HasWord(name[len(name)-1:], "path file filename dir directory folder to as"),
		phrase.HasWord(name, "outfile outdir savepath"),
		phrase.HasWord(name, "path file filename output") && phrase.HasWord(about, "save write") && phrase.HasWord(about, "to"):
		return "names a file to write"
	case phrase.HasWord(name[len(name)-1:], "method") && (takesURL || phrase.HasWord(slices.Concat(name, about), "http")):
		return "can choose an HTTP method that changes something"
	case phrase.HasWord(name[len(name)-1:], "sql"), phrase.HasWord(name, "query statement") && phrase.HasWord(slices.Concat(name, about), "sql"):
		return "takes SQL"
	case len(name) == 1 && phrase.HasWord(name, "command cmd script") && !phrase.HasWord(about, "name"):
		return "takes a command to run"
	}
	return ""
}
