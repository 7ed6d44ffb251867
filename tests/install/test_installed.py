"""weft runs with its checkout gone. Each test installs the last commit in a new container."""

import subprocess

from containers import container
from harness import ROOT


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


def test_from_the_deb_with_only_its_dependencies(engine, deb):
    with container(engine, deb, deb.with_name("lazy")) as run:
        run("""apt-mark auto $(apt-mark showmanual | grep -vx apt) >/dev/null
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


def test_without_sudo_it_says_what_root_must_run(engine):
    with container(engine, ROOT / "scripts/install-packages") as run:
        said = run("! ./install-packages build fuzz 2>&1", "nobody")
        assert "clang" in said and said.endswith("'/tmp/install-packages' build fuzz\n")
