"""Debian containers that last for a `with`."""

import uuid
from contextlib import contextmanager


def new_name():
    return f"weft-test-{uuid.uuid4().hex[:8]}"


class Container:
    def __init__(self, engine):
        self.engine, self.name = engine, new_name()

    def __call__(self, script, user="root"):
        """Runs the script in /tmp, and returns what it prints."""
        options = ["-u", user, "-w", "/tmp", "-e", "HOME=/tmp/home"]
        return self.engine.run("docker", "exec", *options, self.name, "bash", "-exc", script)


@contextmanager
def container(engine, *files, options=("--init",), command=("sleep", "infinity")):
    """The files are in its /tmp."""
    made = Container(engine)
    engine.run("docker", "run", "-d", "--name", made.name, *options, engine.base, *command)
    try:
        for file in files:
            engine.run("docker", "cp", file, f"{made.name}:/tmp/")
        yield made
    finally:
        engine.run("docker", "rm", "--force", made.name)
