"""The package's units, on two hosts: containers with systemd as their first process."""

import json
from contextlib import contextmanager

import pytest
from containers import container, new_name
from harness import wait_until
from manual import documented

# systemd gets a cgroup of its own to write in. Its credentials need shared mounts.
BOOT = """
    test -e /lib/systemd/systemd || { apt-get -qq update; apt-get -qq install systemd; }
    umount -R /sys/fs/cgroup; mount -t cgroup2 cgroup2 /sys/fs/cgroup
    own=$(mktemp -d /sys/fs/cgroup/host-XXXXXX); chmod 755 $own; echo 1 >$own/cgroup.procs
    umount /sys/fs/cgroup; mount --make-rshared /
    exec unshare --cgroup /lib/systemd/systemd"""
FOR_SYSTEMD = [
    *("--cap-add", "SYS_ADMIN", "--security-opt", "apparmor=unconfined", "--cgroupns", "private"),
    *("--tmpfs", "/run", "-e", "container=docker", "--stop-signal", "RTMIN+3"),
]
OPERATOR = "export WEFT_CONF=/etc/weft/weft.conf\n"


def await_boot(host):
    def booted():
        return host("systemctl is-system-running || true").strip() in ("running", "degraded")

    wait_until(booted, "systemd", 300)


@contextmanager
def host(engine, deb, site):
    options = [*FOR_SYSTEMD, "--network", site, "--volume", f"{site}:/data"]
    with container(engine, options=options, command=["sh", "-ec", BOOT]) as run:
        await_boot(run)
        engine.run("docker", "cp", deb, f"{run.name}:/root/")
        run(f"apt-get -qq install --no-install-recommends /root/{deb.name}")
        try:
            yield run
        finally:
            print(run("journalctl --lines 40 --unit 'weft-*'"))


@pytest.fixture
def site(engine):
    """The name of a network and of a volume."""
    name = new_name()
    engine.run("docker", "network", "create", name)
    engine.run("docker", "volume", "create", name)
    yield name
    engine.run("docker", "network", "rm", name)
    engine.run("docker", "volume", "rm", name)


def await_worker(master, state):
    def states():
        return [node["state"] for node in json.loads(master(OPERATOR + "weft node list --json"))]

    wait_until(lambda: states() == [state], f"a worker that is {state}", 60)


def test_the_units_run_a_cluster(engine, deb, site):
    with host(engine, deb, site) as master, host(engine, deb, site) as worker:
        first, rest = documented("docs/installing.md", "--now weft-master").split("\n", 1)
        master(f"{first}\nsed -i s/127.0.0.1/{master.name}/ /etc/weft/weft.conf\n{rest}")
        master("cp /etc/weft/weft.conf /etc/weft/worker.token /data")
        worker("""mkdir /etc/weft; mv /data/* /etc/weft
            echo 'WORKER_OPTIONS="--listen 0.0.0.0:8042"' >/etc/weft/environment""")
        worker(documented("docs/installing.md", "--now weft-worker"))
        await_worker(master, "ACTIVE")

        # Both are enabled, and the master keeps its tokens.
        master(OPERATOR + "weft token create ada --role user --uid 2001 >/root/ada")
        for each in worker, master:
            engine.run("docker", "restart", "--time", "60", each.name)
        for each in worker, master:
            await_boot(each)
        await_worker(master, "ACTIVE")

        # A user's job has that uid, and a worker that is stopped finishes it first.
        job = master(f"""{OPERATOR} cd /data; chmod 777 .; echo line >in
            echo 'touch /data/started; until [ -e /data/go ]; do sleep 0.1; done; id -u' >map.sh
            weft streaming --detach --secret-file /root/ada -files map.sh -input in -output out \
                -mapper 'sh map.sh' -reducer NONE -D mapreduce.job.maps=1""").strip()
        wait_until(lambda: "started" in master("ls /data"), "the task", 60)
        worker("systemctl stop --no-block weft-worker")
        await_worker(master, "DRAINING")
        master(f"{OPERATOR} touch /data/go; timeout 60 weft job wait {job}")
        assert master("cat /data/out/part-*; stat -c %u /data/out").split() == ["2001", "2001"]
        worker("systemctl stop weft-worker")
        assert worker("systemctl show --value -p Result weft-worker") == "success\n"

        master("dpkg --purge weft; ! systemctl is-active weft-master")
