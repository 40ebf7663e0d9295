# make run      proves the rules, simplifies the bundled corpora, and writes a table and plots to out/run
# make test     lints, checks types, runs the tests and proves the rules
# make results  writes all of results/ again; `make study-NAME report` does so for one study
#
# PYTHON=python3.12       the Python that .venv is made from
# PY=path/to/python       use this environment as it is, and install nothing
# CASES="a.jsonl ..."     case files for the studies, besides the bundled corpora
# FLAGS="--sample 20"     options for the studies
# FUZZ="--seconds 600"    options for the fuzzer
# HALIDE_SOURCE=folder    a checkout of Halide 21, whose rules the audit reads

PYTHON ?= python3
STUDIES := headline facts peers effort ablation extraction scaling calls
SOUNDNESS := intrinsics meanings audit mutants proofs fuzz fuzz-fixed-point

ifdef PY
needs =
else
PY := .venv/bin/python
needs = .venv/installed-$(1)
endif
EXTRAS_test := [dev,sympy,mlir,halide,dask]
EXTRAS_results := [sympy,mlir,halide,dask,isl,tvm]

# Proofs, checked answers and fonts are cached in out/ and not in the user's home.
RUN := XDG_CACHE_HOME="$(CURDIR)/out/cache" $(PY) -m

.PHONY: run test results soundness $(SOUNDNESS) programs fixed-point speed report
.PRECIOUS: .venv/installed-%

run: $(call needs,run)
	$(RUN) eqsat verify --quiet
	$(RUN) eqsat bench experiments/corpora/*.jsonl -o out/run --overwrite
	$(RUN) eqsat plot out/run

test: $(call needs,test)
	$(PY) -m ruff check .
	$(PY) -m ruff format --check .
	$(PY) -m mypy
	$(PY) -m pytest -q
	$(PY) -m eqsat verify --quiet

# A study uses every core, and the other scripts one each. One that fails does not stop the rest.
results: $(call needs,results)
	@status=0; \
	$(MAKE) -k -j1 $(STUDIES:%=study-%) speed || status=1; \
	$(MAKE) -k -j2 soundness programs fixed-point || status=1; \
	$(MAKE) report && exit $$status

study-%: $(call needs,results)
	$(RUN) experiments.study_$* $(CASES) $(FLAGS)

programs: $(call needs,results)
	$(RUN) experiments.study_programs

fixed-point: $(call needs,results)
	$(RUN) experiments.study_fixed_point

speed: $(call needs,results)
	$(RUN) experiments.speed

soundness: $(SOUNDNESS)

proofs: $(call needs,results)
	$(RUN) verify.prove_library

mutants: $(call needs,results)
	$(RUN) verify.mutate

fuzz: $(call needs,results)
	$(RUN) verify.fuzz $(FUZZ)

fuzz-fixed-point: $(call needs,results)
	$(RUN) verify.fuzz_fixed_point

meanings: $(call needs,results)
	$(RUN) verify.fixed_point_meanings

intrinsics: $(call needs,results)
	$(RUN) verify.audit_intrinsics

audit: $(call needs,results)
ifdef HALIDE_SOURCE
	$(RUN) verify.audit_halide "$(HALIDE_SOURCE)" --version 21.0.0
else
	@echo "HALIDE_SOURCE is not set, so results/halide_audit.csv stays as it is"
endif

report: $(call needs,results)
	$(RUN) experiments.report

.venv/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("eqsat needs Python 3.11 or later; set PYTHON=")'
	$(PYTHON) -m venv .venv

.venv/installed-%: pyproject.toml | .venv/pyvenv.cfg
	.venv/bin/python -m pip install --quiet --disable-pip-version-check --editable '.$(EXTRAS_$*)'
	@touch $@
