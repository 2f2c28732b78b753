package shell

import (
	"path"
	"strings"
)

// copies notes what cp and its like would make or replace, besides the files that they name.
func (a *analysis) copies(c *Command, plain []Operand) {
	destination, ok := destinationOf(c, plain)
	if !ok {
		return
	}
	destination.Use = Change
	a.operand(destination)
	replace := func(name string) {
		made := destination
		made.Text, made.Kind, made.Use = name, Maybe, Remove
		a.operand(made)
	}
	whole := hasFlag(c.Words, "-T", "--no-target-directory", "--exchange") || a.isMissing(destination.Dir, destination.Text)
	keepsPath := hasFlag(c.Words, "--parents", "--relative")
	for _, source := range plain {
		if source.Index == destination.Index {
			continue
		}
		replace(destination.Text + "/" + path.Base(source.Text))
		if keepsPath {
			replace(destination.Text + "/" + source.Text)
		}
		// To rsync and to the cp of macOS, a last slash stands for what the folder holds.
		whole = whole || strings.HasSuffix(source.Text, "/") && isOneOf(Program(c.Words[0]), "cp rsync")
	}
	if whole {
		replace(destination.Text)
	}
}

// destinationOf returns the value of -t, however that is spelt, or else the last operand.
func destinationOf(c *Command, plain []Operand) (Operand, bool) {
	for i, word := range c.Words {
		if word == "--" || Program(c.Words[0]) == "rsync" { // rsync's -t keeps times
			break
		}
		name, folder, _ := strings.Cut(word, "=")
		if before, _, found := strings.Cut(bundle(word), "t"); found {
			folder = word[len("-"+before+"t"):]
		} else if !abbreviates(name, "--target-directory") {
			continue
		}
		if folder == "" && i+1 < len(c.Words) {
			i++
			folder = c.Words[i]
		}
		return Operand{Text: folder, Dir: c.Dir, Command: c, Index: i}, folder != ""
	}
	if len(plain) == 0 {
		return Operand{}, false
	}
	return plain[len(plain)-1], true
}

func (a *analysis) isMissing(dir, name string) bool {
	if name = Join(dir, name); a.disk == nil || !IsAbs(name) {
		return false
	}
	_, exists, err := a.disk.Resolve("/", name)
	return err == nil && !exists
}
