"""What `make install` puts down. tests/install/ has the slower checks, from a clone and a .deb."""

import os
import re
import shutil
import socket
import subprocess

import pytest
from harness import BUILD, ROOT, Cluster, read_parts, run_tool


def make(target, *variables):
    # -o: install the program under test, even if the sources have changed since.
    env = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    run_tool(
        "make", "-C", ROOT, target, f"BUILD={BUILD}", "-o", BUILD / "weft", *variables, env=env
    )


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    directory = tmp_path_factory.mktemp("prefix")
    make("install", f"PREFIX={directory}")
    return directory


def test_the_documented_job_builds_with_pkg_config_and_runs(prefix, cluster, tmp_path):
    source = re.search(r"```c\n(.*?)```", (ROOT / "docs/writing-jobs.md").read_text(), re.S)[1]
    (tmp_path / "longest.c").write_text(source)
    (tmp_path / "in").write_text("ant bee\nantelope\tbear\n")
    script = f"""
        export PATH={prefix}/bin:$PATH PKG_CONFIG_PATH={prefix}/share/pkgconfig
        test "weft $(pkg-config --modversion weft)" = "$(weft --version)"
        cc -std=c11 -Wall -Wextra -Werror $(pkg-config --cflags weft) -shared -fPIC \
            -o longest.so longest.c
        weft run longest.so in out
        weft run longest.c in again"""
    run_tool("sh", "-ec", script, cwd=tmp_path, env=cluster.env)
    assert read_parts(tmp_path / "out") == read_parts(tmp_path / "again") == [b"a\t8\nb\t4\n"]


def test_the_installed_pages_have_the_examples_that_they_name(prefix):
    manual = prefix / "share/doc/weft"
    text = "".join(page.read_text() for page in manual.rglob("*.md"))
    named = set(re.findall(r"examples/[\w/]+\.\w+", text))
    assert named and [name for name in named if not (manual / name).exists()] == []


def test_uninstall_removes_every_file_and_destdir_shows_in_none(tmp_path):
    stage = tmp_path / "a stage"
    make("install", f"DESTDIR={stage}", "PREFIX=/opt/w")
    unit = stage / "opt/w/lib/systemd/system/weft-worker.service"
    assert "ExecStart=/opt/w/bin/weft worker" in unit.read_text()
    assert subprocess.run(["grep", "-rlF", stage, stage]).returncode == 1
    assert all(path.exists() for path in stage.rglob("*")), "a link leads nowhere"
    make("uninstall", f"DESTDIR={stage}", "PREFIX=/opt/w")
    assert [path for path in stage.rglob("*") if not path.is_dir()] == []


def test_the_man_page_has_every_option(prefix, private):
    page = prefix / "share/man/man1/weft.1"
    assert run_tool("groff", "-man", "-ww", "-z", page) == ""
    text = run_tool("groff", "-man", "-Tascii", "-P-cbu", page)
    commands = re.findall(r"^  ([a-z]+)  ", private.run("--help").stdout, re.M)
    for command in [*commands, "run sort"]:
        assert f"weft {command}\n" in text
        said = private.run(*command.split(), "--help").stdout
        for option in re.findall(r"^  (?:-\w, )?(-[-\w]+)", said, re.M):
            assert re.search(rf"^ +(-\w, )?{option}\b", text, re.M), option


@pytest.mark.parametrize(
    ("line", "offers"),
    [
        ("weft str", "streaming"),
        ("weft run tera", "teragen terasort teravalidate"),
        ("weft run -D a=b so", "sort"),
        ("weft run sort in --rev", "--reverse"),
        ("weft run sort -D mapreduce.map.mem", "mapreduce.map.memory.mb"),
        ("weft run sort so", ""),
        ("weft job --json ki", "kill"),
        ("weft job --conf ki", ""),
        ("weft node li", "list"),
        ("weft streaming -input x -map", "-mapper"),
    ],
)
def test_bash_completes(prefix, line, offers):
    script = f"""
        . {prefix}/share/bash-completion/completions/weft
        COMP_WORDS=({line}) COMP_CWORD={line.count(" ")}
        _weft; echo "${{COMPREPLY[@]}}" """
    assert run_tool("bash", "-c", script).strip() == offers


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="it takes systemd")
def test_systemd_accepts_the_units(prefix):
    units = sorted(prefix.glob("lib/systemd/system/*.service"))
    assert len(units) == 2
    assert "weft-" not in run_tool("systemd-analyze", "verify", "--man=no", *units)


def test_the_master_tells_systemd_when_it_listens(tmp_path):
    with (
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd,
        Cluster(tmp_path, 0) as cluster,
    ):
        systemd.bind("")  # to an abstract name
        systemd.settimeout(30)
        cluster.master.terminate()
        cluster.master.wait()
        name = f"@{systemd.getsockname()[1:].decode()}"
        cluster.start_master(env={**cluster.env, "NOTIFY_SOCKET": name})
        assert systemd.recv(100) == b"READY=1"
        assert cluster.json("node", "list") == []

        second = "master", "--state", tmp_path / "state", "--listen", "127.0.0.1:0"
        env = {**cluster.env, "NOTIFY_SOCKET": name}
        said = cluster.fail(*second, "--status", "127.0.0.1:0", env=env)
        assert "in use" in said and "listening" not in said
        systemd.setblocking(False)
        with pytest.raises(BlockingIOError):
            systemd.recv(100)
