"""`weft fs` on S3."""

import base64
import hashlib
import random
import signal
import subprocess

import pytest
from hadoop_tools import tree
from harness import define, wait_until
from s3_proxy import at_random, lose_reply, once, refuse
from s3_store import Bucket, Store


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
    assert tree(tmp_path / "back") == tree(tmp_path / "tree")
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


def test_a_beginning_that_libcurl_repeats_leaves_no_upload(s3, proxy, bucket):
    bucket.put({"a": b"1"})
    proxy.rule = once(lose_reply, lambda request: request.kind == "begin")
    s3.run("fs", "-cp", bucket / "a", bucket / "b")
    assert bucket.get("b") == b"1" and bucket.open_uploads() == []


def test_the_schemes_name_one_place(s3, bucket):
    bucket.put({"d/a": b"1"})
    alias = (bucket / "d").replace("s3:", "s3a:")
    assert "identical" in s3.fail("fs", "-moveFromLocal", "-f", bucket / "d/a", alias)
    assert "of itself" in s3.fail("fs", "-mv", bucket / "d", f"{alias}/inner")
    assert "root" in s3.fail("fs", f"-Dweft.hdfs.root={alias}", "-rm", "-r", bucket / "d")
    assert bucket.keys() == ["d/a"]


def test_a_move_keeps_an_object_that_was_rewritten_at_once(s3, proxy, bucket):
    def rewrite(handler):
        bucket.put({"a": b"new"})
        handler.answer(*handler.forward())

    bucket.put({"a": b"old"})
    proxy.rule = once(rewrite, lambda request: request.kind == "complete")
    assert "so it is kept" in s3.fail("fs", "-mv", bucket / "a", bucket / "b")
    assert (bucket.get("a"), bucket.get("b")) == (b"new", b"old")


@pytest.mark.parametrize("content", [b"", b"data"])
def test_a_moved_object_keeps_its_metadata(s3, store, proxy, bucket, content):
    given = {"content-type": "text/csv;  header=present", "content-encoding": "gzip"}
    given |= {f"x-amz-meta-{n}": f"note {n}" for n in range(40)} | {"x-amz-meta-key": "k" * 400}
    assert store.call("PUT", f"/{bucket.name}/a", (), content, **given)[0] == 200
    s3.run("fs", "-mv", bucket / "a", bucket / "b")
    found = {}

    def note(handler):
        status, headers, body = handler.forward()
        found.update((name.lower(), value) for name, value in headers)
        handler.answer(status, headers, body)

    proxy.rule = once(note, lambda request: request.kind == "head")
    s3.run("fs", "-stat", bucket / "b")
    assert all(found[name].split() == value.split() for name, value in given.items()), found


def test_a_copy_asks_for_its_originals_kms_key(s3, proxy, bucket):
    """This MinIO has no keys, so it refuses."""
    key = "x-amz-server-side-encryption-aws-kms-key-id"

    def as_encrypted(handler):
        status, headers, body = handler.forward()
        handler.answer(status, [*headers, (key, "secrets")], body)

    bucket.put({"a": b"1"})
    proxy.rule = lambda request: as_encrypted if request.kind == "head" else None
    assert "KMS" in s3.fail("fs", "-mv", bucket / "a", bucket / "b")
    assert proxy.of_kind("begin")[0].headers[key] == "secrets" and bucket.keys() == ["a"]


def test_a_half_removed_output_has_no_success_marker(s3, proxy, bucket):
    def keep_parts(request):
        if (
            request.method in ("DELETE", "POST")
            and b"d/part" in request.body + request.path.encode()
        ):
            return refuse(403, "AccessDenied")

    proxy.rule = keep_parts
    for command in ["-rm", "-r", bucket / "d"], ["-mv", bucket / "d", bucket / "e"]:
        bucket.put({"d/_SUCCESS": b"", "d/part-0": b"1"})
        proxy.requests.clear()
        assert "AccessDenied" in s3.fail("fs", *command)
        assert bucket.keys("d/") == ["d/part-0"]
    assert proxy.of_kind("delete")[0].path.endswith("d/_SUCCESS")


