# Each target sets up the environment that it needs. `make demo` uses PYTHON, which is 3.14 or later.
# The other targets use the version in .python-version, which uv finds or downloads.
PYTHON ?= python3
PYTHON_VERSION ?= $(shell cat .python-version)
VENV ?= .venv
PYTEST_OPTIONS ?=
UV = .venv-uv/bin/uv
BIN = $(VENV)/bin
# The exception is for a compiled extension that transformers imports.
NEXT_WARNINGS = -W error::DeprecationWarning -W 'ignore:type builtins:DeprecationWarning'

.PHONY: demo test test-next lint docs benchmark pictures models lock browser clean

demo: .venv-demo/ready
	.venv-demo/bin/namkosh tag examples/news.txt

# Many tests start a process, and each would compile PyTorch's source again if no bytecode were written.
test: $(VENV)/ready browser
	PYTHONDONTWRITEBYTECODE= OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile $(PYTEST_OPTIONS)

# Tests that need ONNX Runtime, Ray or python-crfsuite skip themselves on Python 3.15.
test-next:
	$(MAKE) test PYTHON_VERSION=3.15 VENV=.venv-next PYTEST_OPTIONS="$(NEXT_WARNINGS) $(PYTEST_OPTIONS)"

lint: $(VENV)/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/ready
	$(BIN)/python docs/tools/reference.py
	$(BIN)/properdocs build --strict

benchmark: $(VENV)/ready .venv-peers/ready
	$(BIN)/python -m benchmarks.run --data $(DATA) --peers .venv-peers/bin/python

pictures: $(VENV)/ready browser
	$(BIN)/python -m docs.tools.pictures

models: $(VENV)/ready
	$(BIN)/python -m recipes.shipped --data $(DATA)
	$(BIN)/python -m recipes.sinhala_pos --data $(DATA)

lock: $(UV)
	$(UV) pip compile --quiet --universal --upgrade --no-header --no-annotate --python-version 3.14 \
		--all-extras --group dev pyproject.toml --output-file requirements-dev.txt

# The web page is tested in Chromium: the system's if there is one, else Debian's for root, else Playwright's own.
browser: $(VENV)/ready
	@if command -v chromium >/dev/null || command -v chromium-browser >/dev/null; then :; \
	elif [ "$$(id -u)" = 0 ] && [ -f /etc/debian_version ] && apt-get update --quiet=2 \
		&& apt-get install --quiet=2 --yes --no-install-recommends chromium >/dev/null; then :; \
	else $(BIN)/playwright install chromium; fi

clean:
	rm -rf .venv .venv-* build dist site

$(UV):
	$(PYTHON) -m venv .venv-uv
	.venv-uv/bin/pip install --quiet uv

.venv-demo/ready: pyproject.toml
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/pip install --quiet --editable .
	touch $@

# PyPI's Linux build of PyTorch brings gigabytes of CUDA. Set UV_TORCH_BACKEND=cpu to avoid that.
$(VENV)/ready: pyproject.toml requirements-dev.txt | $(UV)
	$(UV) venv --quiet --allow-existing --python $(PYTHON_VERSION) $(VENV)
	$(UV) pip install --quiet --python $(VENV) --requirements requirements-dev.txt --editable .
	touch $@

# bnlp needs gensim, which builds on no Python after 3.13.
.venv-peers/ready: | $(UV)
	$(UV) venv --quiet --allow-existing --python 3.13 .venv-peers
	$(UV) pip install --quiet --python .venv-peers bnlp-toolkit spacy
	touch $@
