"""What people see: progress, tables, and logs as they grow."""

import json
import re

import pytest
from fragile import FragileCluster
from harness import Cluster, wait_until
from jobs import Gate
from status_client import monitor_of
from terminal import Terminal
from unruly import RAW, SHOWN, attempt_of, unruly_job

COLOR = r"\x1b\[\d+m"
BAR = r"\r([^\r\n]*)\x1b\[J\r"
CONTROLS = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]"


def bars(terminal):
    return re.findall(BAR, re.sub(COLOR, "", terminal.seen))


def without_bars(terminal):
    return re.sub(BAR, "", terminal.seen).replace("\r\x1b[J", "")


def test_the_bar_tells_phase_pace_and_time_left_and_fits(cluster, gate, tmp_path):
    with Gate(tmp_path) as last:
        job = unruly_job(tmp_path, "pass", "pass", gate.order, last.order)
        with Terminal(cluster, *job) as terminal:
            wait_until(lambda: any("2/4 tasks" in bar for bar in bars(terminal)), "a bar")
            gate.open()
            full = r"map +\d+% \[=+> *\] 3/4 tasks  [\d.]+ k?B/s  \d+ (s|min) left"
            wait_until(lambda: re.fullmatch(full, bars(terminal)[-1]), "its figures")
            assert re.search(COLOR, terminal.seen) and max(map(len, bars(terminal))) < 100
            terminal.resize(30)
            wait_until(lambda: "[" not in bars(terminal)[-1], "a narrow bar")
            assert bars(terminal)[-1].startswith("map") and len(bars(terminal)[-1]) < 30
            last.open()
            assert terminal.finish() == 0
            assert "\r\x1b[JCounters: " in terminal.seen
            assert f"name {SHOWN}=4" in terminal.seen
            assert not re.search(CONTROLS, without_bars(terminal))


def test_other_ways_to_show_progress(cluster, gate, tmp_path):
    job = cluster.json(*unruly_job(tmp_path, "pass", gate.order), "--detach")["id"]
    wait = cluster, "job", "wait", job
    with (
        Terminal(*wait, NO_COLOR="1") as colorless,
        Terminal(*wait, TERM="dumb") as dumb,
        Terminal(*wait, "--quiet") as quiet,
        (tmp_path / "said").open("w") as file,
        cluster.start(*wait[1:], stderr=file, env={**cluster.env, "TERM": "xterm"}) as redirected,
    ):
        line = r"(?m)^ map \d+% reduce \d+%$"
        wait_until(lambda: bars(colorless) and re.search(line, dumb.seen), "progress")
        wait_until(lambda: re.search(line, (tmp_path / "said").read_text()), "a line")
        gate.open()
        assert [colorless.finish(), dumb.finish(), quiet.finish(), redirected.wait()] == [0] * 4
        assert not re.search(COLOR, colorless.seen)
        assert not re.search(CONTROLS, dumb.seen + (tmp_path / "said").read_bytes().decode())
        assert quiet.seen == ""


def test_waiting_for_a_job_that_is_over_draws_nothing(cluster, tmp_path):
    job = cluster.json(*unruly_job(tmp_path, "pass"))["id"]
    with Terminal(cluster, "job", "wait", job) as terminal:
        assert terminal.finish() == 0
        assert "succeeded" in terminal.seen and not re.search(CONTROLS, terminal.seen)


@pytest.mark.parametrize("action", ["list", "status", "wait", "logs", "logs -f", "status --json"])
def test_a_jobs_text_cannot_drive_the_terminal(cluster, failed, action):
    with Terminal(cluster, "job", *action.split(), *[failed][: action != "list"]) as terminal:
        assert terminal.finish() == (action == "wait")
        assert (json.dumps(SHOWN) if "json" in action else SHOWN) in terminal.seen
        assert not re.search(CONTROLS, terminal.seen)


