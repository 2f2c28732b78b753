package commandset

const (
	goOptions = "-v -x -a -n -c -m -u -f=* -o=* -p=* -C=* -race -tags=* -mod=vendor -mod=readonly -trimpath -buildvcs -ldflags=* -gcflags=* -json -deps -test -all -src -short -diff " +
		"-run=* -skip=* -list=* -count -timeout=* -failfast -shuffle=* -parallel -cpu=* -bench=* -benchtime=* -benchmem -fuzz=* -fuzztime=* " +
		"-cover -covermode=* -coverpkg=* -coverprofile=* -cpuprofile=* -memprofile=* -update -func -html -s*-w -X*main.* " +
		"-cache -testcache -go -top -cum -vet=off"
	// goStrays are a module's version, which is fetched, and the linker's ways to run a program.
	goStrays = "*@*, *-extld*, *-extar*"

	cargoOptions = plainOptions + "-p -j -F -i -e -d -r --package --workspace --exclude --lib --bin --bins --test --tests --example --examples --bench --benches --doc " +
		"--all-targets --features --all-features --no-default-features --release --profile --target --locked --frozen --offline --manifest-path " +
		"--no-run --no-fail-fast --no-deps --no-capture --message-format --format-version --allow-dirty --allow-staged --depth --duplicates --invert " +
		"--document-private-items --edition --precise --lcov --html --summary-only --timings "
	gradleTasks = "test*, *Test, check*, build, assemble*, clean, compile*, classes, jar, bootJar, lint*, ktlint*, detekt*, spotless*, jacoco*, javadoc, " +
		"tasks, projects, dependencies, help, run, bootRun, *:test*, *:check, *:build, *:assemble*, *:compile*, *:lint*, *:dependencies"
)

var compiledForms = []Form{
	// A package from another module could be fetched and run.
	{Start: "go | build, test, generate", Options: goOptions + " -mod=mod", Operands: "., ./*, *.go", Unless: goStrays},
	{Start: "go | vet, fmt, fix, list, doc, mod tidy, mod download, mod verify, mod graph, mod why, mod vendor, mod init, mod edit, " +
		"work init, work sync, tool cover, clean, env", Options: goOptions, Unless: goStrays + ", env -u, vendor -o"},
	{Start: "go run, go run -race | ., ./*, *.go", Unless: "*@*"},
	{Start: "go tool pprof", Options: "-top -text -cum -list -nodecount -sample_index", Unless: "*:*"},
	{Start: "go get, go get -u | ./..., . | $"},
	{Start: "gofmt, goimports, gofumpt, staticcheck, govulncheck, go tool staticcheck, golangci-lint, go tool golangci-lint", Unless: "custom"},
	{Start: "gotestsum", Options: goOptions + " --format=* --junitfile=*", Operands: "., ./*", Unless: goStrays},
	{Start: "mockgen", Options: "-source -destination -package"},

	{Start: "cargo, cargo +stable, cargo +nightly | build, test, check, fmt, run, bench, doc, tree, metadata, clean, fetch, update, fix, expand, nextest run, audit, deny check, llvm-cov",
		Options: cargoOptions + "--"},
	{Start: "cargo, cargo +stable, cargo +nightly | clippy", Options: cargoOptions + "-D=* -W=* -A=*"},
	{Start: "rustfmt, rustc", Options: plainOptions + "-o -O -g --edition --test --explain --crate-type"},

	{Start: "cmake", Options: "-S -B -B* -G -j -j* --build --preset --config --parallel --target --clean-first --fresh --verbose " +
		"-DCMAKE_BUILD_TYPE -DCMAKE_CXX_STANDARD -DCMAKE_EXPORT_COMPILE_COMMANDS -D*=ON -D*=OFF", Unless: "install*, *=*=*, " + ships},
	{Start: "ctest", Options: "-R -E -L -C -N -V -VV -j -j* --test-dir --preset --parallel --output-on-failure --rerun-failed --timeout --verbose"},
	{Start: "meson setup, meson compile, meson test, bazel build, bazel test, bazel query",
		Options: plainOptions + "-C -c -j -k --buildtype --reconfigure --print-errorlogs --config --test_output --test_filter --keep_going", Unless: "@*"},
	{Start: "gcc, g++, cc, c++, clang, clang++, javac", Options: "-c -o -g -E -S -O* -W* -I* -L* -l* -D* -std -pthread -pedantic -shared -fPIC -fsanitize -fsyntax-only -fno-* " +
		"-d -cp -Xlint* --version", Unless: "*-Wl,*, *-Wa,*, *-Wp,*, @*"},
	{Start: "mvn, ./mvnw", Options: "-q -B -e -o -U -X -am -ntp -fae -pl=* -f=* -T=* -P* -Dtest -Dit.test -Dskip* -D*.skip -DfailIfNoTests -Dsurefire.failIfNoSpecifiedTests " +
		"--quiet --batch-mode --offline --no-transfer-progress",
		Operands: "clean, validate, compile, test-compile, test, package, verify, install, dependency:tree, dependency:analyze, spotless:check, spotless:apply, checkstyle:check, jacoco:report",
		Unless:   ships},
	// Gradle takes a task's name cut short, so only whole names that are known pass.
	{Start: "gradle, ./gradlew", Options: "-q -i -x=* -p=* -P* -Dskip* --tests=* --info --quiet --stacktrace --continue --offline --parallel --daemon --no-daemon " +
		"--console=* --rerun --rerun-tasks --build-cache --no-build-cache --configuration=* --warning-mode=* --all",
		Operands: gradleTasks, Unless: "*Publish*, *Deploy*, *Upload*, *Push*, " + ships},
	{Start: "sbt", Options: "-batch", Operands: "clean, compile, test, scalafmt, scalafmtAll, scalafmtCheck"},
	{Start: "sbt testOnly * | $", Unless: "*;*"},
	{Start: "dotnet | build, test, restore, format, clean, run, list", Options: plainOptions + "-c -f --configuration --framework --project --filter --logger --verbosity --nologo " +
		"--no-build --no-restore --no-incremental --collect --verify-no-changes --outdated -warnaserror", Unless: "/*:*, @*"},
	{Start: "swift build, swift test, swift run, swiftlint, zig build, zig test, zig fmt, stack build, stack test, cabal build, cabal test",
		Options: plainOptions + "-c --configuration --filter --parallel --target --summary --fast -Doptimize"},
}

