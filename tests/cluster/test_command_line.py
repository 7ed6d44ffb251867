"""Help, bad input, and where settings come from."""

import ctypes
import os
import re
import socket

import pytest
from harness import Cluster, free_address, read_parts, run_tool
from jobs import OBEY, write_orders

PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH = 24, 1, 2


def obey_file_modes():
    """Makes root, after the next exec, no better than any owner. It does nothing for others."""
    for capability in (CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH):
        ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, capability, 0, 0, 0)


def snapshot(directory):
    """TMPDIR counts only for its contents, as ThreadSanitizer makes a file there for a moment."""
    paths = [directory, *directory.rglob("*")]
    return {path: path.lstat().st_mtime_ns for path in paths if path.name != "tmp"}


@pytest.fixture
def dead_address():
    """A port that is ours, and refuses connections."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{holder.getsockname()[1]}"


def test_every_command_has_help_with_an_example(private):
    commands = re.findall(r"^  (\w+)  ", private.run("--help").stdout, re.M)
    assert {"run", "job", "node", "init", "master", "worker", "token"} <= set(commands)
    for command in commands:
        done = private.run(command, "--help")
        assert done.stdout.startswith(f"Usage: weft {command}") and done.stderr == ""
        assert f"weft {command}" in done.stdout.partition("Example")[2]
        assert private.run("help", command).stdout == done.stdout


def test_what_init_suggests_can_be_pasted_in_any_directory(private, tmp_path):
    name = "ada's $cluster"
    _, _, *steps = private.run("init", name, cwd=tmp_path).stdout.splitlines()
    script = ['weft() { ls "${3%/*}/secret"; }', *steps, 'wait; ls "$WEFT_CONF"']
    found = run_tool("sh", "-ec", "\n".join(script), cwd="/").splitlines()
    assert found == [str(tmp_path / name / file) for file in ("secret", "secret", "weft.conf")]


BAD_INPUT = [
    ("run wordcount missing out", "missing"),
    ("run wordcount in nothing-* out", "nothing-*"),
    ("run wordcount in taken", "taken already exists"),
    ("run wordcount in in", "in already exists"),
    ("run wordcount in in/out", "Not a directory"),
    ("run wordcount in read-only/out", "Permission denied"),
    ("run wordcount in unreadable out", "unreadable: Permission denied"),
    ("run wordcount closed out", "closed: Permission denied"),
    ("run wordcount taken out", "input.dir.recursive"),
    ("run wordcount pipe out", "pipe"),
    ("run wordcount /proc/cpuinfo out", "save its data to a file"),
    ("run wordcount in", "argument is missing"),
    ("run wordcont in out", "wordcount"),
    ("run missing.so in out", "missing.so"),
    ("run wordcount --files missing in out", "missing"),
    ("run wordcount --qiet in out", "did you mean --quiet?"),
    ("run wordcount in out -D", "NAME=VALUE"),
    ("run wordcount -D novalue in out", "name=value"),
    ("run wordcount -D mapreduce.job.reduces=many in out", "whole number"),
    ("run wordcount -D mapreduce.job.reduce=2 in out", "did you mean mapreduce.job.reduces?"),
    ("run wordcount -D weft.nonsense=1 in out", "unknown setting"),
    ("run wordcount -D io.sort.mb=600 -D mapreduce.map.memory.mb=1024 in out", "more than half"),
    ("run wordcount -D mapred.input.format.class=odd in out", "odd"),
    ("run wordcount -D weft.private.scratch=missing in out", "scratch"),
    ("run wordcount --detach in out", "--master"),
    ("run wordcount --conf missing in out", "missing"),
    ("run wordcount --conf in in out", "in, line 1"),
    ("run wordcount --master nonsense in out", "HOST:PORT"),
    ("run wordcount --master DEAD in out", "--secret-file"),
    ("run wordcount --master DEAD --secret-file in in out", "random characters"),
    ("run wordcount --master DEAD --secret-file secret in out", "DEAD (from --master)"),
    ("job list", "no master is named"),
    ("job status --master DEAD", "JOB"),
    ("job dance", "unknown action"),
    ("node list --master DEAD --secret-file secret", "Connection refused"),
    ("init .", "already exists"),
    ("init read-only/cluster", "Permission denied"),
    ("master --listen DEAD --status DEAD --secret-file secret", "--state"),
    ("master --listen DEAD --status DEAD --state state", "no secret"),
    ("worker --master DEAD --secret-file secret --scratch scratch --slots 0", "--slots"),
    ("token create a.b --secret-file secret", "name"),
    ("token create me --role emperor --secret-file secret", "role"),
    ("token create me --role monitor --uid 7 --master DEAD --secret-file secret", "--role user"),
    ("token create", "give the token's name"),
    ("token dance", "unknown action"),
    ("node dance", "unknown action"),
    ("node list one", "takes no name"),
    ("ui nonsense", "is not a job's id"),
    ("init one two", "unexpected argument 'two'"),
    ("worker --master DEAD --secret-file secret --scratch scratch --advertise x", "HOST:PORT"),
    ("run wordcount -D weft.master=DEAD in out", "use --master"),
    ("run wordcount -D mapred.input.dir.recursive=true looped out", "directory that contains it"),
    ("run wordcount --files in,secret#in in out", "would both be in"),
    ("run wordcount --files in#../up in out", "'../up' cannot be the name"),
    ("run groupby --key 1 --count --output-header in out", "needs --header"),
    ("run join --key 1 --broadcast both in in out", "left, right or none"),
    ("xyzzy", "`weft --help` lists them"),
    ("rnu", "did you mean run?"),
    ("help rnu", "did you mean run?"),
    ("help task", "unknown command"),
    ("wordcount in out", "weft run wordcount"),
]


@pytest.mark.parametrize(("command", "words"), BAD_INPUT, ids=[row[0] for row in BAD_INPUT])
def test_bad_input_gets_one_line_and_touches_nothing(
    private, tmp_path, dead_address, command, words
):
    (tmp_path / "in").write_text("some words\n")
    (tmp_path / "secret").write_text("s" * 64)
    (tmp_path / "taken/nested").mkdir(parents=True)
    (tmp_path / "unreadable").touch(0o000)
    (tmp_path / "read-only").mkdir(0o500)
    (tmp_path / "closed").mkdir(0o300)
    (tmp_path / "looped").mkdir()
    (tmp_path / "looped/again").symlink_to(".")
    os.mkfifo(tmp_path / "pipe")
    before = snapshot(tmp_path)

    args = command.replace("DEAD", dead_address).split()
    done = private.attempt(*args, cwd=tmp_path, preexec_fn=obey_file_modes)
    assert (done.returncode, done.stdout) == (1, "")
    assert re.fullmatch(r"weft: .*\n", done.stderr)
    assert words.replace("DEAD", dead_address) in done.stderr
    assert snapshot(tmp_path) == before


def test_an_unknown_job_id(cluster):
    for action in ("status", "wait", "kill", "counters"):
        assert "there is no job job_1" in cluster.fail("job", action, "job_1")


@pytest.mark.parametrize(
    ("setting", "variable", "flag"),
    [
        ("weft.master", "WEFT_MASTER", "--master"),
        ("weft.secret.file", "WEFT_SECRET_FILE", "--secret-file"),
    ],
)
def test_flag_beats_environment_beats_file(
    cluster, private, tmp_path, dead_address, setting, variable, flag
):
    conf = tmp_path / "weft.conf"
    (tmp_path / "secret").write_text((cluster.home / "secret").read_text())
    conf.write_text(f"weft.master = {cluster.address}\nweft.secret.file = secret\n")
    private.env["WEFT_CONF"] = str(conf)
    right, wrong = cluster.env[variable], dead_address

    def reaches_cluster(*flags):
        done = private.attempt("node", "list", *flags)
        assert done.returncode == 0 or wrong in done.stderr
        return done.returncode == 0

    assert reaches_cluster()
    private.env[variable] = wrong
    assert not reaches_cluster()
    assert reaches_cluster(flag, right)
    conf.write_text(conf.read_text() + f"{setting} = {wrong}\n")
    private.env[variable] = right
    assert reaches_cluster()
    assert not reaches_cluster(flag, wrong)


def test_job_settings_come_from_the_file_unless_given(private, tmp_path):
    conf = tmp_path / "weft.conf"
    conf.write_bytes(b"\xef\xbb\xbf# saved on Windows\r\na = file \r\n\r\nb=file\r\n")
    private.env["WEFT_CONF"] = str(tmp_path / "missing")
    orders = write_orders(tmp_path, "setting a", "setting b")
    private.run("run", OBEY, orders, tmp_path / "out", "--conf", conf, "-D", "b=flag")
    assert read_parts(tmp_path / "out") == [b"setting a\tfile\nsetting b\tflag\n"]


def test_a_run_says_only_what_it_skipped(private, tmp_path):
    (tmp_path / "in").mkdir()
    for name in ("kept", "_hidden", "_SUCCESS"):
        (tmp_path / "in" / name).write_text(name)
    done = private.run("run", "sort", "--quiet", "in", "new/out", cwd=tmp_path)
    assert done.stdout == "" and re.fullmatch(r"weft: skipping \S*/_hidden, .*\n", done.stderr)
    assert read_parts(tmp_path / "new/out") == [b"kept\n"]
    assert list(private.scratch.iterdir()) == []


def test_a_worker_is_reached_where_it_advertises(tmp_path):
    (tmp_path / "in").write_text("".join(f"{number:03}\n" for number in range(1000)))
    with Cluster(tmp_path / "cluster", workers=0) as cluster:
        fixed = free_address()
        named = fixed.replace("127.0.0.1", "localhost")
        cluster.start_worker("--slots", 1, "--listen", fixed, "--advertise", named)
        cluster.start_worker("--slots", 1, "--listen", "127.0.0.1:0", "--advertise", "localhost:0")
        cluster.await_workers(2)
        addresses = {worker["address"] for worker in cluster.json("node", "list")}
        assert (
            re.fullmatch(r"localhost:[1-9]\d+", (addresses - {named}).pop()) and named in addresses
        )
        cluster.run("run", "sort", "-Dmapred.max.split.size=100", "in", "out", cwd=tmp_path)
        assert b"".join(read_parts(tmp_path / "out")) == (tmp_path / "in").read_bytes()
