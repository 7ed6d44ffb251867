"""Named users on workers that switch user with the fewest capabilities."""

import json
import shutil
from pathlib import Path

import pytest
from callers import ask, call, tls_context, token
from fragile import Victim
from harness import ROOT, read_parts, wait_until
from protocol import request
from s3_fixtures import variables_for
from team import (
    ADA,
    AS_A_SERVICE,
    AS_A_SERVICE_THAT_SWITCHES,
    AS_IN_A_CONTAINER,
    BOB,
    OTHER,
    SERVICE,
    Team,
    give,
    needs_root,
    owners,
)

pytestmark = needs_root


@pytest.fixture(scope="module")
def team():
    with Team() as cluster:
        cluster.add_worker("container", AS_IN_A_CONTAINER, 0)
        cluster.add_worker("service", AS_A_SERVICE_THAT_SWITCHES, SERVICE)
        cluster.await_workers(2)
        yield cluster


def on_both_workers(team, name):
    """Shell that returns once a second task has come this far."""
    meeting = team.data / f"{name}-met"
    return f"echo >>{meeting}; until [ $(wc -l <{meeting}) -ge 2 ]; do sleep 0.01; done\n"


def test_a_user_s_job_has_that_uid_and_nothing_of_the_worker_s(team):
    facts = "grep -E '^([UG]id|Groups|Cap(Inh|Prm|Eff|Amb)|NoNewPrivs)' /proc/$PPID/status; env"
    script = on_both_workers(team, "facts") + facts + "; echo from the task >&2"
    arguments, output = team.script_job("facts", script, maps=2, reduces=2)
    job = team.json(*arguments, *team.ada)
    lines = [line.split() for line in b"".join(read_parts(output)).decode().splitlines()]
    for name in ("Uid:", "Gid:"):
        assert lines.count([name, *[str(ADA)] * 4]) == 2
    assert lines.count(["Groups:"]) == lines.count(["NoNewPrivs:", "1"]) == 2
    assert [int(line[1], 16) for line in lines if line[0].startswith("Cap")] == [0] * 8
    assert lines.count(["USER=ada"]) == 2 and "hunter2" not in str(lines)
    assert owners(output) == {(ADA, ADA)} and job["user"] == "ada"
    assert team.run("job", "logs", job["id"], *team.ada).stdout.count("from the task") == 2


@pytest.mark.parametrize("client", [ADA, OTHER])
def test_any_account_can_submit_with_a_user_s_token(team, client):
    credential = give(Path(shutil.copy(team.ada[1], team.home / f"of-{client}")), client, 0o600)
    user = "--secret-file", credential
    output, said = team.run_script(f"by-{client}", "id -u", user, umask=0o27, **team.as_uid(client))
    assert said.split() == [str(ADA)] and owners(output) == {(ADA, ADA)}
    assert output.stat().st_mode & 0o777 == 0o750 and not [*team.data.glob(".weft-*")]


def test_an_operator_s_job_runs_as_the_account_that_submitted_it(team):
    operator = "--secret-file", team.add_token("ops", "operator", OTHER)
    output, said = team.run_script("ops", "id -u", operator, **team.as_uid(OTHER))
    assert said.split() == [str(OTHER)] and owners(output) == {(OTHER, OTHER)}
    output, said = team.run_script("root", "id -u", (), umask=0o77)
    assert said.split() == ["0"] and output.stat().st_mode & 0o777 == 0o700


def test_a_user_s_job_on_s3_has_that_user_s_keys(team, store, bucket):
    bucket.put({"in": b"a b a\n"})
    env = {**team.env, **variables_for(store, f"http://{store.address}")}
    team.run("run", "wordcount", *team.ada, bucket / "in", bucket / "out", env=env)
    assert bucket.parts("out") == [b"a\t2\nb\t1\n"]


def test_a_user_s_c_job_makes_the_output_s_parents(team):
    (team.data / "text").write_text("b a b\n")
    output = team.data / "new/parent/counts"
    team.run("run", ROOT / "examples/wordcount.c", team.data / "text", output, *team.ada)
    assert sorted(b"".join(read_parts(output)).splitlines()) == [b"a\t1", b"b\t2"]
    assert owners(output) == owners(team.data / "new") == {(ADA, ADA)}


