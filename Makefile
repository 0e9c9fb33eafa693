# If uv is missing, it is installed under .tools/. It finds or fetches the Python of .python-version.
PYTHON ?= python3
UV := $(or $(shell uv --version >/dev/null 2>&1 && command -v uv),.tools/bin/uv)

.PHONY: run test lint messages model servers test-servers faults fuzz

run: $(UV)
	$(UV) run --no-dev cyclades serve $(ARGS)

test: $(UV)
	$(UV) run pytest -n 2 --dist worksteal -m "not servers" $(ARGS)

# From conda-forge, into a folder that other users can enter: OpenSearch does not run as root.
export TEST_SERVERS ?= $(or $(TMPDIR),/tmp)/cyclades-servers
WITH_SERVERS = $(UV) run python -m tests.support.servers
servers:
	test -x $(TEST_SERVERS)/bin/weed || micromamba create --quiet --yes --prefix $(TEST_SERVERS) \
		--channel conda-forge caddy docker-compose opensearch=3.5 seaweedfs
	mkdir -p $(TEST_SERVERS)/libexec/opensearch/plugins

# On PostgreSQL, Redis, OpenSearch and S3, with a short fault run.
test-servers: $(UV) servers
	$(WITH_SERVERS) pytest -n 2 --dist worksteal -m "servers or database" $(ARGS)

faults: $(UV) servers
	$(UV) run python -m tests.faults $(ARGS)

fuzz: $(UV) servers
	FUZZ_EXAMPLES=25 $(WITH_SERVERS) pytest -s tests/portal/operations/test_api_fuzzing.py

lint: export CYCLADES_HOME = .cache/lint
lint: $(UV)
	$(UV) run ruff check
	$(UV) run ruff format --check
	$(UV) run mypy
	$(UV) run lint-imports
	$(UV) run python manage.py makemigrations --check --dry-run
	$(UV) run python manage.py spectacular --validate --fail-on-warn --file /dev/null

# Starts or updates a catalogue in CYCLADES_HOME/locale, and compiles it: make messages LOCALE=de
messages: export CYCLADES_LANGUAGE = en
messages: $(UV)
	$(UV) run python manage.py makemessages --locale $(or $(LOCALE),$(error Give LOCALE, such as LOCALE=de)) \
		--extension html,txt,xml,py --add-location file \
		--ignore benchmarks --ignore docs --ignore static --ignore tests
	$(UV) run python manage.py compilemessages --locale $(LOCALE) --ignore '*'

# The embedding model, for the tests that need it: make test TEST_MODEL=$PWD/.cache/model
model: $(UV)
	$(UV) run python -c "from pathlib import Path; from recommend.engine import choices, embedder; \
		embedder.download(choices.DEFAULT_MODEL, Path('.cache/model'))"

# Some systems ship Python without pip, others without venv.
.tools/bin/uv:
	$(PYTHON) -m pip install --quiet --target .tools uv \
		|| ($(PYTHON) -m venv .tools && .tools/bin/python -m pip install --quiet uv)
