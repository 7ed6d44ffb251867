"""What somebody who listens between the hosts of a cluster sees."""

import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from fragile import FragileCluster
from jobs import counters_of
from namespaces import Network, needs_namespaces

ALL_PROTOCOLS, RECEIVE_BUFFER_FORCE = 3, 33
TEXT = "confidential-record"


def listen_on(router):
    """A socket that gets every packet of the router's namespace."""

    def make():
        router.enter()  # this thread alone
        tap = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, socket.htons(ALL_PROTOCOLS))
        tap.setsockopt(socket.SOL_SOCKET, RECEIVE_BUFFER_FORCE, 256 << 20)
        tap.setblocking(False)
        return tap

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(make).result()


def packets_of(tap):
    packets = []
    try:
        while True:
            packets.append(tap.recv(1 << 17))
    except BlockingIOError:
        return packets


@needs_namespaces
def test_a_capture_holds_no_record_text(tmp_path):
    with (
        Network(["master", "worker-0", "worker-1"]) as network,
        listen_on(network.router) as tap,
        FragileCluster(tmp_path, workers=2, network=network) as cluster,
    ):
        barrier = cluster.barrier()
        records = [f"key{number} {TEXT}-{number}" for number in range(2000)]
        settings = {"mapreduce.map.output.compress": "false", "mapreduce.job.name": TEXT}
        lines = [f"!echo {TEXT} >&2; {barrier.command}", *records]
        job = cluster.job([lines, lines], reduces=2, settings=settings)
        barrier.reached(2)  # one map on each worker
        barrier.open()
        job.succeeds()
        assert TEXT in cluster.run("job", "logs", job.id).stdout
        packets = packets_of(tap)
        ends = b"".join(socket.inet_aton(network.addresses[f"worker-{n}"]) for n in (0, 1))
        between_workers = [p for p in packets if p[26:34] in (ends, ends[4:] + ends[:4])]
        assert sum(map(len, between_workers)) > len(records) * len(TEXT)
        assert counters_of(cluster.status(job))["Map output records"] == 2 * len(records)
        for text in (TEXT, "Bearer", job.id):
            assert not any(text.encode() in packet for packet in packets), text

        # The control: the same text on the same path, without TLS.
        to = network.addresses["worker-1"], 9
        send = f"from socket import *; socket(type=SOCK_DGRAM).sendto(b'{TEXT}', {to})"
        subprocess.run([sys.executable, "-c", send], preexec_fn=network.hosts["worker-0"].enter)
        assert any(TEXT.encode() in packet for packet in packets_of(tap))
