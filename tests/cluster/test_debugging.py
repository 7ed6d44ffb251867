"""The report of a failure, and the commands that it offers."""

import json
import re
import shlex
import stat

import pytest
from harness import BUILD, define

PICKY = BUILD / "tests/jobs/picky.so"
SPLITS = {"mapreduce.input.fileinputformat.split.maxsize": 10_000, "mapreduce.job.reduces": 3}


@pytest.fixture
def lines(tmp_path):
    path = tmp_path / "lines"
    path.write_text("".join(f"line {n:04}\n" for n in range(3000)))
    return path


def fail(weft, lines, setting, *args):
    settings = define({**SPLITS, setting: "line 1900"})
    return weft.fail("run", PICKY, *settings, *args, lines, lines.parent / "out")


def offered(report, action):
    return shlex.split(re.search(rf"weft (job {action} .*)", report)[1])


def test_report_says_what_and_where_once(weft, lines):
    report = fail(weft, lines, "picky.map")
    assert report.count("will not map this") == 1
    assert f"{lines}, byte 19000" in report
    assert f"input:   {lines}, bytes 10000-20000" in report
    assert re.search(r"attempt_\d+_\d+_m_000001_0, the first of 4", report)
    assert re.search(r"worker:  \S", report)
    assert re.findall(r"map saw line (\d+)", report) == [str(n) for n in range(1881, 1901)]
    assert sorted(path.name for path in lines.parent.glob("*out*")) == []


def test_logs_are_whole(weft, lines):
    log = weft.run(*offered(fail(weft, lines, "picky.map"), "logs")).stdout
    assert log == "".join(f"map saw line {n}\n" for n in range(1001, 1901))


def test_a_crash_keeps_the_tail(weft, lines):
    report = fail(weft, lines, "picky.crash")
    assert "killed by signal 9" in report
    assert weft.run(*offered(report, "logs")).stdout.endswith("map saw line 1900\n")


def test_logs_of_a_job_that_succeeded(cluster, lines, tmp_path):
    job = cluster.json("run", PICKY, *define(SPLITS), lines, tmp_path / "out")["id"]
    logs = cluster.run("job", "logs", job).stdout
    assert logs.count("==> attempt_") >= 6
    assert len(set(re.findall(r"reduce saw .*", logs))) == 3000


def test_replay_of_a_map_reads_only_its_split(weft, lines):
    said = weft.fail(*offered(fail(weft, lines, "picky.map"), "replay"))
    assert re.findall(r"saw line (\d+)", said) == [str(n) for n in range(1001, 1901)]
    assert "will not map this" in said
    assert list(weft.scratch.iterdir()) == []


def test_replay_of_a_reducer_has_the_same_input(weft, lines):
    report = fail(weft, lines, "picky.reduce")
    first = weft.run(*offered(report, "logs")).stdout
    assert first.count("\n") > 500
    assert first in weft.fail(*offered(report, "replay")[:3])


def test_replay_uses_the_kept_files_unless_given_others(weft, lines, tmp_path):
    allowed = tmp_path / "allowed"
    allowed.write_text("")
    replay = offered(fail(weft, lines, "picky.map", "--files", allowed), "replay")
    allowed.write_text("yes")
    assert "will not map this" in weft.fail(*replay)
    assert "succeeded this time" in weft.run(*replay, "--files", allowed).stderr


def test_replay_refuses_changed_input(private, lines):
    replay = offered(fail(private, lines, "picky.map"), "replay")
    lines.write_text("other\n")
    assert "has changed" in private.fail(*replay)


def test_private_records_are_few_and_private(private, lines):
    reports = [fail(private, lines, "picky.map") for _ in range(11)]
    root = private.home / "state-home/weft/failures"
    assert len(list(root.iterdir())) == 10
    assert all(stat.S_IMODE(path.stat().st_mode) & 0o077 == 0 for path in [root, *root.rglob("*")])
    assert "not among the last 10 failures" in private.fail(*offered(reports[0], "replay"))
    assert private.json("job", "status", offered(reports[1], "logs")[2])["state"] == "FAILED"


def test_the_last_status_is_in_the_report(private, lines):
    mapper = """awk '{ print "reporter:status:at " NR > "/dev/stderr" } END { exit 1 }'"""
    args = ["-Dmapreduce.job.maps=1", "-input", lines, "-output", lines.parent / "out"]
    report = private.fail("streaming", *args, "-mapper", mapper)
    assert "status: at 3000\n" in report and "status: at 2999\n" not in report


def test_json_is_never_ignored(cluster, lines, tmp_path):
    report = fail(cluster, lines, "picky.map")
    logs = offered(report, "logs")
    assert cluster.json(*logs) == {logs[3]: cluster.run(*logs).stdout}
    replayed = cluster.attempt(*offered(report, "replay"), "--json")
    assert json.loads(replayed.stdout)["state"] == "FAILED"
    job = cluster.json("run", "wordcount", "--detach", lines, tmp_path / "out")["id"]
    cluster.run("job", "wait", job)


def test_offered_commands_name_the_master_that_the_job_was_given(cluster, private, lines):
    flags = "--master", cluster.address, "--secret-file", cluster.home / "secret"
    report = fail(private, lines, "picky.map", *flags)
    assert private.run(*offered(report, "logs")).stdout.endswith("map saw line 1900\n")


def test_only_a_task_of_a_failed_job_is_replayed(cluster, lines, tmp_path):
    *replay, job, attempt = offered(fail(cluster, lines, "picky.map"), "replay")
    assert "is not an attempt of" in cluster.fail(*replay, job, "nonsense")
    assert "no such task" in cluster.fail(*replay, job, attempt.replace("_000001_", "_000003_"))
    done = cluster.json("run", PICKY, lines, tmp_path / "out")["id"]
    assert "nothing to replay" in cluster.fail(*replay, done)


def test_a_replay_on_s3_uses_the_credentials_of_its_own_command(s3, bucket, tmp_path):
    bucket.put({"in": b"line 1900\n"})
    variables = {"access": "AWS_ACCESS_KEY_ID", "secret": "AWS_SECRET_ACCESS_KEY"}
    lines = [f"fs.s3a.{key}.key={s3.env.pop(name)}\n" for key, name in variables.items()]
    (tmp_path / "keys").write_text("".join(lines))
    keys = "--conf", tmp_path / "keys"
    report = s3.fail("run", PICKY, *keys, "-Dpicky.map=line 1900", bucket / "in", bucket / "out")
    assert "no credentials" in s3.fail(*offered(report, "replay"))
    assert "will not map this" in s3.fail(*offered(report, "replay"), *keys)
