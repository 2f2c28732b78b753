package commandset

import (
	"slices"
	"strings"

	"github.com/ambit-gate/ambit/internal/shell"
)

const (
	// chores are the names of a project's own scripts and targets that build and check it.
	chores = "test*, build*, lint*, check*, type*, tsc, fmt*, format*, prettier*, compile*, coverage*, cover, e2e*, bench*, gen*, codegen*, " +
		"clean*, docs*, verify*, validate*, dev, start, preview, watch*, storybook, *:generate, *:test, *:build, *:lint, *:check"
	targets = chores + ", all, default, help, run, ci, vet, tidy, fix, doc, spec, unit*, integration*, debug, proto*, mocks, deps, " +
		"*-test, *-tests, *_test, *_tests, *-check, *-lint, *-build, *.o"
	settings = "V=*, VERBOSE=*, DEBUG=*, CI=*, ARGS=*, TEST=*, TESTS=*, PKG=*, FILE=*, RUN=*, BUILD_TYPE=*"
	scripts  = "*/test*.sh, */*_test*.sh, */*-test*.sh, */build*.sh, */lint*.sh, */check*.sh, */fmt*.sh, */format*.sh, */gen*.sh"
	// ships are the names of targets and scripts that reach beyond the project.
	ships = "*deploy*, *publish*, release, release-*, release:*, *:release*, */release*, release.*, *push*, *upload*, *destroy*"
	// borrowedCode is in the project's folder, and is not the project's own.
	borrowedCode = "*node_modules/*, *site-packages/*, *venv/*.py, *.yarn/*"

	// plainOptions are harmless in every tool that has them.
	plainOptions = "-h -q -v --help --version --quiet --silent --verbose --color --no-color --check --fix --diff --dry-run --strict --all --json --no-cache "
)

var buildSet = Set{
	Name:    "@build",
	Summary: "Build, test, lint and run the project, and install the dependencies that it already lists",
	Env: []string{
		"CI", "DEBUG", "VERBOSE", "LOG_LEVEL", "PORT", "APP_ENV", "TEST_*", "UPDATE_*", "NODE_ENV", "RAILS_ENV", "RACK_ENV", "MIX_ENV",
		"GOOS", "GOARCH", "GOMAXPROCS", "GODEBUG", "GOEXPERIMENT", "GOWORK", "GO111MODULE", "CGO_ENABLED", "RUST_LOG", "RUST_BACKTRACE",
		"RUST_TEST_THREADS", "CARGO_TERM_COLOR", "PYTHONPATH", "PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE", "PYTHONHASHSEED",
		"DJANGO_SETTINGS_MODULE", "FLASK_APP", "FLASK_ENV", "GOFLAGS=-count=1", "GOTOOLCHAIN=local",
		"RUSTFLAGS=-D warnings", "RUSTFLAGS=-Dwarnings", "RUSTDOCFLAGS=-D warnings", "NODE_OPTIONS=--experimental-vm-modules",
		"NODE_OPTIONS=--max-old-space-size=4096", "NODE_OPTIONS=--max-old-space-size=8192",
	},
	Unless: "*://*, data:*, *=data:*, @*.*",
	Forms:  slices.Concat(generalForms, nodeForms, pythonForms, compiledForms, otherForms),
}

var generalForms = []Form{
	{Start: "node, npm, npx, pnpm, yarn, bun, deno, python, python3, pip, pip3, uv, poetry, cargo, rustc, rustup, java, javac, mvn, gradle, " +
		"dotnet, ruby, bundle, php, composer, elixir, swift, cmake, docker, gh, terraform | --version | $"},
	{Start: "node -v, npm -v, pnpm -v, yarn -v, bun -v, ruby -v, php -v, mvn -v, mvn -version, python -V, python3 -V, cargo -V, rustc -V, java -version, javac -version, " +
		"go version, docker version, terraform version, dotnet --info, rustup show | $"},
	{Start: "make, gmake, ninja", Options: "-C=* -j -k -n -s -B -v --jobs --keep-going --dry-run --silent --no-print-directory --version",
		Operands: targets + ", " + settings,
		Unless:   ships + ", *prod*", Only: plainSettingsRule, meets: plainSettings},
	{Start: "just, task, rake, bundle exec rake", Options: "-l -T --list --tasks --dry-run --verbose", Operands: targets,
		Unless: ships + ", *prod*", Only: plainSettingsRule, meets: plainSettings},
	{Start: scripts, Unless: ships + ", " + borrowedCode},
	{Start: "sh, bash | test*.sh, run_tests.sh, build*.sh, lint*.sh, -n *.sh, " + scripts, Unless: ships + ", " + borrowedCode},
	{Start: "./target/debug/*, ./target/release/*, target/debug/*, target/release/*, ./build/*, java -jar target/*.jar, java -jar build/*.jar",
		Unless: "*deploy*, *publish*, *push*, *upload*, *destroy*"},
	{Start: "shellcheck, shfmt, yamllint, hadolint, terraform fmt, terraform validate"},
	{Start: "clang-format", Options: plainOptions + "-i -n -style --style -Werror --Werror --lines"},
	{Start: "./configure, actionlint, buf lint, buf generate, buf format, sqlc generate | $", Options: plainOptions + "-w --enable-* --disable-*"},
	{Start: "clang-tidy, helm lint", Options: plainOptions + "-p --checks"},
	{Start: "docker, docker compose, docker-compose | ps, images, logs", Options: "-a -f -q -n -t --all --tail --since --format --filter --no-color"},
	{Start: "docker build", Options: "-t=* -f=* -q --tag=* --file=* --target=* --platform=* --progress=* --no-cache", Operands: "., ./*"},
	{Start: "docker compose build, docker-compose build", Options: "-q --no-cache"},
}

const plainSettingsRule = "each name and value is one plain word"

// plainSettings keeps shell text and options out of what a recipe pastes into its commands.
func plainSettings(c *shell.Command) bool {
	return !slices.ContainsFunc(c.Words[1:], func(word string) bool {
		name, value, set := strings.Cut(word, "=")
		return strings.ContainsAny(name+value, " \t\n$`;|&<>()'\"\\=!") || value != "-v" && strings.HasPrefix(value, "-") ||
			set && !strings.HasPrefix(name, "-") && !startsWith(settings, word)
	})
}
