package shell

import (
	"slices"
	"strings"

	"github.com/ambit-gate/ambit/internal/pattern"
)

// What is known of common programs. A program that is not listed is taken to
// open and change every file that it is given.
const (
	readers = "cat bat less more head tail grep egrep fgrep rg ag wc diff cmp comm ls stat file du df nl tac cut tr od " +
		"hexdump strings jq echo printf test [ cd pushd basename dirname realpath readlink which type man " +
		"md5sum sha1sum sha256sum shasum cksum column paste join rev fold expand zcat tree yamllint ambit"
	// To shut a folder with chmod is to take away what it holds.
	removers = "rm rmdir mv unlink shred trash rename ln chmod"
	// These take long options after one dash, and so never bundle short ones.
	unbundled = "find go gofmt cmake gradle gradlew java javac gcc g++ clang clang++ cc c++ terraform openssl ffmpeg xcodebuild " +
		"ctest dotnet mvn mvnw gotestsum mockgen actionlint"
)

func useOf(words []string) Use {
	program := Program(words[0])
	switch {
	case isOneOf(program, removers):
		return Remove
	case program == "git":
		return gitUse(words)
	case isOneOf(program, readers),
		isOneOf(program, "sed yq awk") && !hasFlag(words, "-i", "--in-place", "--inplace", "--split-exp"),
		program == "sort" && !hasFlag(words, "-o", "--output"),
		program == "cp" && !hasFlag(words, "-l", "-s", "-t", "--link", "--symbolic-link", "--target-directory"),
		program == "find" && !hasFlag(words, "-fprint*", "-fls", "-delete"):
		return Read
	}
	return Change
}

// kindOf classes a word by the one before it, and by whether it is the first operand.
func kindOf(program, previous, word string, first bool) Kind {
	switch {
	case isOneOf(program, "echo printf tr"):
		return Text
	case program == "cut" && isOneOf(previous, "-d --delimiter"), program == "awk" && previous == "-F", program == "sort" && previous == "-t":
		// The option may itself be the value of another, and a longer word then a file.
		if len(word) == 1 {
			return Text
		}
		return Pattern
	case isOneOf(program, "grep egrep fgrep rg ag sed awk jq yq") && (first && previous != "-f" || isOneOf(previous, "-e --regexp")):
		if isOneOf(program, "sed awk yq") { // their scripts can open files
			return Maybe
		}
		return Pattern
	case isOneOf(program, "git gh") && isOneOf(previous, "-m -am -S -G --message --title --body --format --pretty"),
		program == "git" && previous == "-b", isOneOf(program, "git npm npx pnpm yarn bun bunx mocha playwright") && previous == "--grep",
		isOneOf(program, "go pytest") && isOneOf(previous, "-run -bench -k"):
		return Pattern
	}
	return File
}

// MayRun returns the words that the command could run as another, for all that
// is known of it: only its code if it only reads, and never a message or a pattern.
func (c *Command) MayRun() []string {
	words := slices.Clone(c.code)
	if useOf(c.Words) == Read {
		return words
	}
	for i := 1; i < len(c.Words) && !c.seenInto; i++ {
		if kindOf(Program(c.Words[0]), c.Words[i-1], c.Words[i], false) == File {
			words = append(words, c.Words[i])
		}
	}
	return words
}

// Wraps reports whether the command runs another, which is listed on its own.
func (c *Command) Wraps() bool { return c.seenInto }

// StartsWith reports whether the command begins with the words of a rule, which are name patterns.
func (c *Command) StartsWith(rule []string) bool {
	return len(rule) <= len(c.Words) && slices.EqualFunc(rule, c.Words[:len(rule)], func(want, word string) bool {
		return want == word || pattern.Match(want, word) && !strings.Contains(word, "../")
	})
}

// Holds reports whether the command has the words of a rule in order. The first
// matches a program in any folder, and options count wherever they follow it.
func (c *Command) Holds(rule []string) bool {
	if isFlag(rule[0]) {
		return holdsArguments(c.Words, rule)
	}
	reads := useOf(c.Words) == Read
	for i, word := range c.Words {
		// To cat, docs/git is a file. To a program that is not known, it may be one to run.
		if pattern.Match(rule[0], word) || (i == 0 || !reads) && pattern.Match(Program(rule[0]), Program(word)) {
			return holdsArguments(c.Words[i:], rule[1:])
		}
	}
	return false
}

func holdsArguments(words, rule []string) bool {
	rest := words[1:]
	for _, want := range rule {
		if isFlag(want) {
			if !hasFlag(words, want) {
				return false
			}
			continue
		}
		i := slices.IndexFunc(rest, func(word string) bool { return pattern.Match(want, word) })
		if i < 0 {
			return false
		}
		rest = rest[i+1:]
	}
	return true
}

// hasFlag reports whether a command has one of the options, in any usual
// spelling: bundled, split, with a value attached, or cut short.
func hasFlag(words []string, flags ...string) bool {
	bundles := !isOneOf(Program(words[0]), unbundled)
	return slices.ContainsFunc(flags, func(flag string) bool {
		letters := strings.TrimSuffix(flag[1:], "*")
		if bundles && letters != "" && bundle("-"+letters) == letters && hasLetters(words[1:], letters) {
			return true
		}
		return slices.ContainsFunc(words[1:], func(word string) bool {
			name, _, _ := strings.Cut(word, "=")
			if !bundles && strings.HasPrefix(name, "--") != strings.HasPrefix(flag, "--") {
				return isFlag(name) && pattern.Match(strings.TrimLeft(flag, "-"), strings.TrimLeft(name, "-"))
			}
			return pattern.Match(flag, word) || pattern.Match(flag, name) || abbreviates(name, flag)
		})
	})
}

func abbreviates(name, flag string) bool {
	return len(name) > 2 && strings.HasPrefix(name, "--") && strings.HasPrefix(flag, name)
}

func hasLetters(words []string, letters string) bool {
	for _, letter := range letters {
		if !slices.ContainsFunc(words, func(word string) bool { return strings.ContainsRune(bundle(word), letter) }) {
			return false
		}
	}
	return true
}

// bundle returns the short options that a word such as -rf or -i.bak may hold.
func bundle(word string) string {
	if !isFlag(word) {
		return ""
	}
	end := 1
	for end < len(word) && (isLetter(word[end]) || isNumber(word[end:end+1])) {
		end++
	}
	return word[1:end]
}
