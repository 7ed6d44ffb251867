import pytest
from containers import container
from engine import running_engine
from harness import BUILD


@pytest.fixture(scope="session")
def engine():
    with running_engine() as running:
        yield running


@pytest.fixture(scope="session")
def deb(engine, tmp_path_factory):
    """Built from the tarball. The file `lazy` beside it names the libraries loaded on demand."""
    archive = max(BUILD.glob("weft-*.tar.gz"), key=lambda path: path.stat().st_mtime)
    directory = tmp_path_factory.mktemp("deb")
    with container(engine, archive) as run:
        run(f"""mkdir source made; tar -xf {archive.name} -C source --strip-components 1
            cd source; scripts/install-packages build deb; make -s deb; mv build/*.deb ../made
            grep -rhoP 'LAZY_LIBRARY\\(\\w+, "\\K[^"]+' --include='*.c' --exclude-dir=tests \
                >../made/lazy""")
        engine.run("docker", "cp", f"{run.name}:/tmp/made/.", directory)
    (package,) = directory.glob("*.deb")
    return package
