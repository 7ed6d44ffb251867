# make test-compose    docker-compose.yml, on your Docker engine or, as root, on a private one

.PHONY: test-compose
test-compose:
	$(PYTHON) -m pytest -q tests/compose $(PYTEST_ARGS)
