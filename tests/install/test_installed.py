"""weft runs with its checkout gone. Each test installs the last commit in a new container."""

import subprocess
import uuid
from contextlib import contextmanager

import pytest
from engine import running_engine
from harness import BUILD, ROOT


@pytest.fixture(scope="module")
def engine():
    with running_engine() as running:
        yield running


@contextmanager
def container(engine, *files):
    """Yields a function that runs a script there. The files are in /tmp."""
    name = f"weft-test-{uuid.uuid4().hex[:8]}"
    engine.run("docker", "run", "-d", "--init", "--name", name, engine.base, "sleep", "infinity")

    def run(script, user="root"):
        options = ["-u", user, "-w", "/tmp", "-e", "HOME=/tmp/home"]
        return engine.run("docker", "exec", *options, name, "bash", "-exc", script)

    try:
        for file in files:
            engine.run("docker", "cp", file, f"{name}:/tmp/")
        yield run
    finally:
        engine.run("docker", "rm", "--force", name)


def test_from_a_clone(engine, tmp_path):
    bundle = tmp_path / "weft.bundle"
    subprocess.run(["git", "-C", ROOT, "bundle", "create", "-q", bundle, "HEAD"], check=True)
    with container(engine, bundle) as run:
        run("""command -v git || { apt-get -qq update; apt-get -qq install git; }
            git clone -q --bare weft.bundle origin.git; git clone -q file:///tmp/origin.git checkout
            cd checkout; scripts/install-packages build; make -s install
            cd ..; rm -r checkout origin.git weft.bundle""")
        output = run(
            """echo b a b >in; weft run wordcount in built-in
            weft run /usr/local/share/doc/weft/examples/wordcount.c in compiled
            cat built-in/part-* compiled/part-*
            /usr/local/lib/weft/hadoop/bin/hadoop fs -cat in""",
            "nobody",
        )
        assert output == "a\t1\nb\t2\n" * 2 + "b a b\n"


def test_from_the_deb_with_only_its_dependencies(engine):
    archive = max(BUILD.glob("weft-*.tar.gz"), key=lambda path: path.stat().st_mtime)
    with container(engine, archive) as run:
        run(f"""mkdir source; tar -xf {archive.name} -C source --strip-components 1
            cd source; scripts/install-packages build deb; make -s deb; mv build/*.deb ..
            grep -rhoP 'LAZY_LIBRARY\\(\\w+, "\\K[^"]+' --include='*.c' --exclude-dir=tests >../lazy
            cd ..; rm -r source {archive.name}
            apt-mark auto $(apt-mark showmanual | grep -vx apt) >/dev/null
            apt-get -qq install --no-install-recommends ./weft_*.deb
            apt-get -qq -o APT::AutoRemove::RecommendsImportant=false \
                -o APT::AutoRemove::SuggestsImportant=false autoremove --purge
            if command -v cc git python3; then exit 1; fi
            test -s lazy; test -z "$(env LD_PRELOAD="$(xargs <lazy)" true 2>&1)"
            """)
        output = run(
            """echo b a b >in; mkdir side; echo shipped >side/file; tar -czf side.tgz side
            echo '<configuration/>' >site.xml; weft run wordcount in counts
            for codec in BZip2 Snappy; do
                weft streaming -conf site.xml -archives side.tgz#unpacked -input in -output $codec \
                    -D mapred.map.tasks=1 -D mapred.output.compress=true \
                    -D mapred.output.compression.codec=org.apache.hadoop.io.compress.${codec}Codec \
                    -mapper 'cat unpacked/side/file'
            done
            weft run wordcount BZip2 Snappy again; cat counts/part-* again/part-*""",
            "nobody",
        )
        assert output == "a\t1\nb\t2\nshipped\t2\n"
        run("dpkg --purge weft; test ! -e /usr/bin/weft; test ! -e /usr/lib/weft")