def test_a_user_cannot_write_or_read_where_the_uid_cannot(team):
    closed = team.home / "closed"
    closed.mkdir()
    said = team.fail("run", "wordcount", __file__, closed / "out", *team.ada)
    assert f"uid {ADA}" in said and "Permission denied" in said and not [*closed.iterdir()]
    private = team.data / "private-input"
    private.write_text("bob's words\n")
    command = "run", "wordcount", give(private, BOB, 0o600), team.data / "words"
    assert "Permission denied" in team.fail(*command, *team.ada)
    team.run(*command, *team.bob)


def test_a_task_reads_nothing_of_the_cluster_s_or_another_user_s(team):
    arrival, release = team.data / "arrival", team.data / "release"
    hold = f"echo $PPID >{arrival}; echo said >&2; until [ -e {release} ]; do sleep 0.01; done"
    arguments, output = team.script_job("held", f"echo private >notes; {hold}")
    job = team.run(*arguments, "--detach", *team.bob).stdout.strip()
    pid = int(wait_until(lambda: arrival.exists() and arrival.read_text(), "bob's task"))
    scratch = [path for path in team.home.glob(f"*/weft-jobs/{job}/**/*") if path.is_file()]
    assert {"notes", "map.sh", "spec"} <= {path.name for path in scratch}
    assert any(path.suffix == ".log" for path in scratch)
    targets = [
        *scratch,
        *team.data.glob(".weft-*"),
        *team.home.glob("*.token"),
        *team.home.glob("state/**/*"),
        team.home / "secret",
        *(
            f"/proc/{process}/{name}"
            for process in [pid, *(worker.pid for worker in team.workers)]
            for name in ("environ", "mem", "fd/0", "fd/2", "cwd")
        ),
    ]
    probe = "".join(f"(: <{target}) 2>/dev/null && echo {target}\n" for target in targets)
    readable = team.run_script("probe", f"{probe}kill -0 {pid} && echo kill; true", team.ada)[1]
    assert readable.split() == [str(team.ada[1])]  # her own, which shows that the probe works

    for action in ("status", "counters", "logs", "wait", "kill", "replay"):
        assert "not a job of ada" in team.fail("job", action, job, *team.ada), action
    for user, name in ((team.ada, "ada"), (team.bob, "bob")):
        assert {each["user"] for each in team.json("job", "list", *user)} == {name}
    team.run("job", "kill", job, *team.bob)
    assert Victim(pid).ended() and not output.exists()


def test_a_job_is_the_token_s_whatever_its_client_claims(team):
    ada, bob = (user[1].read_text().strip() for user in (team.ada, team.bob))
    reply = ask(team.address, "/rpc/1/NewJob", ada, request("NewJob"), tls_context())[1]
    job = reply[2 : 2 + reply[1]].decode()
    bait = team.home / ".weft-of-an-operator"
    bait.mkdir()
    values = {"job": job, "sha256": "0" * 64, "user": "bob", "staging": str(bait), "account": True}
    for method in ("Upload", "Submit"):
        assert call(team.address, method, bob, request(method, **values)) == 401
        assert call(team.address, method, ada, request(method, **values)) == 200
    team.fail("job", "wait", job)
    assert team.json("job", "status", job)["user"] == "ada" and bait.exists()


def test_an_operator_does_not_replay_a_user_s_code(team):
    arguments, _ = team.script_job("failing", "exit 3")
    job = json.loads(team.attempt(*arguments, "--json", *team.ada).stdout)["id"]
    assert "code of ada with your rights" in team.fail("job", "replay", job)


def test_links_in_a_job_s_directory_lead_the_worker_nowhere(team):
    victim = team.home / "victim"
    victim.mkdir()
    (victim / "file").write_text("untouched")
    script = f"""{on_both_workers(team, "links")}
        own=${{PWD%%/own/*}}/own
        ln -s {victim} $own/link; ln -s {victim}/file $own/map-9-0
        mkdir -p $own/closed/deep; chmod 0 $own/closed
        mv $own $own-moved || ln -s {victim} $own/../logs/x || touch $own/../x || echo confined"""
    arguments, output = team.script_job("links", script, maps=2)
    job = team.json(*arguments, *team.ada)["id"]
    assert b"".join(read_parts(output)).split() == [b"confined"] * 2
    wait_until(lambda: not [*team.home.glob(f"*/weft-jobs/{job}*")], "the job's files to go")
    assert (victim / "file").read_text() == "untouched"


