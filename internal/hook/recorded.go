package hook

import (
	"slices"
	"strings"

	"github.com/ambit-gate/ambit"
	"github.com/ambit-gate/ambit/internal/app"
)

// Recorded returns a call from the audit log, and then any others that the hook would take it to amount to.
func Recorded(s *app.Snapshot, call ambit.Call) []ambit.Call {
	switch {
	case call.Door != door || call.Upstream != "" || call.Declaration == nil || call.Local == nil:
	case isShellTool(call.Name):
		if calls, err := shellCalls(s, call); err == nil {
			return calls
		}
	case isPatchTool(call.Name):
		// A patch that the log has cut does not parse, and its record says that it is not whole.
		text, _ := call.Arguments.Text("content")
		p, _ := parsePatch(text)
		removed := slices.DeleteFunc(stringsIn(call.Arguments.Get("file_path")), func(path string) bool {
			return !slices.ContainsFunc(p.removed, func(file string) bool { return path == file || strings.HasSuffix(path, "/"+file) })
		})
		if len(removed) > 0 {
			return []ambit.Call{call, removal(call, call.Arguments.With("file_path", oneOrList(removed)))}
		}
	}
	return []ambit.Call{call}
}
