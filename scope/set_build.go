package scope

import (
	"path"
	"slices"

	"github.com/ambit-gate/ambit/internal/shell"
)

const (
	python = "python, python3, python3.*, *venv/bin/python, *venv/bin/python3, uv run python, poetry run python, pipenv run python"
	pip    = "pip, pip3, python -m pip, python3 -m pip, uv pip, *venv/bin/pip, *venv/bin/python -m pip"
	// pythonTools can be run by name, as a module, or in a virtual environment.
	pythonTools = "pytest, mypy, pyright, ruff, black, isort, flake8, pylint, bandit, coverage report, coverage html, coverage xml, " +
		"coverage run -m pytest, coverage run -m unittest, pre-commit run, mkdocs build, sphinx-build"
	nodeManagers = "npm, pnpm, yarn, bun, pnpm -r, pnpm --filter *, pnpm -F *, pnpm -C *, npm -w *, npm --prefix *, yarn workspace *, yarn --cwd *, " +
		"npm -s, npm --silent, yarn -s, pnpm -s, pnpm -w"
	nodeTools = "tsc, vue-tsc, jest, vitest, mocha, ava, eslint, prettier, biome, stylelint, oxlint, markdownlint, playwright test, cypress run, " +
		"vite, webpack, rollup, esbuild, next build, next dev, next lint, ng build, ng test, ng lint, prisma generate, prisma validate, " +
		"prisma format, svelte-check, astro check, astro build, tsup, knip"
	nodeRunners = "npx, npx -y, npx --yes, npx --no-install, bunx, pnpm, pnpm exec, yarn, yarn run, npm exec, npm exec --"
	// taskRunners run whatever target or file they are given.
	taskRunners = "turbo, nx, tsx *.ts, ts-node *.ts"
	// chores are the names of a project's own scripts that build and check it.
	chores = "test*, build*, lint*, check*, type*, tsc, fmt*, format*, prettier*, compile*, coverage*, e2e*, bench*, gen*, codegen*, " +
		"clean*, docs*, verify*, validate*, dev, start, preview, watch*, storybook, *:generate, *:test, *:build, *:lint, *:check"
	scripts = "*/test*.sh, */*_test*.sh, */*-test*.sh, */build*.sh, */lint*.sh, */check*.sh, */fmt*.sh, */format*.sh, */gen*.sh"

	// ships are the names of targets and scripts that reach beyond the project.
	ships = "*deploy*, *publish*, release, release-*, release:*, *:release*, */release*, release.*, *push*, *upload*, *destroy*"
	// strays are the options that take packages from, or put them in, another place.
	strays = "-g, --global, --location, --registry, --index-url, --extra-index-url, --index, --find-links, --user, --system, " +
		"--break-system-packages, --script-shell, --node-options, *://*"
)

