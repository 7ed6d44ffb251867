"""Small disks and networks for the tests, in namespaces that end with them. These need root."""

import ctypes
import errno
import functools
import os
import subprocess
from contextlib import AbstractContextManager
from pathlib import Path

import pytest


@functools.cache
def why_no_namespaces():
    """None if they can be made."""
    probe = subprocess.run(["unshare", "--mount", "--net", "true"], capture_output=True)
    return "it takes root to make mount and network namespaces" if probe.returncode else None


needs_namespaces = pytest.mark.skipif(bool(why_no_namespaces()), reason=why_no_namespaces() or "")


class Namespace(AbstractContextManager):
    """Held by a process that ends when its input does, so that a killed test leaves none."""

    def __init__(self, kind, setup):
        self.holder = subprocess.Popen(
            ["unshare", f"--{kind}", "sh", "-ec", f"{setup}; echo ready; exec cat"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self.holder.stdout.readline(), f"failed in a new {kind} namespace: {setup}"
        self.pid = self.holder.pid
        self.handle = Path(f"/proc/{self.pid}/ns/{'mnt' if kind == 'mount' else kind}")
        self.kind = kind

    def run(self, *command, **options):
        subprocess.run(["nsenter", f"--{self.kind}={self.handle}", *command], check=True, **options)

    def enter(self):
        """For a new process to call."""
        if ctypes.CDLL(None, use_errno=True).setns(os.open(self.handle, os.O_RDONLY), 0) != 0:
            raise OSError(ctypes.get_errno(), f"enter {self.handle}")

    def __exit__(self, *_):
        self.holder.kill()
        self.holder.communicate()


class SmallDisk(Namespace):
    """A tmpfs, which processes outside the namespace reach at `path`."""

    def __init__(self, mount_point, megabytes):
        mount_point.mkdir(exist_ok=True)
        super().__init__("mount", f"mount -t tmpfs -o size={megabytes}m small {mount_point}")
        self.mount_point = mount_point
        self.path = Path(f"/proc/{self.pid}/root{mount_point}")

    def fill(self, leaving=0):
        with (self.path / "ballast").open("ab", buffering=0) as ballast:
            try:
                while ballast.write(bytes(1 << 20)):
                    pass
            except OSError as error:
                assert error.errno == errno.ENOSPC, error
            ballast.truncate(max(ballast.tell() - leaving, 0))

    def empty(self):
        (self.path / "ballast").unlink(missing_ok=True)

    def remount(self, mode):
        self.run("mount", "-o", f"remount,{mode}", self.mount_point)


class Network(AbstractContextManager):
    """Hosts around a router, which can drop all packets between any two. It has no way out."""

    def __init__(self, names):
        self.router = Namespace("net", "ip link set lo up; echo 1 >/proc/sys/net/ipv4/ip_forward")
        self.hosts, self.addresses = {}, {}
        for number, name in enumerate(names):
            address, gateway = f"198.18.{number}.2", f"198.18.{number}.1"
            self.addresses[name] = address
            self.hosts[name] = Namespace(
                "net",
                f"ip link set lo up; ip link add eth0 type veth peer port{number} netns"
                f" {self.router.pid}; ip address add {address}/24 dev eth0; ip link set eth0 up;"
                f" ip route add default via {gateway}",
            )
            self._route(
                f"address add {gateway}/24 dev port{number}", f"link set dev port{number} up"
            )

    def _route(self, *commands):
        self.router.run("ip", "-batch", "-", input="\n".join(commands), text=True)

    def _blackhole(self, verb, one, other):
        ends = self.addresses[one], self.addresses[other]
        self._route(*(f"rule {verb} from {a} to {b} blackhole" for a, b in (ends, ends[::-1])))

    def cut(self, one, other):
        self._blackhole("add", one, other)

    def join(self, one, other):
        self._blackhole("delete", one, other)

    def __exit__(self, *_):
        for namespace in [*self.hosts.values(), self.router]:
            namespace.__exit__()
