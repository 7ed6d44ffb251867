"""Output on S3 is whole once it has _SUCCESS, or else goes; no upload stays open."""

import signal
import threading

import pytest
from fragile import COMMIT_POINTS, FragileCluster
from harness import wait_until
from jobs import processes_of
from s3_fixtures import aim, lines_of, word_counts
from s3_proxy import Proxy, at_random, fail_after_200, lose_reply, once, refuse
from s3_store import Bucket

TEXT = b"".join(b"w%d w%d\n" % (n % 7, n) for n in range(200))
THREE = "-Dmapreduce.job.reduces=3"
JOBS = {
    "wordcount": (["run", "wordcount", THREE], word_counts([TEXT])),
    "sort": (["run", "sort", THREE], lines_of([TEXT])),
    "streaming": (
        ["streaming", THREE, "-mapper", "cat", "-reducer", "cat"],
        [line + b"\t" for line in lines_of([TEXT])],
    ),
}
POINTS = [*COMMIT_POINTS, "after-completing-upload", "before-success-marker"]


@pytest.fixture
def bucket(store):
    made = Bucket(store)
    made.put({"in": TEXT})
    return made


@pytest.fixture(scope="module")
def shared(tmp_path_factory, store):
    with FragileCluster(tmp_path_factory.mktemp("fragile")) as running, Proxy(store) as proxy:
        running.proxy = proxy
        yield aim(running, store, proxy.url)


@pytest.fixture
def cluster(shared):
    shared.proxy.rule = lambda _: None
    for host in shared.hosts:
        host.start()
    shared.await_workers(3)
    return shared


def command(job, bucket):
    paths = [bucket / "in", bucket / "out"]
    return JOBS[job][0] + (
        ["-input", paths[0], "-output", paths[1]] if job == "streaming" else paths
    )


def ends(process):
    _, said = process.communicate(timeout=120)
    return process.returncode, said


@pytest.mark.parametrize("number, point", list(enumerate(POINTS)))
def test_a_successor_finishes_the_commit(cluster, bucket, number, point):
    job = list(JOBS)[number % 3]
    cluster.proxy.rule = at_random(0.1, seed=number)
    cluster.arm(point, "stop")
    client = cluster.start(*command(job, bucket))
    app_master = cluster.await_stop(point)
    visible = bucket.keys("out/")
    if POINTS.index(point) <= POINTS.index("before-publish"):
        assert visible == [] and len(set(bucket.open_uploads())) == 3
    assert ("out/_SUCCESS" in visible) == (point in ("after-publish", "before-unregister"))
    if number % 2:
        cluster.host_of(app_master.pid).kill()
    app_master.kill()
    status, said = ends(client)
    assert status == 0, said
    assert lines_of(bucket.parts("out")) == JOBS[job][1]


def test_a_half_published_output_is_no_input(cluster, bucket):
    cluster.arm("after-completing-upload", "stop")
    client = cluster.start(*command("sort", bucket))
    app_master = cluster.await_stop("after-completing-upload")
    for path in ("out", "out/part-*", "o*/*"):
        assert "is not whole" in cluster.fail("run", "sort", bucket / path, bucket / "next")
    for read in (["-cat", bucket / "out/part-*"], ["-getmerge", bucket / "out/part-*", "-"]):
        assert "is not whole" in cluster.fail("fs", *read)
    assert "part-" in cluster.run("fs", "-ls", bucket / "out/part-*").stdout
    app_master.thaw()
    assert ends(client)[0] == 0
    cluster.proxy.requests.clear()
    cluster.run("fs", "-cat", bucket / "o*/*")
    assert not [each for each in cluster.proxy.requests if ".weft-claim" in each.path]


def makes_success_marker(request):
    return request.kind in ("put", "complete") and request.path.endswith("/_SUCCESS")


def test_a_success_marker_that_is_held_up_past_the_jobs_end_never_lands(cluster, bucket):
    held, released, landed = threading.Event(), threading.Event(), threading.Event()

    def hold(handler):
        held.set()
        released.wait(60)
        handler.forward()
        landed.set()

    cluster.proxy.rule = once(hold, makes_success_marker)
    client = cluster.start(*command("sort", bucket))
    assert held.wait(60)
    cluster.containers("appmaster")[0].kill()
    assert ends(client)[0] == 0 and lines_of(bucket.parts("out")) == JOBS["sort"][1]
    cluster.run("fs", "-rm", "-r", bucket / "out")
    released.set()
    assert landed.wait(60) and bucket.keys() == ["in"]


def test_a_success_marker_is_uploaded_again_if_someone_aborts_it(s3, proxy, bucket):
    def abort_first(handler):
        bucket.call("DELETE", "out/_SUCCESS", query=[("uploadId", *handler.seen.query["uploadId"])])
        handler.answer(*handler.forward())

    proxy.rule = once(abort_first, makes_success_marker)
    assert s3.json(*command("sort", bucket))["app_masters"] == 1
    assert lines_of(bucket.parts("out")) == JOBS["sort"][1]
    assert len(proxy.of_kind("begin", "_SUCCESS")) == 2


@pytest.mark.parametrize("fault", [fail_after_200, lose_reply])
def test_a_completion_that_is_in_doubt(s3, proxy, bucket, fault):
    proxy.rule = once(fault, lambda request: request.kind == "complete")
    assert s3.json(*command("sort", bucket))["app_masters"] == 1
    assert lines_of(bucket.parts("out")) == JOBS["sort"][1] and proxy.faults == 1