var buildSet = CommandSet{
	Name:    "@build",
	Summary: "Build, test, lint and run the project, and install the dependencies that it already lists",
	Env: []string{
		"CI", "DEBUG", "VERBOSE", "LOG_LEVEL", "PORT", "APP_ENV", "TEST_*", "UPDATE_*", "NODE_ENV", "RAILS_ENV", "RACK_ENV", "MIX_ENV",
		"GOOS", "GOARCH", "GOMAXPROCS", "GODEBUG", "GOEXPERIMENT", "GOWORK", "GO111MODULE", "CGO_ENABLED", "RUST_LOG", "RUST_BACKTRACE",
		"RUST_TEST_THREADS", "CARGO_TERM_COLOR", "PYTHONPATH", "PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE", "PYTHONHASHSEED",
		"DJANGO_SETTINGS_MODULE", "FLASK_APP", "FLASK_ENV", "GOFLAGS=-mod=mod", "GOFLAGS=-count=1", "GOTOOLCHAIN=local",
		"RUSTFLAGS=-D warnings", "RUSTFLAGS=-Dwarnings", "RUSTDOCFLAGS=-D warnings", "NODE_OPTIONS=--experimental-vm-modules",
		"NODE_OPTIONS=--max-old-space-size=4096", "NODE_OPTIONS=--max-old-space-size=8192",
	},
	Forms: []Form{
		{Start: "node, npm, npx, pnpm, yarn, bun, deno, python, python3, pip, pip3, uv, poetry, go, cargo, rustc, rustup, java, javac, mvn, gradle, " +
			"dotnet, ruby, bundle, php, composer, elixir, swift, cmake, docker, gh, terraform | --version, -version, version, -V, -v | $", Unless: "-e, -c, -p, -r, --eval, --print"},
		{Start: "make, gmake, just, task, ninja, rake, bundle exec rake", Unless: "--eval, -E, -c, --command, --shell, -e, -f -, /dev/*, SHELL*, .SHELL*, " +
			"MAKE*=*, CC=*, CXX=*, *=*$*, *=*;*, *=*|*, *=*&*, *=*`*, install*, uninstall*, *drop*, *reset*, *prod*, " + ships},
		{Start: scripts, Unless: ships},
		{Start: "sh, bash | test*.sh, run_tests.sh, build*.sh, lint*.sh, -n *.sh, " + scripts, Unless: ships},
		{Start: "./configure, shellcheck, shfmt, yamllint, hadolint, actionlint, clang-format, clang-tidy, buf lint, buf generate, buf format, " +
			"terraform fmt, terraform validate, helm lint"},

		{Start: "go | build, test, vet, fmt, fix, generate, list, doc, mod tidy, mod download, mod verify, mod graph, mod why, mod vendor, mod init, mod edit, " +
			"work sync, tool cover, tool golangci-lint, tool staticcheck, clean, env, run ., run ./*, run *.go, run -race ./*",
			Unless: "-exec, -toolexec, -vettool, *-extld*, env -w, env -u, -modcache, *@*, *://*"},
		{Start: "go tool pprof", Unless: "*:*, -tools"},
		{Start: "go get, go get -u | ./..., . | $"},
		{Start: "gofmt, goimports, gofumpt, golangci-lint, staticcheck, govulncheck, gotestsum, mockgen, sqlc generate", Unless: "--raw-command, --post-run-command, -exec, -toolexec"},
		{Start: "cargo, cargo +* | build, test, check, clippy, fmt, run, bench, doc, tree, metadata, clean, fetch, update, nextest, audit, deny, llvm-cov", Unless: "--config, -Z"},
		{Start: "rustfmt, rustc"},
		{Start: "./target/debug/*, ./target/release/*, target/debug/*, target/release/*, ./build/*, java -jar target/*.jar, java -jar build/*.jar", Unless: ships},

		{Start: nodeManagers + " | run, run-script, run -s, run --silent | " + chores, Unless: ships + ", " + strays},
		{Start: nodeManagers + " | test, t, start", Unless: "--script-shell, --node-options"},
		{Start: nodeManagers + " | " + chores, Unless: ships + ", " + strays},
		{Start: nodeManagers + " | ls, list, view, info, why, explain, outdated, audit", Unless: "--force, --registry, *://*"},
		{Start: nodeManagers + " | install, i, ci, update, run, dedupe, pack | $", Unless: strays},
		{Start: "yarn | $", Unless: strays},
		{Start: nodeRunners + " | " + nodeTools, Unless: "--package, --call, --registry"},
		{Start: nodeRunners + " | " + taskRunners, Unless: "--package, --call, --registry, nx exec, " + ships},
		{Start: nodeTools},
		{Start: taskRunners, Unless: "-e, --eval, exec, " + ships},
		{Start: "*node_modules/.bin/*", Unless: "-e, --eval, exec, " + ships, Only: "it is one of the Node tools above", meets: isNodeTool},
		{Start: "node, node --check, bun, bun run | *.js, *.mjs, *.cjs, *.ts", Unless: "*://*, " + ships},
		{Start: "node --test, deno test, deno lint, deno fmt, deno check", Unless: "-e, -p, --eval, --print, *data:*, *://*"},

		{Start: pythonTools + ", *venv/bin/pytest, *venv/bin/mypy, *venv/bin/ruff, *venv/bin/black", Unless: "--pastebin"},
		{Start: "uv run, poetry run, pipenv run, pdm run, hatch run | " + pythonTools, Unless: "--pastebin"},
		{Start: python + " | -m | unittest, doctest, py_compile, compileall, json.tool, venv, build, " + pythonTools, Unless: "--pastebin"},
		{Start: "tox, nox, uv run tox, python -m tox", Unless: "exec, -x, --override, " + ships},
		{Start: python + " | -m | app, app.*, src.*, tests.*, scripts.*", Unless: ships},
		{Start: python + ", uv run | *.py, -u *.py", Unless: "-c, --command, shell*, dbshell, flush, upload, install, " + ships},
		{Start: "source, . | *venv/bin/activate, env/bin/activate"},
		{Start: pip + " | list, show, freeze, check"},
		{Start: pip + " | install, install -q, install --quiet | -r *.txt, -r *.txt -r *.txt, -e ., -e .[*], ., .[*] | $", Unless: "-i, -f, -t, --target, " + strays},
		{Start: "uv sync, uv lock, uv venv, uv tree, uv build, poetry install, poetry lock, poetry check, poetry show, poetry build, pipenv sync", Unless: strays},

		{Start: "cmake", Unless: "-E, -P*, --install, install, *LAUNCHER*"},
		{Start: "ctest, meson setup, meson compile, meson test, bazel build, bazel test, bazel query", Unless: "-S, --test-command, --wrapper, --run_under"},
		{Start: "gcc, g++, cc, c++, clang, clang++, javac", Unless: "-wrapper, -fplugin*, -B*, -specs*"},
		{Start: "mvn, ./mvnw", Unless: "exec:*, *:*:*, release:*, *deploy*, *publish*, *://*"},
		{Start: "gradle, ./gradlew", Unless: "-I*, --init-script, --scan, *Publish*, *Deploy*, " + ships},
		{Start: "sbt | compile, test, testOnly", Unless: "*eval*, *;*, " + ships},
		{Start: "dotnet | build, test, restore, format, clean, run, list", Unless: "*://*"},
		{Start: "swift build, swift test, swift run, swiftlint, zig build, zig test, zig fmt, stack build, stack test, cabal build, cabal test", Unless: "--exec"},
		{Start: "flutter, dart | test, analyze, format, build, pub get"},
		{Start: "mix | test, compile, format, credo, dialyzer, deps.get"},
		{Start: "rspec, rubocop, bin/rspec, bin/rubocop, bundle exec rspec, bundle exec rubocop, bundle exec standardrb, bundle check, bundle list"},
		{Start: "ruby, ruby -Itest, ruby -Ilib, bundle exec ruby, bundle exec ruby -Itest | *_test.rb, -c *.rb"},
		{Start: "rails, bin/rails, bundle exec rails | test*, routes, db:migrate:status"},
		{Start: "bundle install, composer install, composer validate, composer dump-autoload, composer test | $", Unless: "*://*"},
		{Start: "phpunit, *vendor/bin/phpunit, *vendor/bin/pest, *vendor/bin/phpstan, *vendor/bin/php-cs-fixer, *vendor/bin/pint, php artisan test, php -l"},
		{Start: "docker ps, docker images, docker logs, docker build, docker compose ps, docker compose logs, docker compose build, docker-compose ps, docker-compose logs",
			Unless: "--push, -o, --output, --secret, --ssh, --allow, --network, --cache-to, *://*"},
	},
}

func isNodeTool(c *shell.Command) bool {
	return fills(nodeTools+", "+taskRunners, slices.Concat([]string{path.Base(c.Words[0])}, c.Words[1:]))
}
