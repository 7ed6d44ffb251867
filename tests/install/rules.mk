# make test-install    the last commit, installed in containers from a clone and from the .deb

.PHONY: test-install
test-install: dist
	WEFT_BUILD=$(abspath $(BUILD)) PYTHONPATH=tests/compose \
	    $(PYTHON) -m pytest -q tests/install $(PYTEST_ARGS)
