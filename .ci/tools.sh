# shellcheck shell=bash
# What .ci/run needs besides Go.

tools=${AMBIT_CI_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/ambit-ci}
PATH=$tools/bin:$PATH

install_tools() {
	local missing=()
	command -v chromium >/dev/null || missing+=(chromium)
	command -v shellcheck >/dev/null || missing+=(shellcheck)
	[ -x /usr/sbin/nginx ] || missing+=(nginx)
	compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || missing+=(postgresql)
	if [ ${#missing[@]} -gt 0 ]; then
		apt-get update -qq
		DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
		# Debian starts what it installs, and the drills run an nginx of their own.
		if [[ " ${missing[*]} " == *" nginx "* ]]; then
			service nginx stop >/dev/null || true
			update-rc.d nginx disable || true
		fi
	fi
	# The conformance suite needs Node 22, which is newer than Debian's.
	if [ ! -x "$tools/bin/node" ] || [ ! -x "$tools/bin/golangci-lint" ] || [ ! -x "$tools/bin/goreleaser" ]; then
		micromamba create --quiet --yes --prefix "$tools" --channel conda-forge nodejs=22 'golangci-lint>=2.12,<3' 'goreleaser>=2.11,<3'
	fi
}

# PostgreSQL refuses to run as root.
as_postgres() {
	if [ "$(id -u)" = 0 ]; then runuser -u postgres -- "$@"; else "$@"; fi
}

start_postgres() {
	postgres_bin=$(dirname "$(compgen -G '/usr/lib/postgresql/*/bin/initdb' | sort -V | tail -n 1)")
	postgres_dir=$(as_postgres mktemp -d /tmp/ambit-postgres.XXXXXX)
	local port=${AMBIT_CI_POSTGRES_PORT:-25432}
	(
		cd "$postgres_dir" || exit
		as_postgres "$postgres_bin/initdb" --no-sync --auth trust --username postgres --pgdata data >/dev/null
		as_postgres "$postgres_bin/pg_ctl" start --silent --pgdata data --log log \
			--options "-c listen_addresses=127.0.0.1 -c port=$port -c unix_socket_directories=$postgres_dir -c fsync=off"
	)
	export AMBIT_TEST_POSTGRES="postgres://postgres@127.0.0.1:$port/postgres?sslmode=disable"
}

stop_postgres() {
	[ -n "${postgres_dir:-}" ] || return 0
	(cd "$postgres_dir" && as_postgres "$postgres_bin/pg_ctl" stop --silent --pgdata data --mode immediate) || true
	rm -rf "$postgres_dir"
}

# Runs what the build tag adds, and fails if any test is skipped.
run_outside_suites() {
	local files packages names log
	files=$(git grep -l '^//go:build.*outside' -- '*_test.go')
	mapfile -t packages < <(grep -v '^e2e/' <<<"$files" | xargs dirname | sort -u | sed 's|^|./|')
	# The rest of e2e has run twice already.
	names=$(grep '^e2e/' <<<"$files" | xargs grep -hoP '^func \KTest\w+' | paste -sd '|')
	log=$(mktemp)
	go test -tags outside -count=1 -v "${packages[@]}" | grep -v '^=== ' | tee "$log"
	go test -tags outside -count=1 -v -run "^($names)\$" ./e2e | grep -v '^=== ' | tee -a "$log"
	! grep -- '--- SKIP' "$log"
}

# Fills the build cache for the release's other targets, on CPU time that downloads
# and waiting tests leave idle. The packages step does the rest, and reports any error.
start_cross_compiling() {
	export AMBIT_CROSS_GCFLAGS='all=-N -l -dwarf=false'
	local target
	set -m # a process group of its own
	for target in {linux,darwin,windows}/{amd64,arm64}; do
		[ "$target" = "$(go env GOOS)/$(go env GOARCH)" ] ||
			GOOS=${target%/*} GOARCH=${target#*/} nice -n 19 go list -export -gcflags="$AMBIT_CROSS_GCFLAGS" ./cmd/ambit
	done </dev/null >/dev/null 2>&1 &
	cross_compiling=$!
	set +m
}

stop_cross_compiling() {
	[ -z "${cross_compiling:-}" ] || kill -- "-$cross_compiling" 2>/dev/null || true
	cross_compiling=
}
