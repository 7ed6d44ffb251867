"""The faults of the chaos test.

Each is a generator of the conditions it waits for, so that several can overlap. The end of the job
counts as every condition. A fault that lasts until then falls only on the run's one weak host, so
the job can always finish, and must.
"""

import os
import signal
import time
from contextlib import suppress

from fragile import COMMIT_POINTS

FAULTS = {}
LONGER_THAN_A_TIMEOUT = 11


def fault(*, weight=1, needs=None):
    """`needs` is disk or network, which take root."""

    def register(function):
        function.weight, function.needs = weight, needs
        function.title = function.__name__.replace("_", "-")
        FAULTS[function.title] = function
        return function

    return register


def after(seconds):
    deadline = time.monotonic() + seconds
    return lambda: time.monotonic() >= deadline


def the_end():
    return False


def a_moment(rng):
    return after(rng.uniform(0, 0.6))


def victim_and_span(run, rng):
    """Any host for a moment, or the weak one for the rest of the job."""
    if rng.random() < 0.6:
        return rng.choice(run.cluster.hosts), a_moment(rng)
    return run.weak_host, the_end


def pick(find, rng):
    """Waits until find() returns some, and returns one; nothing if the job ends first."""
    yield find
    found = find()
    return [rng.choice(found)] if found else []


def frozen(run, what, victims, span):
    for victim in victims:
        victim.freeze()
        run.note(f"froze {what} {victim.pid}")
    yield span
    for victim in victims:
        victim.thaw()
        run.note(f"thawed {victim.pid}")


def kill_container(run, rng, kind):
    for victim in (yield from pick(lambda: run.cluster.containers(kind), rng)):
        victim.kill()
        run.note(f"killed {kind} {victim.pid}")


def freeze_container(run, rng, kind):
    victims = yield from pick(lambda: run.cluster.containers(kind), rng)
    yield from frozen(run, kind, victims, rng.choice([a_moment(rng), the_end]))


def dead(run, host, span):
    host.kill()
    run.note(f"killed {host.name}")
    yield span
    host.start()
    run.note(f"started {host.name}")


def zombie(run, rng, app_master):
    """It is frozen with its worker, and wakes alone while its successor is at work, or is held just
    before gathering. A successor that gathers has found no commit record, so nobody may publish."""
    cluster = run.cluster
    if not (host := cluster.host_of(app_master.pid)):
        return
    worker, earlier = host.worker, [each.pid for each in cluster.containers("appmaster")]
    app_master.freeze()
    worker.freeze()
    cluster.arm("before-gather", "stop")
    run.note(f"froze {host.name} and AppMaster {app_master.pid}")

    def successors():
        return [each for each in cluster.containers("appmaster") if each.pid not in earlier]

    def held():
        return [each for each in successors() if cluster.stop_of(each) == "before-gather"]

    awaited = rng.choice([successors, held, held])
    too_long = after(2 * LONGER_THAN_A_TIMEOUT)  # other faults may leave no host for one
    yield lambda: awaited() or too_long()
    app_master.thaw()
    run.note(f"thawed {app_master.pid}")
    yield a_moment(rng)
    assert not (run.job.output.exists() and held()), "a replaced AppMaster has published"
    cluster.disarm("before-gather")
    worker.thaw()
    yield after(0.1)  # for one that has just taken the point to stop
    for successor in held():
        successor.thaw()


@fault(weight=2)
def kill_task(run, rng):
    yield from kill_container(run, rng, "task")


@fault(weight=2)
def kill_app_master(run, rng):
    yield from kill_container(run, rng, "appmaster")


@fault(weight=2)
def kill_worker(run, rng):
    yield from dead(run, *victim_and_span(run, rng))


@fault()
def kill_worker_and_containers(run, rng):
    """So that none is left to end the others' children."""
    host, span = victim_and_span(run, rng)
    host.worker.freeze()
    for container in host.containers():
        container.kill()
    yield from dead(run, host, span)


@fault(weight=3)
def kill_master(run, rng):
    run.cluster.kill_master()
    run.note("killed the master")
    yield a_moment(rng)
    run.cluster.start_master()
    run.note("started the master")


