# make test-manual    the pages' commands that take long, or need programs that Debian lacks

.PHONY: test-manual
test-manual: all
	WEFT_BUILD=$(abspath $(BUILD)) PYTHONPATH=tests/compose:$$PYTHONPATH \
	    $(PYTHON) -m pytest -q -rs tests/manual $(PYTEST_ARGS)
