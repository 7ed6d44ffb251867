"""`weft fs` on S3."""

import random
import signal
import subprocess

from harness import wait_until
from s3_proxy import at_random, lose_reply, once
from s3_store import Bucket


def tree_of(directory):
    return {
        str(path.relative_to(directory)): path.is_file() and path.read_bytes()
        for path in directory.rglob("*")
    }


def test_a_tree_goes_up_moves_and_comes_back(s3, store, proxy, bucket, tmp_path):
    files = {"a b+%é": b"1", "empty": b"", "sub/bell\a": b"2", "sub/<&>": b"3"}
    files["large"] = random.Random(1).randbytes(11 << 20)
    (tmp_path / "tree/sub/nothing").mkdir(parents=True)
    for name, data in files.items():
        (tmp_path / "tree" / name).write_bytes(data)
    other = Bucket(store)
    proxy.rule = at_random(0.15)
    s3.run("fs", "-Dfs.s3a.multipart.size=5m", "-put", tmp_path / "tree", bucket / "up")
    assert bucket.keys() == sorted(f"up/{name}" for name in [*files, "sub/nothing/"])
    s3.run("fs", "-mv", bucket / "up", bucket / "moved")
    s3.run("fs", "-cp", bucket / "moved", other / "copy")
    s3.run("fs", "-rm", "-r", bucket / "moved")
    s3.run("fs", "-get", other / "copy", tmp_path / "back")
    assert tree_of(tmp_path / "back") == tree_of(tmp_path / "tree")
    assert bucket.keys() == bucket.open_uploads() == other.open_uploads() == []
    assert not proxy.of_kind("get", f"{bucket.name}/"), "copies stay in the store"


def test_looking_and_exit_codes(s3, bucket):
    bucket.put({"d/a": b"12345", "d/e/b": b"x" * 2000 + b"end", "d2": b""})
    assert s3.run("fs", "-ls", "-C", "-R", bucket / "d").stdout.split() == [
        bucket / key for key in ("d/a", "d/e", "d/e/b")
    ]
    assert s3.run("fs", "-ls", "-C", bucket / "").stdout.split() == [bucket / "d", bucket / "d2"]
    assert s3.run("fs", "-du", "-s", bucket / "d").stdout.split()[0] == "2008"
    assert s3.run("fs", "-tail", bucket / "d/e/b").stdout == "x" * 1021 + "end"
    assert s3.run("fs", "-cat", bucket / "d/[a-c]").stdout == "12345"
    tests = [("-d", "d"), ("-f", "d"), ("-z", "d2"), ("-e", "d3")]
    codes = [s3.attempt("fs", "-test", flag, bucket / key).returncode for flag, key in tests]
    assert codes == [0, 1, 0, 1]
    assert "No such file" in s3.fail("fs", "-cat", bucket / "d3")
    s3.run("fs", "-mkdir", "-p", bucket / "new/dir")
    s3.fail("fs", "-rmdir", bucket / "new")
    s3.run("fs", "-rmdir", bucket / "new/dir")
    assert bucket.keys() == ["d/a", "d/e/b", "d2"]


def test_put_replaces_only_when_told_and_knows_its_own_work(s3, proxy, bucket, tmp_path):
    (tmp_path / "new").write_text("new")
    proxy.rule = once(lose_reply, lambda request: request.kind == "put")
    s3.run("fs", "-put", tmp_path / "new", bucket / "a")

    def beaten(handler):
        bucket.put({"b": b"theirs"})
        handler.answer(*handler.forward())

    proxy.rule = once(beaten, lambda request: request.kind == "put")
    assert "exists" in s3.fail("fs", "-put", tmp_path / "new", bucket / "b")
    assert bucket.get("b") == b"theirs"
    s3.run("fs", "-put", "-f", tmp_path / "new", bucket / "b")
    assert bucket.get("a") == bucket.get("b") == b"new"


def test_an_interrupted_put_leaves_no_upload(s3, bucket):
    with s3.start(
        "fs", "-Dfs.s3a.multipart.size=5m", "-put", "-", bucket / "a", stdin=subprocess.PIPE
    ) as put:
        put.stdin.write("x" * (6 << 20))
        put.stdin.flush()
        wait_until(bucket.open_uploads, "the upload")
        put.send_signal(signal.SIGINT)
        assert put.wait(60) == -signal.SIGINT
    assert bucket.keys() == bucket.open_uploads() == []


def test_the_default_storage_can_be_on_s3(s3, bucket, tmp_path):
    (tmp_path / "words").write_text("a b a\n")
    s3.env["WEFT_HDFS_ROOT"] = bucket / "root"
    s3.run("fs", "-mkdir", "-p", "hdfs:///in")
    s3.run("fs", "-put", tmp_path / "words", "hdfs:///in")
    s3.run("run", "wordcount", "hdfs:///in", "hdfs:///out")
    assert s3.run("fs", "-cat", "hdfs:///out/part-*").stdout == "a\t2\nb\t1\n"
    assert bucket.parts("root/out") == [b"a\t2\nb\t1\n"]