@fault()
def kill_job(run, _):
    run.may_be_killed = True
    killer = run.cluster.start("job", "kill", run.job.id)
    run.note("asked to kill the job")
    yield lambda: killer.poll() is not None
    killer.communicate(timeout=60)
    run.must_be_killed |= killer.returncode == 0


@fault()
def freeze_task(run, rng):
    yield from freeze_container(run, rng, "task")


@fault()
def freeze_app_master(run, rng):
    yield from freeze_container(run, rng, "appmaster")


@fault()
def freeze_worker(run, rng):
    host, span = victim_and_span(run, rng)
    victims = [host.worker, *rng.choice([[], host.containers()])]
    yield from frozen(run, host.name, victims, span)


@fault()
def freeze_master(run, rng):
    master = run.cluster.master
    master.send_signal(signal.SIGSTOP)
    run.note("froze the master")
    yield rng.choice([a_moment(rng), a_moment(rng), after(LONGER_THAN_A_TIMEOUT)])
    master.send_signal(signal.SIGCONT)
    run.note("thawed the master")


@fault()
def zombie_app_master(run, rng):
    for app_master in (yield from pick(lambda: run.cluster.containers("appmaster"), rng)):
        yield from zombie(run, rng, app_master)


@fault(weight=6)
def at_commit_point(run, rng):
    """The AppMaster stops there, something strikes, and it goes on if it can."""
    point, strike = (
        rng.choice(COMMIT_POINTS),
        rng.choice(["self", "self", "worker", "zombie", "master", "job"]),
    )
    run.cluster.arm(point, "stop")
    yield lambda: run.cluster.stopped_at(point)
    app_master = run.cluster.stopped_at(point)
    if not app_master:
        return
    run.note(f"AppMaster {app_master.pid} stopped at {point}")
    if strike == "self":
        app_master.kill()
        run.note("killed it")
    elif strike == "zombie":
        yield from zombie(run, rng, app_master)
    elif strike == "worker" and (host := run.cluster.host_of(app_master.pid)):
        yield from dead(run, host, a_moment(rng))
    elif strike in ("master", "job"):
        run.begin(kill_master if strike == "master" else kill_job, rng)
        yield a_moment(rng)
    app_master.thaw()


@fault(weight=3)
def flip_byte(run, rng):
    def outputs():
        return [path for host in run.cluster.hosts for path in host.map_outputs()]

    for path in (yield from pick(outputs, rng)):
        with suppress(FileNotFoundError), path.open("r+b", buffering=0) as file:
            if size := file.seek(0, os.SEEK_END):
                at = rng.randrange(size)
                byte = os.pread(file.fileno(), 1, at)[0] ^ 1 << rng.randrange(8)
                os.pwrite(file.fileno(), bytes([byte]), at)
                run.note(f"flipped a bit in byte {at} of {path}")


@fault(weight=2, needs="disk")
def full_disk(run, rng):
    run.disk.fill(leaving=rng.choice([0, 4096, 32768]))
    run.note(f"filled the disk of {run.weak_host.name}")
    yield rng.choice([a_moment(rng), the_end])
    run.disk.empty()
    run.note("emptied it")


def partitioned(run, host, peers, span):
    for peer in peers:
        run.cluster.network.cut(host.name, peer)
    run.note(f"cut {host.name} off from {', '.join(peers)}")
    yield span
    for peer in peers:
        run.cluster.network.join(host.name, peer)
    run.note(f"joined {host.name} again")


@fault(needs="network")
def cut_from_master(run, rng):
    host, span = victim_and_span(run, rng)
    others = [other.name for other in run.cluster.hosts if other is not host]
    yield from partitioned(run, host, ["master", *rng.choice([[], others])], span)


@fault(needs="network")
def cut_between_workers(run, rng):
    others = [other.name for other in run.cluster.hosts if other is not run.weak_host]
    yield from partitioned(run, run.weak_host, rng.sample(others, rng.choice([1, 2])), the_end)
