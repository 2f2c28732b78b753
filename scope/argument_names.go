package scope

import "strings"

// Where no rule says what an argument is, its name does. A name that is not
// listed here is taken for a path, which is the reading that refuses most.

func plainKey(key string) string {
	return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(key, "_", ""), "-", ""))
}

func isCommandKey(key string) bool {
	switch plainKey(key) {
	case "command", "commands", "cmd", "cmdline", "commandline", "argv", "shellcommand":
		return true
	}
	return false
}

func isWorkdirKey(key string) bool {
	switch plainKey(key) {
	case "cwd", "workdir", "workingdir", "workingdirectory", "dirpath", "directory":
		return true
	}
	return false
}

// isProseKey reports whether an argument holds writing or a file's content.
func isProseKey(key string) bool {
	switch plainKey(key) {
	case "content", "contents", "text", "body", "message", "description", "subject", "title", "comment", "summary",
		"query", "prompt", "plan", "question", "note", "reason", "justification", "explanation", "instruction", "activeform",
		"label", "header", "step", "objective",
		"oldstring", "newstring", "oldstr", "newstr", "oldtext", "newtext", "filetext", "newsource":
		return true
	}
	return false
}

func isDestinationKey(key string) bool {
	switch plainKey(key) {
	case "destination", "dest", "dst", "to", "destinationpath", "newpath":
		return true
	}
	return false
}
