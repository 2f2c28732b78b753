package commandset

import (
	"path"
	"slices"

	"github.com/ambit-gate/ambit/internal/shell"
)

const (
	npm = "npm, npm -w *, npm --prefix *, npm -s, npm --silent"
	// npmLikes hand what follows a script's name to the script.
	npmLikes = "pnpm, yarn, bun, pnpm -r, pnpm --filter *, pnpm -F *, pnpm -C *, yarn workspace *, yarn --cwd *, yarn -s, pnpm -s, pnpm -w"
	// nodeRunners start a tool that the project has installed.
	nodeRunners = "npx, npx -y, npx --yes, npx --no-install, bunx, pnpm, pnpm exec, pnpm --filter * exec, yarn, yarn run, npm exec --"
	nodeTools   = "jest, vitest, mocha, ava, eslint, biome check, biome lint, biome format, biome ci, stylelint, oxlint, markdownlint, playwright test, " +
		"cypress run, vite, webpack, esbuild, next build, next dev, next lint, ng build, ng test, ng lint, prisma generate, prisma validate, " +
		"prisma format, svelte-check, astro check, astro build, tsup, knip"
	// inertNodeTools have no option that starts another program.
	inertNodeTools = "tsc, vue-tsc, prettier"
	inlineConfig   = `*{*"*:*`

	workspaceOptions = plainOptions + "-s -r -w --workspace --workspaces --filter --if-present --loglevel "
	installOptions   = workspaceOptions + "--frozen-lockfile --no-frozen-lockfile --immutable --ignore-scripts --legacy-peer-deps --no-audit --no-fund " +
		"--prefer-offline --offline --production --omit --include --package-lock-only --lockfile-only --no-progress"
	nodeToolOptions = plainOptions + "-t -u -g -i -c -f -p -w -b --run --watch --watchAll --no-watch --ci --bail --coverage* --no-coverage --collectCoverage* " +
		"--reporter --reporters --config --project --projects --selectProjects --dir --root --runInBand --runTestsByPath --maxWorkers --workers --shard " +
		"--testNamePattern --testPathPattern* --testPathIgnorePatterns --testTimeout --timeout --grep --grep-invert --retries --retry --repeat-each " +
		"--update --updateSnapshot --update-snapshots --passWithNoTests --detectOpenHandles --forceExit --exit --listTests --list --findRelatedTests " +
		"--onlyChanged --changed --last-failed --clearCache --cache --recursive --headed --headless --trace --spec --typecheck --environment " +
		"--ext --max-warnings --format --rule --write --ignore-pattern --report-unused-disable-directives --print-config --no-warn-ignored " +
		"--mode --port --configuration --bundle --minify --sourcemap --outfile --outdir --outDir --dts --schema --tsconfig --noEmit " +
		"--no-error-on-unmatched-pattern --pool=forks --pool=threads --outputFile " +
		"--filter --allow-read -A"
	monorepoOptions = plainOptions + "-t -p=* --target --filter=* --projects=* --base=* --parallel --force --continue --affected --skip-nx-cache"
)

var nodeForms = []Form{
	{Start: npm + " | run, run-script, run -s, run --silent | " + chores, Options: workspaceOptions + "--", Unless: ships},
	{Start: npm + " | test, t, start", Options: workspaceOptions + "--"},
	{Start: npmLikes + " | test", Options: workspaceOptions + nodeToolOptions + " --"},
	{Start: npmLikes + " | run, run -s, run --silent | " + chores, Options: workspaceOptions + nodeToolOptions + " --", Unless: ships},
	{Start: npmLikes + " | " + chores, Options: workspaceOptions + nodeToolOptions + " --", Unless: "docs, " + ships},
	{Start: npm + ", " + npmLikes + " | ls, list, view, info, why, explain, outdated, audit", Options: installOptions + " --depth --audit-level --prod --pattern", Unless: "*:*"},
	{Start: npm + ", " + npmLikes + " | install, i, ci, update, run, dedupe, pack | $", Options: installOptions},
	{Start: "npm | install, i, ci | -w *, --workspace *, --prefix * | $", Options: installOptions},
	{Start: "npm pkg get", Options: workspaceOptions},
	{Start: "deno task, composer run | " + chores + " | $", Unless: ships},
	{Start: "yarn | $", Options: installOptions},

	// Under another language's parser, a formatter changes what a file says.
	{Start: nodeRunners + " | " + inertNodeTools, Unless: "--parser"},
	{Start: inertNodeTools, Unless: "--parser"},
	{Start: nodeRunners + " | " + nodeTools, Options: nodeToolOptions, Unless: inlineConfig},
	{Start: nodeTools + ", deno test, deno lint, deno fmt, deno check", Options: nodeToolOptions, Unless: inlineConfig + ", npm:*, jsr:*"},
	{Start: "node --test", Options: "--test-name-pattern --test-reporter --test-only --test-concurrency --experimental-test-coverage --watch"},
	{Start: "*node_modules/.bin/*", Options: nodeToolOptions, Unless: inlineConfig, Only: "it is one of the Node tools above", meets: isNodeTool},
	{Start: "rollup, npx rollup", Options: "-c -w --config --watch"},
	{Start: nodeRunners + " | turbo, nx | run, run-many, affected, " + chores, Options: monorepoOptions, Unless: ships},
	{Start: "turbo, nx | run, run-many, affected, " + chores, Options: monorepoOptions, Unless: ships},
	{Start: "node, node --check, node --enable-source-maps, node --experimental-strip-types, bun, bun run, tsx, ts-node, npx tsx, npx ts-node, pnpm tsx, pnpm exec tsx, yarn tsx | *.js, *.mjs, *.cjs, *.ts, *.mts",
		Unless: ships + ", " + borrowedCode},
}

func isNodeTool(c *shell.Command) bool {
	return startsWith(nodeTools+", "+inertNodeTools, slices.Concat([]string{path.Base(c.Words[0])}, c.Words[1:])...)
}
