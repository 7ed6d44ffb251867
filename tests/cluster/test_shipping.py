"""Many files that a job takes along, which travel in bundles."""

import hashlib
import json
import random
import re
import subprocess

from harness import WEFT, Cluster, write_file
from streaming import Stream

MIB = 1 << 20
DIGEST = "find -L tree -type f | LC_ALL=C sort | xargs sha256sum | sha256sum"


def plant_tree(stream, small_files):
    """Returns what DIGEST prints of it. Its first sizes fall on and around a bundle's ends."""
    rng = random.Random(1)
    sizes = [0, 0, MIB + 1, 0, MIB, 0, 1, MIB - 1, 1, MIB // 2, MIB // 2, 3 * MIB]
    sizes += [rng.randrange(900) for _ in range(small_files)]
    contents = [rng.randbytes(size) for size in sizes]
    listing = ""
    for number, content in enumerate([*contents, *contents[-3:]]):
        name = f"tree/{number // 100:03}/{number:05}"
        stream.write(name, content)
        listing += f"{hashlib.sha256(content).hexdigest()}  {name}\n"
    (stream.dir / "tree/000/empty").mkdir()
    return hashlib.sha256(listing.encode()).hexdigest()


def test_every_file_arrives_and_is_kept_for_a_replay(weft, tmp_path):
    stream = Stream(weft, tmp_path / "job")
    digest = plant_tree(stream, 300)
    stream.write("map.sh", f"test -d tree/000/empty && {DIGEST} >&2; exit 3\n")
    arguments = stream.arguments((), "a\n", None, {"mapper": "map.sh", "files": "map.sh,tree"})
    done = weft.attempt(*arguments, "--json", cwd=stream.dir)
    assert digest in done.stdout
    replay = "job", "replay", json.loads(done.stdout)["id"]
    assert digest in weft.fail(*replay)
    other = write_file(tmp_path / "other", "replaced")
    stream.write("tree/001/00150", "replaced")
    changed = subprocess.check_output(DIGEST, shell=True, cwd=stream.dir, text=True).split()[0]
    assert changed in weft.fail(*replay, "--files", f"{other}#tree/001/00150")


class TracedMaster(Cluster):
    def start(self, *args, **options):
        if args[0] != "master":
            return super().start(*args, **options)
        trace = "-D", "--decode-fds=path", "--trace=fsync,fdatasync", "-o", self.home / "trace"
        env = {**self.env, "ASAN_OPTIONS": "detect_leaks=0"}  # that check uses ptrace too
        return subprocess.Popen(["strace", *trace, WEFT, *args], env=env, **options)


def test_few_syncs_make_all_files_durable_and_damage_is_noticed(tmp_path):
    with TracedMaster(tmp_path, workers=0) as cluster:
        stream = Stream(cluster, tmp_path / "job")
        plant_tree(stream, 2000)
        arguments = stream.arguments((), "a\n", None, {"mapper": "cat", "files": "tree"})
        job = cluster.run(*arguments, "--detach", cwd=stream.dir).stdout.strip()
        place = tmp_path / "state/staging" / job
        staged = list(place.iterdir())
        assert len(staged) < 15
        synced = re.findall(r"<(.*)>\)", (tmp_path / "trace").read_text())
        assert synced[-1].endswith("master.db-wal")
        assert {str(path) for path in (*staged, place, place.parent)} <= set(synced)

        member = (stream.dir / "tree/010/01000").read_bytes()
        (bundle,) = [path for path in staged if member in path.read_bytes()]
        bundle.write_bytes(bundle.read_bytes().replace(member, bytes(len(member))))
        cluster.start_worker()
        said = cluster.fail("job", "wait", job)
        assert re.search(r"file tree/\S+ and the \d+ after it: it does not match its hash", said)