def test_daemons_log_a_line_an_event_with_ids(cluster, failed):
    lines = (cluster.home / "master.log").read_text().split("\n")[:-1]
    assert all(re.match(r"[\d-]+T[\d:.]+Z (INFO|WARN|ERROR) master: ", line) for line in lines)
    assert not re.search(CONTROLS, "".join(lines))
    for number in 0, 1:
        event = rf"{failed}: {attempt_of(failed, 0, number)} is FAILED on \S+: .*status 3"
        assert sum(bool(re.search(event, line)) for line in lines) == 1


def test_tables_line_up(cluster, failed):
    for command, last in ("job", "NAME"), ("node", "APPMASTERS"):
        heading, *rows = cluster.run(command, "list").stdout.splitlines()
        assert len(rows) == len(cluster.json(command, "list")) and last in heading
        for column in re.finditer(r"  \S", heading):
            assert all(re.match(r"  \S", row[column.start() :]) for row in rows)


def joined(lines):
    """Each attempt's log, from what --follow --json prints."""
    logs = {}
    for piece in map(json.loads, lines):
        logs[piece["attempt"]] = logs.get(piece["attempt"], "") + piece["text"]
    return logs


def test_follow_prints_logs_while_they_grow(cluster, gate, tmp_path):
    job = cluster.json(*unruly_job(tmp_path, "pass", gate.order), "--detach")["id"]
    held = attempt_of(job, 1)
    follow = "job", "logs", "--follow", job
    with (
        Terminal(cluster, *follow) as everything,
        (tmp_path / "one").open("w") as file,
        cluster.start(*follow, held, stdout=file) as one,
        cluster.start(*follow, "--json") as lines,
    ):
        wait_until(lambda: f"==> {held} <==\nlog {SHOWN}\n" in everything.seen, "its first line")
        wait_until(lambda: RAW in (tmp_path / "one").read_bytes(), "the same bytes in a file")
        assert "through the gate" not in everything.seen
        gate.open()
        assert [everything.finish(), one.wait()] == [0, 0]
        assert everything.seen.count("through the gate\n") == 1
        assert everything.seen.count(f"log {SHOWN}\n") == 2
        followed = joined(lines.stdout)
    assert followed == cluster.json("job", "logs", job)
    whole = cluster.run("job", "logs", job, held).stdout
    assert (tmp_path / "one").read_text(errors="replace") == whole
    assert "without an attempt" in cluster.fail(*follow, attempt_of(job, 7))
    assert "--follow is for" in cluster.fail("job", "status", "--follow", job)


def test_follow_outlasts_a_restart_of_the_master(gate, tmp_path):
    with Cluster(tmp_path / "cluster", workers=1) as cluster:
        job = cluster.json(*unruly_job(tmp_path, gate.order), "--detach")["id"]
        with Terminal(cluster, "job", "logs", "-f", job) as terminal:
            wait_until(lambda: "log " in terminal.seen, "the first line")
            cluster.restart_master(1)
            gate.open()
            assert terminal.finish() == 0
            assert terminal.seen.count("log ") == terminal.seen.count("through the gate") == 1


def test_follow_finds_a_log_whose_attempt_is_not_in_the_timeline(gate, tmp_path):
    with FragileCluster(tmp_path / "cluster", workers=1) as cluster:
        job = cluster.json(*unruly_job(tmp_path, gate.order), "--detach")["id"]
        lost, follow = attempt_of(job, 0), ("job", "logs", "--follow", job)
        wait_until(lambda: lost in cluster.json("job", "logs", job), "its log")
        cluster.kill_master()  # only these two know that it runs
        cluster.containers("appmaster")[0].kill()
        cluster.start_master()
        cluster.await_workers(1)
        with Terminal(cluster, *follow, lost) as terminal:
            wait_until(lambda: "log " in terminal.seen, "the log, while the job runs")
            gate.open()
            assert terminal.finish() == 0
        assert lost not in [each["id"] for each in monitor_of(cluster).attempts(job)]
        followed = joined(cluster.run(*follow, "--json").stdout.splitlines())
        assert len(followed) == 2 and followed == cluster.json("job", "logs", job)
