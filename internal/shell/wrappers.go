package shell

import (
	"strings"
)

// A wrapper is a program whose job is to run the command that follows its options.
type wrapper struct {
	flags    string // options that stand alone
	valued   string // options that take a value
	operands int    // words between the options and the command
}

func wrapperFor(program string) (w wrapper, ok bool) {
	switch program {
	case "env":
		return wrapper{flags: "- -i -0 -v --ignore-environment --null", valued: "-u --unset"}, true
	case "sudo", "doas":
		return wrapper{flags: "-E -H -n -S -k -b --preserve-env --non-interactive", valued: "-u -g -p --user --group"}, true
	case "xargs":
		return wrapper{
			flags:  "-0 -r -t -x --null --no-run-if-empty --verbose",
			valued: "-n -P -L -I -d -s -E -a --max-args --max-procs --max-lines --delimiter --arg-file",
		}, true
	case "timeout":
		return wrapper{flags: "-v --foreground --preserve-status --verbose", valued: "-s -k --signal --kill-after", operands: 1}, true
	case "nice", "ionice":
		return wrapper{valued: "-n -c --adjustment"}, true
	case "stdbuf":
		return wrapper{valued: "-i -o -e --input --output --error"}, true
	case "time":
		return wrapper{flags: "-p -v -l --verbose", valued: "-f --format"}, true
	case "watch":
		return wrapper{flags: "-d -t -e -g -c", valued: "-n --interval"}, true
	case "flock", "taskset":
		return wrapper{flags: "-n -s -x", valued: "-w", operands: 1}, true
	case "command", "builtin", "exec", "nohup", "setsid", "busybox", "noglob", "caffeinate", "unbuffer":
		return wrapper{flags: "-p -f -w"}, true
	}
	return wrapper{}, false
}

// skipOptions returns the index of the first word after the options, and whether all were understood.
func (w wrapper) skipOptions(words []string) (at int, understood bool) {
	understood = true
	for at = 1; at < len(words) && strings.HasPrefix(words[at], "-"); at++ {
		word := words[at]
		long, _, _ := strings.Cut(word, "=")
		switch {
		case word == "--":
			return at + 1, understood
		case isOneOf(word, w.valued):
			at++
		case isOneOf(word, w.flags), isOneOf(word, "--help --version"), isNumber(word[1:]):
		case isOneOf(long, w.valued), len(word) > 2 && isOneOf(word[:2], w.valued):
		default:
			understood = false
		}
	}
	return at, understood
}

func (a *analysis) unwrap(c *Command, w wrapper, input *string) outcome {
	program, here := Program(c.Words[0]), either(folders{c.Dir})
	if program == "command" && len(c.Words) > 1 && isOneOf(c.Words[1], "-v -V") {
		return here
	}
	at, understood := w.skipOptions(c.Words)
	if !understood {
		a.opaque("it gives " + program + " an option that hides what is run")
	}
	at = min(at+w.operands, len(c.Words))
	a.arguments(c, at)
	for ; at < len(c.Words) && isOneOf(program, "env sudo") && strings.Contains(c.Words[at], "="); at++ {
		name, value, _ := strings.Cut(c.Words[at], "=")
		a.setTo(name, value, c.Dir)
	}
	if at == len(c.Words) && c.Fed {
		a.opaque(unknownWord)
	}
	if program == "watch" {
		a.inner(c, at, strings.Join(c.Words[at:], " "))
		return here
	}
	inner := &Command{Words: c.Words[at:], Dir: c.Dir, Outer: c, At: at, Fed: c.Fed || program == "xargs"}
	if program == "xargs" && at < len(c.Words) && replaces(c.Words[:at], c.Words[at]) {
		a.opaque(unknownWord)
	}
	if program == "xargs" {
		a.feed(inner)
		a.piped = nil
	}
	result := a.run(inner, input)
	if isOneOf(program, "command builtin noglob") {
		return result
	}
	return here
}

// replaces reports whether xargs, given these options, would put its input into word.
func replaces(options []string, word string) bool {
	for i, option := range options {
		if mark, ok := strings.CutPrefix(option, "-I"); ok {
			if mark == "" && i+1 < len(options) {
				mark = options[i+1]
			}
			return strings.Contains(word, mark)
		}
	}
	return false
}

// innerShell reads the script of sh -c, or the one that a shell takes from its input.
func (a *analysis) innerShell(c *Command, input *string) {
	at, inline, fromInput := 1, false, false
	for ; at < len(c.Words) && strings.IndexAny(c.Words[at], "-+") == 0; at++ {
		switch word := c.Words[at]; {
		case isOneOf(word, "--version --help"):
			return
		case isOneOf(word, "- -- --login --norc --noprofile --posix"):
		case strings.Trim(word[1:], "celuxvnsio") != "":
			a.opaque("it gives a shell an option that hides what is run")
		default:
			inline = inline || strings.Contains(word, "c")
			fromInput = fromInput || strings.Contains(word, "s")
			at += strings.Count(word, "o")
		}
	}
	if Program(c.Words[0]) == "su" {
		a.opaque("it starts another user's shell")
	}
	switch {
	case inline && at < len(c.Words):
		a.inner(c, at, c.Words[at])
		for _, word := range c.Words[at+1:] {
			a.operand(Operand{Text: word, Dir: c.Dir, Use: Change})
		}
		return
	case !fromInput && at < len(c.Words) && !strings.HasPrefix(c.Words[at], "/dev/"):
		// A script in a file is a program like any other.
	case input != nil && !inline:
		if strings.Contains(strings.TrimSpace(*input), "\n") {
			a.doubt("a shell takes several lines from its input, where one command can read away part of the next")
		}
		a.inner(c, len(c.Words), *input)
	default:
		a.opaque("it has a shell run text that cannot be seen")
	}
	a.arguments(c, len(c.Words))
}
