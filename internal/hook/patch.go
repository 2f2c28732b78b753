package hook

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const maxPatchFiles = 2000

func isPatchTool(name string) bool {
	return name == "apply_patch" || name == "applypatch" || name == "ApplyPatch"
}

// A patch is the files that a patch in Codex's format touches.
type patch struct {
	// files holds every one, and removed those that are deleted or moved away.
	files, removed []string
}

// parsePatch takes any line that looks like a header for one, even if indented.
// Codex trims some lines and not others, and a file too many only refuses more.
func parsePatch(text string) (patch, error) {
	var p patch
	var begun, ended bool
	var updated string
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		// In shell text the first line shares its line with the command.
		begun = begun || strings.HasSuffix(line, "*** Begin Patch")
		header, ok := strings.CutPrefix(line, "*** ")
		if !ok {
			continue
		}
		ended = ended || strings.HasPrefix(header, "End Patch")
		kind, file, _ := strings.Cut(header, ": ")
		switch strings.ToLower(kind) {
		case "add file":
		case "update file":
			updated = file
		case "delete file":
			p.removed = append(p.removed, file)
		case "move to":
			if updated == "" {
				return patch{}, errors.New("the patch moves a file that it does not update")
			}
			p.removed = append(p.removed, updated)
		case "environment id":
			return patch{}, errors.New("the patch is for another environment, whose files cannot be seen")
		default:
			continue
		}
		if p.files = append(p.files, file); len(p.files) > maxPatchFiles {
			return patch{}, fmt.Errorf("the patch touches more than %d files", maxPatchFiles)
		}
	}
	if !begun || !ended || len(p.files) == 0 || slices.Contains(p.files, "") {
		return patch{}, errors.New("the patch must name its files between *** Begin Patch and *** End Patch")
	}
	return p, nil
}