var otherForms = []Form{
	{Start: "flutter, dart | test, analyze, format, build, pub get", Options: plainOptions + "--coverage --name --plain-name --reporter --debug --release --set-exit-if-changed"},
	{Start: "mix | test, compile, format, credo, dialyzer, deps.get", Options: plainOptions + "--only --exclude --include --failed --stale --trace --cover --seed --force " +
		"--max-failures --check-formatted --warnings-as-errors"},
	{Start: "rspec, rubocop, bin/rspec, bin/rubocop, bundle exec rspec, bundle exec rubocop, bundle exec standardrb, bundle check, bundle list",
		Options: plainOptions + "-a -A -b -e=* -f=* -t=* --format --example --tag --seed --order --fail-fast --only-failures --backtrace --autocorrect --autocorrect-all --only --parallel"},
	{Start: "ruby, ruby -Itest, ruby -Ilib, bundle exec ruby, bundle exec ruby -Itest | *_test.rb, -c *.rb"},
	{Start: "rails, bin/rails, bundle exec rails | test, test:*, routes, db:migrate:status", Options: "-v -b -f -n=* -g=* -c=*", Operands: "test/*"},
	{Start: "bundle install, composer install, composer validate, composer dump-autoload, composer test, bundle outdated, composer show, composer outdated, " +
		"dart run build_runner build | $",
		Options: plainOptions + "-n -o -j --jobs --local --no-interaction --no-progress --no-dev --no-scripts --prefer-dist"},
	{Start: "phpunit, *vendor/bin/phpunit, *vendor/bin/pest, *vendor/bin/phpstan, *vendor/bin/php-cs-fixer, *vendor/bin/pint, php artisan test, php -l",
		Options: plainOptions + "-c --filter --testsuite --testdox --group --stop-on-failure --coverage* --parallel --level --memory-limit --no-progress --test --dirty", Unless: "self*update"},
}
