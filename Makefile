# `make` learns decimal addition, proves the trained weights, solves a long sum and builds the book.
# `make test` runs every check. Both set up .venv first; PYTHON must be from 3.11 to 3.14.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest -q --numprocesses 2 --dist loadfile
NOTEBOOKS ?= $(wildcard notebooks/[0-9]*.py)
SUM := 3141592653589793238462643383279502884197169399375105820974944592+2718281828459045235360287471352662497757247093699959574966967627
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: all learn book test lint notebooks lock

all: learn book

$(READY): pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.lock --editable ".[book,cluster,gpu,pretrained,studies,test]"
	touch $@

learn: $(READY)
	@run=runs/add10-$$(date +%Y%m%d-%H%M%S) \
	&& $(BIN)/dfst train add10 --controller softmax --every-walk --eval-digits 30 --out $$run \
	&& echo "$(SUM)" \
	&& printf "the trained network says  " && $(BIN)/dfst solve --model $$run "$(SUM)" \
	&& $(BIN)/dfst check $$run

book: $(READY)
	$(BIN)/jupyter-book build book/ --warningiserror --keep-going --quiet
	@echo "The book is at book/_build/html/index.html"

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

test: lint book
	$(PYTEST) -rsf tests --doctest-modules dfst_lib dfst_studies dfst_book
	$(PYTEST) --nbval --nbval-current-env notebooks

# After editing notebooks/NN_name.py: run it, and store the outputs in its .ipynb.
notebooks: $(READY)
	$(BIN)/jupytext --to ipynb --quiet $(NOTEBOOKS)
	OMP_NUM_THREADS=1 $(BIN)/jupyter execute --inplace $(NOTEBOOKS:.py=.ipynb)

# The versions now in .venv, less torch's build tag and what a CUDA build brings with it.
# The test names any that refuses a Python which we support; install another version of it.
lock:
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//' | grep -viE '^(nvidia|cuda)-' > requirements.lock
	$(BIN)/pytest -q tests/test_install.py