def test_a_commit_that_cannot_go_on_is_taken_back(s3, proxy, bucket):
    def rule(request):
        if request.kind == "complete" and request.path.endswith("2"):
            return refuse(403, "AccessDenied")

    proxy.rule = rule
    assert "AccessDenied" in s3.fail(*command("sort", bucket))
    assert bucket.keys() == ["in"] and bucket.open_uploads() == []


def test_an_output_that_lost_a_file_gets_no_success_marker(s3, proxy, bucket):
    def removed_at_once(handler):
        reply = handler.forward()
        bucket.call("DELETE", handler.seen.path.split("/", 2)[2])
        bucket.call("DELETE", "out/.weft-claim")
        handler.answer(*reply)

    proxy.rule = once(removed_at_once, lambda request: request.kind == "complete")
    assert "was removed or replaced" in s3.fail(*command("sort", bucket))
    assert bucket.keys() == ["in"] and bucket.open_uploads() == []


def held_reducers(client, bucket, gate, *options):
    """A streaming job whose reducers have begun their uploads, and wait for `gate`."""
    reducer = f"sh -c 'touch {gate}.$PPID; until [ -e {gate} ]; do sleep .02; done; cat'"
    paths = ["-input", bucket / "in", "-output", bucket / "out"]
    return client.start("streaming", *options, "-mapper", "cat", "-reducer", reducer, *paths)


def test_a_successor_keeps_a_finished_tasks_upload_and_aborts_a_killed_ones(
    cluster, bucket, tmp_path
):
    def journalled():
        """More than the plan."""
        return sum(len(bucket.get(key)) for key in bucket.keys(".weft") if "journal" in key) > 100

    def begun(part):
        return len(cluster.proxy.of_kind("begin", f"{bucket.name}/out/part-0000{part}"))

    gate = tmp_path / "gate"
    maps = f"sh -c 'cat; until [ $mapreduce_task_partition = 0 -o -e {gate} ]; do sleep .02; done'"
    job = ["-Dmapreduce.map.speculative=false", "-numReduceTasks", 0, "-mapper", maps]
    client = cluster.start("streaming", *job, "-input", bucket / "in", "-output", bucket / "out")
    wait_until(lambda: begun(1) and journalled(), "one map to be done, and one to have begun")
    cluster.containers("appmaster")[0].kill()
    wait_until(lambda: begun(1) == 2, "another attempt's upload")
    gate.touch()
    assert ends(client)[0] == 0 and begun(0) == 1
    assert lines_of(bucket.parts("out")) == JOBS["streaming"][1]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_private_cluster_leaves_nothing(s3, bucket, tmp_path, number):
    client = held_reducers(s3, bucket, tmp_path / "gate")
    wait_until(bucket.open_uploads, "an upload")
    client.send_signal(number)
    assert ends(client)[0] == -number
    wait_until(lambda: not processes_of(s3), "the private cluster to end")
    assert bucket.keys() == ["in"] and bucket.open_uploads() == []


@pytest.mark.parametrize("point", ["after-completing-upload", "before-success-marker"])
def test_a_private_cluster_killed_in_its_commit_leaves_all_or_nothing(
    s3, proxy, bucket, tmp_path, point
):
    def hold_verdict(request):
        """The AppMaster runs on for a moment as its cluster is taken down."""
        if request.headers["x-amz-meta-weft-writer"] == "published":
            return refuse(503, "SlowDown")

    if point == "after-completing-upload":
        proxy.rule = hold_verdict
    (tmp_path / f"{point}.stop").touch()
    s3.env["WEFT_FAULTS"] = str(tmp_path)
    client = s3.start(*command("sort", bucket))
    wait_until(lambda: list(tmp_path.glob(f"{point}.reached.*")), point)
    client.kill()
    ends(client)
    wait_until(lambda: not processes_of(s3), "the private cluster to end")
    if point == "before-success-marker":
        assert lines_of(bucket.parts("out")) == JOBS["sort"][1]
    else:
        assert bucket.keys() == ["in"] and bucket.open_uploads() == []


@pytest.mark.parametrize("point", ["before-publish", "after-completing-upload"])
def test_of_two_jobs_for_one_output_one_wins(cluster, bucket, point):
    cluster.arm("before-gather", "stop")
    second = cluster.start(*command("wordcount", bucket))
    waiting = cluster.await_stop("before-gather")
    cluster.arm(point, "stop")
    first = cluster.start(*command("sort", bucket))
    held = cluster.await_stop(point)
    waiting.thaw()
    outcomes = {"wordcount": ends(second)}
    held.thaw()
    outcomes["sort"] = ends(first)
    winner, loser = ("wordcount", "sort") if point == "before-publish" else ("sort", "wordcount")
    assert outcomes[winner][0] == 0, outcomes
    assert outcomes[loser][0] == 1 and "made by someone else" in outcomes[loser][1]
    assert lines_of(bucket.parts("out")) == JOBS[winner][1]


def test_a_killed_job_spares_its_rivals_uploads(cluster, bucket, tmp_path):
    cluster.arm("before-gather", "stop")
    rival = cluster.start(*command("sort", bucket))
    waiting = cluster.await_stop("before-gather")
    client = held_reducers(cluster, bucket, tmp_path / "gate")
    wait_until(lambda: len(bucket.open_uploads()) == 4, "its upload")
    client.send_signal(signal.SIGINT)
    ends(client)
    waiting.thaw()
    assert ends(rival)[0] == 0
    assert lines_of(bucket.parts("out")) == JOBS["sort"][1]
