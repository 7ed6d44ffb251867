"""Daemons that are told to listen at a name."""

import pytest
from harness import Cluster, free_address, wait_until, write_file
from namespaces import Namespace, needs_namespaces


@needs_namespaces
@pytest.mark.parametrize(("name", "warnings"), [("alpha", 1), ("localhost", 0)])
def test_a_name_that_only_this_host_can_reach_is_warned_of(tmp_path, name, warnings):
    hosts = write_file(tmp_path / "hosts", "127.0.0.1 localhost\n127.0.1.1 alpha\n")
    with (
        Namespace("mount", f"mount --bind {hosts} /etc/hosts") as host,
        Cluster(tmp_path / "cluster", workers=0) as cluster,
    ):
        listen = "--listen", f"{name}:0"
        cluster.start_worker(*listen, name="worker", preexec_fn=host.enter)
        options = "--state", tmp_path / "state", "--status", free_address()
        cluster.daemon("second", "master", *listen, *options, preexec_fn=host.enter)
        cluster.await_workers(1)
        wait_until(lambda: "listening" in (cluster.home / "second.log").read_text(), "the master")
        for log in "worker.log", "second.log":
            said = (cluster.home / log).read_text()
            assert said.count("no other host can reach it; give --listen 0.0.0.0:") == warnings
