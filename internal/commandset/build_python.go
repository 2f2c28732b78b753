package commandset

const (
	python = "python, python3, python3.*, python -u, python3 -u, python -W error, python3 -W error, *venv/bin/python, *venv/bin/python3, " +
		"uv run python, poetry run python, pipenv run python"
	pip           = "pip, pip3, python -m pip, python3 -m pip, uv pip, *venv/bin/pip, *venv/bin/python -m pip"
	pythonRunners = "uv run, uv run --frozen, uv run --locked, uv run --no-sync, uv run --extra *, uv run --group *, uv run --all-extras, " +
		"poetry run, pipenv run, pdm run, hatch run"
	// pythonTools can be run by name, as a module, or in a virtual environment.
	pythonTools = "pytest, mypy, pyright, ruff, black, isort, flake8, pylint, bandit, coverage report, coverage html, coverage xml, " +
		"coverage run -m pytest, coverage run -m unittest, pre-commit run, mkdocs build, sphinx-build"

	pythonToolOptions = plainOptions + "-x -s -l -a -b -f -k=* -m -n=* -r=* -t=* -W=* -p=no:* -p=test*.py --tb --lf --ff --sw --last-failed --failed-first --maxfail " +
		"--exitfirst --co --collect-only --fixtures --markers --deselect --ignore --ignore-glob --durations --timeout --cov* --no-cov --no-header --no-summary " +
		"--capture --showlocals --disable-warnings --log-cli-level --log-level --junitxml --junit-xml --asyncio-mode --import-mode --doctest-modules --strict-markers " +
		"--reuse-db --create-db --snapshot-update --runslow --benchmark-* --select --extend-select --exclude --statistics --output-format --unsafe-fixes --show-fixes " +
		"--line-length --max-line-length --target-version --preview --check-only --profile --count --disable --enable --errors-only " +
		"--ignore-missing-imports --show-error-codes --no-error-summary --pretty --python-version --check-untyped-defs --no-incremental " +
		"--all-files --files --show-diff-on-failure --show-missing --fail-under --omit --wheel --sdist --indent"
)

var pythonForms = []Form{
	{Start: pythonTools + ", *venv/bin/pytest, *venv/bin/mypy, *venv/bin/ruff, *venv/bin/black", Options: pythonToolOptions},
	{Start: pythonRunners + " | " + pythonTools, Options: pythonToolOptions},
	{Start: python + " | -m | unittest, doctest, py_compile, compileall, json.tool, venv, build, " + pythonTools, Options: pythonToolOptions},
	// To a formatter, --include widens what it rewrites.
	{Start: "coverage report", Options: "-m --show-missing --fail-under --include --omit"},
	{Start: "tox, nox, uv run tox, uv run nox, python -m tox | $", Options: "-e=* -s=* -l -p -q -r -v --list", Unless: ships},
	{Start: python + " | -m | app, app.*, src.*, tests.*, scripts.*", Unless: ships},
	{Start: python + ", uv run | *.py", Unless: "*manage.py, *setup.py, install, " + ships + ", " + borrowedCode},
	{Start: python + ", uv run | manage.py, */manage.py | test, check, makemigrations, showmigrations, sqlmigrate",
		Options: plainOptions + "-k -n --name --empty --keepdb --parallel --failfast --noinput --no-input --tag --verbosity --settings --plan --deploy"},
	{Start: python + " | setup.py | build, build_ext, sdist, bdist_wheel, check | $", Options: "-i -q --inplace"},
	{Start: "alembic, uv run alembic, poetry run alembic | history, heads, current, check | $", Options: "-v --verbose"},
	{Start: "source, . | *venv/bin/activate, env/bin/activate | $"},
	{Start: pip + " | list, show, freeze, check", Options: plainOptions + "-f --files --format --outdated"},
	{Start: pip + " | install", Options: "-q -U -r=*.txt -e=.* --quiet --upgrade --no-deps --no-cache-dir --no-build-isolation", Operands: "., .[*]", Unless: "*@*"},
	{Start: "uv sync, uv lock, uv venv, uv venv .venv, uv tree, uv build, poetry install, poetry lock, poetry check, poetry show, poetry env info, poetry build, pipenv sync | $",
		Options: plainOptions + "--frozen --locked --dev --no-dev --all-extras --all-groups --all-packages --extra=* --extras=* --group=* --with=* --only=* " +
			"--python=3* --no-root --no-interaction --no-update --sync --tree --outdated"},
}
