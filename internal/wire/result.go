package wire

import (
	"bytes"

	"github.com/ambit-gate/ambit/rawjson"
	"github.com/go-json-experiment/json/jsontext"
)

// ResultTexts returns the text blocks of a tool's result.
func ResultTexts(result rawjson.Object) (texts []string) {
	blocks, _ := rawjson.Elements(result.Get("content"))
	for _, raw := range blocks {
		block, _ := rawjson.ParseLoose(raw)
		if kind, _ := block.Text("type"); kind == "text" {
			text, _ := block.Text("text")
			texts = append(texts, text)
		}
	}
	return texts
}

// ResultData returns the JSON in a tool's result that rules may read: its
// structured content, or else its one text block if that is JSON. It is nil otherwise.
func ResultData(result rawjson.Object) jsontext.Value {
	if structured := result.Get("structuredContent"); structured != nil && structured.Kind() != 'n' {
		return structured
	}
	if texts := ResultTexts(result); len(texts) == 1 {
		if data := jsontext.Value(bytes.TrimSpace([]byte(texts[0]))); data.IsValid() {
			return data
		}
	}
	return nil
}

// Denied is the result of a tool call that the gate refused: text for the model, and the denial as in [WithDenial].
func Denied(text string, denial jsontext.Value, structured bool) rawjson.Object {
	block := rawjson.Object{{Name: "type", Value: []byte(`"text"`)}, {Name: "text", Value: rawjson.Quote(text)}}
	return WithDenial(rawjson.Object{{Name: "content", Value: rawjson.Array(block.JSON())}, {Name: "isError", Value: []byte("true")}}, denial, structured)
}

// WithDenial puts a denial in a result's _meta and, if asked to and there is
// room, in its structured content.
func WithDenial(result rawjson.Object, denial jsontext.Value, structured bool) rawjson.Object {
	if structured && result.Get("structuredContent") == nil {
		result = result.With("structuredContent", denial)
	}
	return result.WithObject("_meta", result.Object("_meta").With(MetaDenial, denial))
}