def test_a_worker_serves_no_file_that_the_job_could_not_read(team):
    arrival, release = team.data / "started", team.data / "served"
    script = f"echo $PWD >{arrival}; until [ -e {release} ]; do sleep 0.01; done; echo key"
    arguments, _ = team.script_job("serving", script, reduces=1)
    job = team.run(*arguments, "--detach", *team.ada).stdout.strip()
    where = wait_until(lambda: arrival.exists() and arrival.read_text(), "the task")
    own = Path(where.partition("/own/")[0], "own")
    worker_uid = own.parent.stat().st_uid
    (own / "map-0-1").write_text("not map output")
    give(own / "map-0-1", worker_uid, 0o600)
    (own / "map-0-2").symlink_to(own / "map-0-3")
    (own / "map-0-3").write_text("not map output")

    def fetch(number):
        body = request("Fetch", job=job, maps=True, number=number)
        answers = (
            ask(node["address"], "/rpc/1/Fetch", token(team, "job", job), body, tls_context())
            for node in team.json("node", "list")
        )
        return {int.from_bytes(reply[:4], "little") for code, reply in answers if code == 200}

    def listed():
        body = request("ListOutputs", job=job, count=2)
        return any(
            b"not map output"
            in ask(node["address"], "/rpc/1/ListOutputs", token(team, "job", job), body, tls)[1]
            for node in team.json("node", "list")
        )

    tls, output_list = tls_context(), own / "outputs-1"
    output_list.symlink_to(own / "map-0-3")
    assert not listed()
    output_list.unlink()
    output_list.write_text("not map output")
    assert listed()
    give(output_list, worker_uid, 0o600)
    assert not listed()

    denied, corrupt, not_found = 4, 6, 3
    assert fetch(1) - {not_found} == {denied}
    assert corrupt in fetch(3) and corrupt not in fetch(2)  # it was opened, but not by its link
    release.touch()
    team.run("job", "wait", job)


def test_a_worker_that_could_not_keep_its_credential_runs_no_user_s_job():
    with Team() as team:
        arguments, output = team.script_job("job", "id -u")
        queued = team.run(*arguments, "--detach", *team.ada).stdout.strip()
        team.add_worker("plain", AS_A_SERVICE, SERVICE)
        team.await_workers(1)
        assert "switch user" in team.run("job", "status", queued, *team.ada).stdout
        assert "no worker can switch user" in team.fail(*arguments, *team.ada)

        team.add_worker("careless", AS_IN_A_CONTAINER, 0, token_mode=0o644)
        said = team.fail("job", "wait", queued, *team.ada)
        assert "could read the worker's credential" in said
        assert not output.exists() and not [*team.data.glob(".weft-*")]


def test_a_restarted_worker_clears_away_a_user_s_processes_and_files():
    with Team() as team:
        team.add_worker("worker", AS_IN_A_CONTAINER, 0)
        arrival = team.data / "arrival"
        arguments, _ = team.script_job("job", f"echo $$ $PPID >{arrival}; exec sleep 60")
        job = team.run(*arguments, "--detach", *team.ada).stdout.strip()
        pids = wait_until(lambda: arrival.exists() and arrival.read_text(), "the task").split()
        child, container = (Victim(int(pid)) for pid in pids)
        Victim(team.workers[0].pid).freeze()
        container.kill()
        team.workers[0].kill()
        team.workers[0].wait()
        assert not child.ended() and [*team.home.glob(f"worker/weft-jobs/{job}/own/*")]
        team.master.kill()  # or the job would come back
        team.add_worker("worker", AS_IN_A_CONTAINER, 0)
        wait_until(lambda: child.ended() and not [*team.home.glob("worker/*/*")], "a clean start")
