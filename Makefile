PYTHON ?= python3
BIN := .venv/bin
# Tests that read the public data sets skip unless this names their folder.
export TSCKIT_TEST_DATA := $(abspath $(TSCKIT_TEST_DATA))

.PHONY: demo test test-release bench reference clean

demo: $(BIN)/python
	$(BIN)/python -m pip install --quiet .
	$(BIN)/tsc evaluate quartet rboss --data cbf
	mkdir -p build
	$(BIN)/tsc export pump -o build/raw.csv
	$(BIN)/tsc evaluate quartet --data build/raw.csv,window=2s
	$(BIN)/tsc fit quartet --data build/raw.csv,window=2s -o build/pump.tsc
	$(BIN)/tsc export pump:1,rows=1500,seed=1 -o - | $(BIN)/tsc predict build/pump.tsc --data -
	$(BIN)/tsc evaluate ht nb --data rbf:n=1000000
	$(BIN)/tsc run examples/streams.toml --out results
	$(BIN)/tsc report results

# ENVS=core,lint runs part of the matrix.
test: $(BIN)/tox
	$(BIN)/tox run-parallel --parallel-no-spinner $(if $(ENVS),-e dist$(comma)$(ENVS))

# Everything that needs a second build or another set of libraries. The path lets tox find the
# newer Pythons that pyenv has but does not expose.
test-release: $(BIN)/tox
	for bin in "$$(pyenv root 2>/dev/null)"/versions/3.1[23].*/bin; do PATH="$$PATH:$$bin"; done; \
	$(BIN)/tox run-parallel --parallel-no-spinner -m release

# ARGS=--quick runs small inputs only; ARGS=boss runs one part. OpenBLAS is left to suit the CPU.
bench: $(BIN)/tox
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/tox run -e dist,bench -- $(ARGS)

reference: $(BIN)/tox
	$(BIN)/tox run -e dist,reference

clean:
	rm -rf .tox .venv dist build core/build native/build plugins/*/build

comma := ,

$(BIN)/python:
	$(PYTHON) -m venv .venv

$(BIN)/tox: | $(BIN)/python
	$(BIN)/python -m pip install --quiet "tox>=4.21"
