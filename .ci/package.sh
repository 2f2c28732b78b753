#!/usr/bin/env bash
# Builds the release, installs Ambit in the two ways that a user would, and uses each copy.
# It needs goreleaser, and `npm ci` in e2e/node. Nothing stays installed or running.
set -euo pipefail
cd "$(dirname "$0")/.."
checkout=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() { echo "$*" >&2; exit 1; }

# main_job AMBIT guards a real server: a read is allowed, a write is denied, and both are recorded.
main_job() (
	ambit=$1
	cd "$(mktemp -d -p "$scratch")"
	export HOME=$PWD/home XDG_STATE_HOME=$PWD/home/state
	mkdir home work
	echo "the first draft" >work/note.txt
	"$ambit" version
	"$ambit" init --user alice -- "$checkout/e2e/node/node_modules/.bin/mcp-server-filesystem" ./work >/dev/null
	"$ambit" stdio --agent assistant >replies <<-EOF
		{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"ci","version":"1"}}}
		{"jsonrpc":"2.0","method":"notifications/initialized"}
		{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"read_text_file","arguments":{"path":"$PWD/work/note.txt"}}}
		{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"write_file","arguments":{"path":"$PWD/work/note.txt","content":"changed"}}}
	EOF
	grep -q '"id":2,.*the first draft' replies || fail "the read was not answered: $(cat replies)"
	grep -q '"id":3,.*"code":"capability"' replies || fail "the write was not denied: $(cat replies)"
	grep -qx "the first draft" work/note.txt || fail "the denied write ran"
	[ "$("$ambit" audit export --tool '*_file' | wc -l)" = 2 ] || fail "the calls were not recorded"
	"$ambit" audit verify
)

echo "-- six targets, their archives and the .deb"
goreleaser release --snapshot --clean --parallelism 2 --timeout 20m
for archive in {linux,darwin}_{amd64,arm64}.tar.gz windows_{amd64,arm64}.zip; do
	compgen -G "dist/ambit_*_$archive" >/dev/null || fail "there is no archive for $archive"
done

echo "-- the .deb, in a root of its own"
root=$scratch/root
mkdir -p "$root/var/lib/dpkg"
dpkg --root="$root" --log="$scratch/dpkg.log" --force-not-root --force-script-chrootless --install dist/ambit_*_"$(dpkg --print-architecture)".deb
for file in usr/lib/systemd/system/ambit.service usr/share/bash-completion/completions/ambit usr/share/doc/ambit/copyright; do
	[ -s "$root/$file" ] || fail "the .deb lacks $file"
done
"$root/usr/bin/ambit" check --config "$root/etc/ambit/ambit.yaml"
main_job "$root/usr/bin/ambit"

echo "-- go install, from a git URL"
git -c advice.detachedHead=false clone --quiet "file://$checkout" "$scratch/clone"
GOBIN=$scratch/bin go install -C "$scratch/clone" ./cmd/ambit
main_job "$scratch/bin/ambit"