def test_a_move_takes_old_markers_along(s3, bucket):
    bucket.put({"d_$folder$": b"", "d/e_$folder$": b"", "d/e/a": b"1"})
    s3.run("fs", "-mv", bucket / "d", bucket / "moved")
    assert bucket.keys() == ["moved/e/a"]


def test_a_half_published_output_is_not_merged(s3, bucket):
    bucket.put({"d/.weft-claim": b"", "d/part-0": b"1"})
    assert "not whole" in s3.fail("fs", "-getmerge", bucket / "d", "-")
    bucket.put({"d/_SUCCESS": b""})
    assert s3.run("fs", "-getmerge", bucket / "d", "-").stdout == "1"


def test_a_bucket_with_object_lock_gets_md5(s3, proxy, bucket, tmp_path):
    wanted = "Content-MD5 OR x-amz-checksum- HTTP header is required"
    refusal = f"<Error><Code>InvalidRequest</Code><Message>{wanted}</Message></Error>".encode()

    def as_amazon(request):
        md5 = base64.b64encode(hashlib.md5(request.body).digest()).decode()
        if request.method == "PUT" and request.headers["Content-MD5"] != md5:
            return lambda handler: handler.answer(400, [], refusal)

    proxy.rule = as_amazon
    (tmp_path / "in").write_text("a\n")
    s3.run("run", "sort", tmp_path / "in", bucket / "out")
    assert bucket.parts("out") == [b"a\n"] and proxy.faults


def test_a_key_that_amazon_echoes_as_bad_xml(s3, proxy, bucket):
    def as_amazon(handler):
        status, headers, body = handler.forward()
        handler.answer(status, headers, body.replace(b"<Key>", b"<Key>&#x7;"))

    bucket.put({"a": b"1"})
    proxy.rule = lambda request: as_amazon if request.kind in ("begin", "complete") else None
    s3.run("fs", "-Dweft.s3.patience.ms=0", "-cp", bucket / "a", bucket / "bell\a")
    assert bucket.get("bell\a") == b"1" and bucket.open_uploads() == []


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


def test_an_object_is_copied_in_ranges_and_between_stores(s3, store, proxy, bucket, tmp_path):
    data = random.Random(2).randbytes(1 << 20) * 64 + b"the second part"
    bucket.put({"large": data, "small": data[-100_000:]})
    s3.run("fs", "-cp", bucket / "large", bucket / "copy")
    assert hashlib.sha256(bucket.get("copy")).digest() == hashlib.sha256(data).digest()
    with Store(tmp_path) as far_store:
        far = Bucket(far_store)
        options = {"endpoint": f"http://{far_store.address}", "access.key": far_store.key_id}
        options["secret.key"] = far_store.secret
        own = define({f"fs.s3a.bucket.{far.name}.{name}": value for name, value in options.items()})
        s3.run("fs", *own, "-mv", bucket / "small", far / "moved")
        assert far.get("moved") == data[-100_000:] and bucket.keys() == ["copy", "large"]
        proxy.rule = lambda request: request.kind == "get" and refuse(403, "AccessDenied")
        s3.fail("fs", *own, "-mv", bucket / "large", far / "failed")
        assert far.keys() == ["moved"] and not far.leftovers()
        assert bucket.keys() == ["copy", "large"]


def test_a_slash_makes_a_directory_and_nothing_is_appended(s3, bucket, tmp_path):
    (tmp_path / "a").write_text("text")
    s3.run("fs", "-put", tmp_path / "a", bucket / "new/")
    assert "cannot be added to" in s3.fail("fs", "-appendToFile", tmp_path / "a", bucket / "new/a")
    assert "Is not a directory" in s3.fail("fs", "-mkdir", bucket / "new/a")
    assert bucket.keys() == ["new/a"] and bucket.get("new/a") == b"text"
