"""A cluster for one test to break."""

import os
import re
import signal
from contextlib import suppress
from pathlib import Path

from harness import Cluster, wait_until
from jobs import processes_of
from scripted import Barrier, Job

COMMIT_POINTS = (
    "before-gather",
    "before-commit-record",
    "before-publish",
    "after-publish",
    "before-unregister",
)


class Victim:
    """A process, by a handle that no later process with its pid can inherit."""

    def __init__(self, pid):
        self.pid, self.handle = pid, None
        with suppress(ProcessLookupError):
            self.handle = open(os.pidfd_open(pid))  # noqa: SIM115 - closed with this object

    def send(self, number):
        with suppress(ProcessLookupError):
            if self.handle:
                signal.pidfd_send_signal(self.handle.fileno(), number)

    def kill(self):
        self.send(signal.SIGKILL)

    def freeze(self):
        self.send(signal.SIGSTOP)

    def thaw(self):
        self.send(signal.SIGCONT)

    @property
    def state(self):
        """The letter that ps shows; X once it has been reaped."""
        with suppress(OSError):
            return Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()[0]
        return "X"

    def ended(self):
        return self.state in "ZX"


class Host:
    """A worker, through all of its restarts."""

    def __init__(self, cluster, name, disks, args):
        self.cluster, self.name, self.args = cluster, name, args
        self.disks = disks or [cluster.home / name]
        self.daemon = None
        self.start()

    def start(self):
        """Unless it is running."""
        if not self.daemon or self.daemon.poll() is not None:
            scratch = ",".join(map(str, self.disks))
            self.daemon = self.cluster.daemon(self.name, "worker", "--scratch", scratch, *self.args)
            self.worker = Victim(self.daemon.pid)

    def kill(self):
        self.daemon.kill()
        self.daemon.wait()

    def containers(self, kind=""):
        """`kind` is task or appmaster."""
        pid, found = self.daemon.pid, []
        with suppress(OSError):
            for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
                if Path(f"/proc/{child}/cmdline").read_text().startswith(f"weft\0{kind}"):
                    found.append(Victim(int(child)))
        return found

    def files(self, pattern="*"):
        """Of jobs."""
        with suppress(FileNotFoundError):  # a job's directory was removed meanwhile
            return [path for disk in self.disks for path in disk.glob(f"weft-jobs/*/{pattern}")]
        return []

    def map_outputs(self):
        return self.files("map-*")


class FragileCluster(Cluster):
    """`disks` gives workers, by number, scratch directories other than the usual one. With
    `network`, each daemon runs on the host of its name, and clients on the router."""

    def __init__(self, home, workers=3, slots=1, disks=None, network=None):
        self.network, self.points = network, home / "fault-points"
        self.points.mkdir(parents=True)
        super().__init__(home, workers=0)
        self.hosts = []
        for number in range(workers):
            self.add_host(slots, (disks or {}).get(number))

    def add_host(self, slots=1, disks=None):
        name, args = f"worker-{len(self.hosts)}", ["--slots", slots]
        if self.network:
            args += ["--listen", f"{self.network.addresses[name]}:0"]
        self.hosts.append(Host(self, name, disks, args))
        self.workers.append(self.hosts[-1].daemon)
        return self.hosts[-1]

    def start(self, *args, **options):
        self.env["WEFT_FAULTS"] = str(self.points)
        for sanitizer in "ASAN", "UBSAN", "TSAN":  # a container's own log goes with it
            self.env[f"{sanitizer}_OPTIONS"] = f"log_path={self.home}/sanitizer"
        if self.network:
            options.setdefault("preexec_fn", self.network.router.enter)
        return super().start(*args, **options)

    def daemon(self, name, *args, **options):
        if self.network:
            options["preexec_fn"] = self.network.hosts[name].enter
        return super().daemon(name, *args, **options)

    def start_master(self, **options):
        """Unless it is running."""
        if self.network:
            self.env["WEFT_MASTER"] = self.address = f"{self.network.addresses['master']}:7000"
        if not self.daemons or self.master.poll() is not None:
            super().start_master(**options)

    def job(self, maps, name="job", **options):
        return Job(self, self.home / name, maps, **options)

    def barrier(self, name="barrier"):
        return Barrier(self.home / name)

    def status(self, job):
        return self.json("job", "status", job.id)

    def await_done(self, job, phase, count):
        """Until the master knows that so many maps or reduces are done."""

        def enough():
            return self.status(job).get(phase, {}).get("done") == count

        wait_until(enough, f"{count} {phase} to be done")

    def containers(self, kind=""):
        return [container for host in self.hosts for container in host.containers(kind)]

    def host_of(self, pid):
        """None if that container has ended."""
        running = (host for host in self.hosts if pid in [c.pid for c in host.containers()])
        return next(running, None)

    def arm(self, point, action):
        """The next process to reach the point will `stop` or `kill` itself."""
        (self.points / f"{point}.{action}").touch()

    def disarm(self, point):
        (self.points / f"{point}.stop").unlink(missing_ok=True)

    def stop_of(self, victim):
        """The point at which a process is stopped, if any."""
        marks = list(self.points.glob(f"*.reached.{victim.pid}"))
        if not marks or victim.state != "T":
            return None
        return max(marks, key=lambda mark: mark.stat().st_ctime_ns).name.partition(".")[0]

    def stopped_at(self, point):
        """The process, if one is stopped there."""
        victims = (Victim(int(mark.suffix[1:])) for mark in self.points.glob(f"{point}.reached.*"))
        return next((victim for victim in victims if self.stop_of(victim) == point), None)

    def await_stop(self, point):
        return wait_until(lambda: self.stopped_at(point), f"a process to stop at {point}")

    def leftovers(self):
        """What there is of jobs, whose output must be somewhere in the cluster's home."""
        places = [disk / "weft-jobs" for host in self.hosts for disk in host.disks]
        files = [
            path for place in [*places, self.home / "state/staging"] for path in place.glob("*")
        ]
        files += [*self.home.glob(".weft-*"), *self.home.glob("*/.weft-*")]
        daemons = {daemon.pid for daemon in self.daemons}
        return files or [process for process in processes_of(self) if process.pid not in daemons]

    def await_tidy(self, seconds=30):
        with suppress(AssertionError):
            wait_until(lambda: not self.leftovers(), "", seconds)
            return
        raise AssertionError(f"left behind: {self.leftovers()}")

    def __exit__(self, *_):
        for daemon in self.daemons:
            daemon.send_signal(signal.SIGCONT)
        try:
            super().__exit__()
        finally:
            for process in processes_of(self):
                Victim(process.pid).kill()
        self._check_for_crashes()

    def _check_for_crashes(self):
        """A retry would hide them."""
        for report in self.home.glob("sanitizer.*"):
            text = report.read_text(errors="replace")
            assert not re.search(r"(ERROR|WARNING): \w+Sanitizer|runtime error", text), text
        for log in self.home.glob("worker-*.log"):
            crash = re.search(r".*killed by signal (?!9 ).*", log.read_text(errors="replace"))
            assert not crash, crash[0]
