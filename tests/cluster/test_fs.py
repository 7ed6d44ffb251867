"""`weft fs` on POSIX storage, and what hdfs: paths mean. The forms are those of Hadoop 3.4.2."""

import bz2
import getpass
import gzip
import os
import re
import resource
import signal
import stat
import tempfile
from pathlib import Path

import pytest
from hadoop_tools import Tools, tree
from harness import wait_until
from streaming import sequence_file

MISSING = "No such file or directory"
SAMPLE = {"_SUCCESS": b"", "sub": None, "sub/deep": b"deep", "x": b"xx", "y": b"y"}


@pytest.fixture
def tools(private, tmp_path):
    """With a file `a` and a directory `d`, both changed at 2023-11-14 22:13:20."""
    made = Tools(private, tmp_path)
    made.write("a", "hi\n")
    for name, content in SAMPLE.items():
        if content is not None:
            made.write(f"d/{name}", content)
    for path in made.dir.rglob("*"):
        path.chmod(0o755 if path.is_dir() else 0o644)
        os.utime(path, (1.7e9, 1.7e9))
    return made


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_a_listing_has_hadoops_columns(tools):
    a, sub = tools.dir / "a", tools.dir / "d/sub"
    owner = f"{a.owner()} {a.group()}"
    assert tools.fs("-ls", "a") == f"-rw-r--r--   1 {owner}          3 2023-11-14 22:13 a\n"
    lines = tools.fs("-ls", "d").splitlines()
    assert lines[0] == "Found 4 items"
    assert lines[2] == f"drwxr-xr-x   - {owner} {sub.stat().st_size:10} 2023-11-14 22:13 d/sub"
    below = [line.split()[-1] for line in tools.fs("-ls", "-R", "d").splitlines()]
    assert below == [f"d/{name}" for name in SAMPLE]
    assert tools.fs("-lsr", "d") == tools.fs("-ls", "-R", "d")


def test_a_listing_echoes_the_spelling(tools):
    tools.fs("-put", "d", "hdfs:///out")
    for base in ("hdfs:///out", "hdfs:/out", f"file://{tools.dir}/d", f"{tools.dir}/d", "d"):
        assert tools.fs("-ls", "-C", f"{base}/sub/") == f"{base}/sub/deep\n"
        assert tools.fs("-ls", "-C", f"{base}/{{y,s*}}") == f"{base}/sub/deep\n{base}/y\n"
    assert tools.fs("-ls", "-C", "hdfs:///") == "hdfs:///out\n"
    assert tools.fs("-ls", "-C") == "a\nd\n"


def test_orders_and_sizes_in_a_listing(tools):
    for name, size, changed in (("p", 1536, 2), ("q", 2048, 1), ("r", 1, 3)):
        os.utime(tools.write(f"o/{name}", bytes(size)), (changed, changed))
    for flags, order in (("-t", "rpq"), ("-S", "qpr"), ("-r", "rqp"), ("-S -r", "rpq")):
        assert tools.fs("-ls", "-C", *flags.split(), "o").split() == [f"o/{n}" for n in order]
    assert re.findall(r"  (\S+(?: K)?) 1970", tools.fs("-ls", "-h", "o")) == ["1.5 K", "2 K", "1"]
    assert tools.fs("-ls", "-C", "-d", "o") == "o\n"


@pytest.mark.parametrize(
    ("words", "output"),
    [
        ("-stat a", "2023-11-14 22:13:20\n"),
        ("-stat %n,%b,%F,%a,%A,%r,%Y,%% a", "a,3,regular file,644,rw-r--r--,1,1700000000000,%\n"),
        ("-du d", "0  0  d/_SUCCESS\n4  4  d/sub\n2  2  d/x\n1  1  d/y\n"),
        ("-du -s d a", "7  7  d\n3  3  a\n"),
        ("-count d", "           2            4                  7 d\n"),
        ("-find d -name [xd]*", "d\nd/sub/deep\nd/x\n"),
        ("-find d -iname X -print0", "d/x\0"),
        ("-cat a d/?", "hi\nxxy"),
        ("-get a -", "hi\n"),
        ("-getmerge -nl -skip-empty-file d /dev/stdout", "xx\ny\n"),
        ("-setrep -w 2 a", "Replication 2 set: a\n"),
        ("-rm -R -f -skipTrash nope no*", ""),
        ("-rm -r d", "Deleted d\n"),
        ("-mkdir -p d/", ""),
    ],
)
def test_what_a_command_prints(tools, words, output):
    assert tools.fs(*words.split()) == output


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("-ls hdfs:///nope", f"ls: `hdfs:///nope': {MISSING}"),
        ("-ls no*", f"ls: `no*': {MISSING}"),
        ("-stat nope", f"stat: `nope': {MISSING}"),
        ("-cat d", "cat: `d': Is a directory"),
        ("-mkdir d", "mkdir: `d': File exists"),
        ("-mkdir -p a", "mkdir: `a': Is not a directory"),
        ("-mkdir n/m", f"mkdir: `n/m': {MISSING}"),
        ("-rm nope", f"rm: `nope': {MISSING}"),
        ("-rm d", "rm: `d': Is a directory"),
        ("-rmdir d", "rmdir: `d': Directory is not empty"),
        ("-touchz a", "touchz: `a': Not a zero-length file"),
        ("-put a d/x", "put: `d/x': File exists"),
        ("-put a n/m", f"put: `n/m': {MISSING}"),
        ("-put a d/x d/y", "put: `d/y': Is not a directory"),
        ("-get d/x a", "get: `a': File exists"),
        ("-mv a d/x", "mv: `d/x': File exists"),
        ("-mv d d/sub", "mv: `d' to `d/sub/d': is a subdirectory of itself"),
        ("-cp d d/sub", "cp: `d' to `d/sub/d': is a subdirectory of itself"),
        ("-moveFromLocal -f a ./a", "moveFromLocal: `a' to `a': are identical"),
        ("-appendToFile a a", "appendToFile: `a' to `a': are identical"),
        ("-appendToFile d/x d a", "appendToFile: `d': Is a directory"),
        ("-getmerge d a", "getmerge: `a': File exists; -getmerge -f replaces it"),
        ("-rm -r -f a/", "rm: `a/': Is not a directory"),
        ("-cp -f d/x a/", "cp: `a/': Is not a directory"),
        ("-getmerge d nope n", f"getmerge: `nope': {MISSING}"),
        ("-moveToLocal a -", "moveToLocal: Cannot move to standard output; use -cat"),
        ("-mv a new/", f"mv: `new/': {MISSING}"),
        ("-put - d", "put: `d': Is a directory; standard input needs a file's name"),
        ("-put -f d a", "put: `a': Is not a directory"),
        ("-appendToFile a d", "appendToFile: `d': Is a directory"),
        ("-rmdir a", "rmdir: `a': Is not a directory"),
        ("-touchz a", "touchz: `a': Not a zero-length file"),
        ("-find d -size 1", "find: Unexpected argument: -size"),
    ],
)
def test_a_refusal_changes_nothing(tools, words, said):
    before = tree(tools.dir)
    assert tools.fs_fail(*words.split()) == said + "\n"
    assert tree(tools.dir) == before


@pytest.mark.parametrize(
    "words",
    ["-bogus", "ls", "-getfacl a", "-ls -x", "-cat", "-test a", "-chmod 99 a", "-touch -t 0 a", ""],
)
def test_wrong_usage_exits_with_255(tools, words):
    assert re.search("Unknown command|Usage: ", tools.fs_fail(*words.split(), status=255))


def test_every_subcommand_has_help_with_an_example(tools):
    names = set(re.findall(r"^  -(\w+) [<\[-]", tools.fs("-help"), re.M)) - {"help", "usage"}
    assert len(names) > 30
    assert tools.fs("-help", *names).count("Example: weft fs -") == len(names)


def test_a_test_answers_by_status_alone(tools):
    holds = {"a": "efsrw", "d": "edrw", "d/_SUCCESS": "efzrw", "nope": ""}
    for path, letters in holds.items():
        for letter in "edfrw" if path == "d" else "edfszrw":
            answer = tools.attempt("hadoop", "fs", "-test", f"-{letter}", path)
            assert answer == (letter not in letters, "", "")


def test_one_missing_path_does_not_stop_the_rest(tools):
    answer = tools.attempt("hadoop", "fs", "-cat", "nope", "a")
    assert answer == (1, "hi\n", f"cat: `nope': {MISSING}\n")


def test_text_decodes_and_cat_does_not(tools):
    packed = tools.write("no-suffix", gzip.compress(b"one\n")).read_bytes()
    tools.write("two.bz2", bz2.compress(b"two\n"))
    tools.write("pairs", sequence_file("Text", "IntWritable", [(b"\1k", b"\0\0\0\7")]))
    assert tools.fs("-text", "no-suffix", "two.bz2", "pairs", "a") == "one\ntwo\nk\t7\nhi\n"
    assert os.fsencode(tools.fs("-cat", "no-suffix")) == packed
    tools.write("cut.gz", packed[:-6])
    assert tools.fs_fail("-text", "cut.gz").startswith("text: `cut.gz': ")


def test_head_and_tail_show_a_kilobyte_and_tail_follows(tools):
    text = "".join(f"{n}\n" for n in range(1000))
    tools.write("long", text)
    assert (tools.fs("-head", "long"), tools.fs("-tail", "long")) == (text[:1024], text[-1024:])
    with tools.start("hadoop", "fs", "-tail", "-f", "-s", 5, "a") as tail:
        assert tail.stdout.readline() == b"hi\n"
        tools.fs("-appendToFile", "-", "a", data=b"more\n")
        assert tail.stdout.readline() == b"more\n"
        tail.stdout.close()
        assert tail.wait(30) == 0


def test_output_that_cannot_be_written_fails(tools):
    with (
        Path("/dev/full").open("w") as full,
        tools.start("hadoop", "fs", "-cat", "a", stdout=full) as cat,
    ):
        assert b"No space left" in cat.stderr.read()
        assert cat.wait() == 1


def test_free_space(tools):
    heading, row = tools.fs("-df", "hdfs:///").splitlines()
    assert heading.split() == ["Filesystem", "Size", "Used", "Available", "Use%"]
    space = os.statvfs(tools.root)
    assert row.split()[:2] == ["hdfs:///", str(space.f_blocks * space.f_frsize)]


def test_a_tree_goes_there_and_back(tools):
    odd = ["sp ace", "50%", "[x]*", "new\nline", "-dash", "\udcff", "n" * 255]
    for name in odd:
        tools.write(f"d/{name}", os.fsencode(name))
    (tools.dir / "d/empty").mkdir()
    tools.fs("-copyFromLocal", "d", "hdfs:///")
    tools.fs("-cp", "hdfs:///d", "hdfs:///e")
    inode = (tools.root / "e").stat().st_ino
    tools.fs("-mv", "hdfs:///e", "hdfs:///f")
    assert (tools.root / "f").stat().st_ino == inode
    tools.fs("-copyToLocal", "hdfs:///f", "./back")
    assert tree(tools.dir / "back") == tree(tools.dir / "d")
    assert sorted(os.listdir(tools.root)) == ["d", "f"]


def test_replacing_merging_and_appending(tools):
    tools.fs("-put", "-", "hdfs:///f", data=b"typed")
    tools.fs("-appendToFile", "a", "d/x", "hdfs:///f")
    assert tools.fs("-cat", "hdfs:///f") == "typedhi\nxx"
    tools.fs("-chmod", "600", "hdfs:///f")
    tools.fs("-put", "-f", "a", "hdfs:///f")
    assert (tree(tools.root), mode_of(tools.root / "f")) == ({"f": b"hi\n"}, 0o600)
    tools.fs("-getmerge", "-f", "d", "a")
    assert tools.fs("-cat", "a") == "xxy"
    tools.write("e/x", "other")
    assert "one would replace the other" in tools.fs_fail("-put", "-f", "*/x", "hdfs:///")


def test_a_merge_replaces_nothing_that_it_is_to_copy(tools):
    tools.write("e/d/x", "other")
    tools.write("d/d/d/x", "inner")
    tools.write("d/d/x", "outer")
    tools.write("t/d/own")
    (tools.dir / "t/d/x").symlink_to("../../d/y")
    said = tools.fs_fail("-moveFromLocal", "-f", "d", "e/d", "hdfs:///")
    assert "one would replace the other" in said
    assert "part of what is being copied" in tools.fs_fail("-cp", "-f", "d", "t")
    assert tools.fs("-cat", "d/y") == "y"
    assert "part of what is being copied" in tools.fs_fail("-moveFromLocal", "-f", "d/d", ".")
    assert tools.fs("-cat", "d/d/x", "d/d/d/x") == "outerinner"


def test_a_pattern_that_ends_in_a_slash_removes_only_directories(tools):
    assert tools.fs("-rm", "-r", "d/*/") == "Deleted d/sub\n"


def test_a_copy_is_no_more_open_than_its_original(tools):
    tools.fs("-chmod", "-R", "go=", "d")
    tools.fs("-put", "d", "hdfs:///d")
    assert [mode_of(tools.root / p) for p in ("d", "d/sub", "d/x")] == [0o700, 0o700, 0o600]
    tools.fs("-chmod", "u+x,g=rw", "a")
    tools.fs("-cp", "-p", "a", "b")
    assert tools.fs("-stat", "%a %y", "b") == "764 2023-11-14 22:13:20\n"


def test_touching(tools):
    tools.fs("-touchz", "new", "d/_SUCCESS")
    tools.fs("-touch", "-c", "never")
    tools.fs("-touch", "-m", "-t", "20200229:010203", "a")
    assert tools.fs("-stat", "%b %y %x", "a") == "3 2020-02-29 01:02:03 2023-11-14 22:13:20\n"
    assert sorted(os.listdir(tools.dir)) == ["a", "d", "new"]
    tools.fs("-chown", f"{os.getuid()}:{os.getgid()}", "a")
    assert "no user 'no such one'" in tools.fs_fail("-chown", "no such one", "a")


def test_an_interrupted_copy_leaves_nothing(tools):
    tools.fs("-mkdir", "hdfs:///in")
    with tools.start("hadoop", "fs", "-put", "-", "hdfs:///in/f") as put:
        put.stdin.write(b"half")
        put.stdin.flush()
        wait_until(lambda: b"half" in tree(tools.root).values(), "the first bytes")
        assert not (tools.root / "in/f").exists()
        put.terminate()
        put.communicate()
    assert (put.returncode, tree(tools.root)) == (-signal.SIGTERM, {"in": None})


def test_of_two_copies_to_one_name_the_first_stays(tools):
    with tools.start("hadoop", "fs", "-put", "-", "hdfs:///f") as slow:
        wait_until(lambda: tree(tools.root), "the slow copy to begin")
        tools.fs("-put", "a", "hdfs:///f")
        assert slow.communicate(b"late")[1] == b"put: `hdfs:///f': File exists\n"
    assert tree(tools.root) == {"f": b"hi\n"}


@pytest.mark.parametrize("words", ["-moveFromLocal d n", "-put -f d/z a", "-appendToFile d/z a"])
def test_a_write_that_fails_halfway_changes_nothing(tools, words):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    tools.write("d/z", bytes(1 << 20))
    before = tree(tools.dir)
    assert "File too large" in tools.fs_fail(*words.split(), preexec_fn=limit_files)
    assert tree(tools.dir) == before


def test_a_move_to_another_file_system(tools):
    (tools.dir / "d/z").symlink_to("x")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as other:
        tools.fs("-mv", "d", other)
        assert tree(Path(other, "d")) == {**SAMPLE, "z": b"xx"}
    assert os.listdir(tools.dir) == ["a"]


def test_links_are_not_followed_out_of_a_tree(tools):
    for name in ("removed", "moved", "changed"):
        tools.write(f"{name}/own")
        (tools.dir / name / "link").symlink_to("../d")
    (tools.dir / "top").symlink_to("d")
    tools.fs("-rm", "-r", "removed", "top/")
    tools.fs("-moveFromLocal", "moved", "hdfs:///")
    tools.fs("-chmod", "-R", "700", "changed")
    assert sorted(os.listdir(tools.dir)) == ["a", "changed", "d"]
    assert tree(tools.dir / "d") == tree(tools.root / "moved/link") == SAMPLE
    assert mode_of(tools.dir / "d/x") == 0o644


def test_a_loop_of_links_ends(tools):
    (tools.dir / "d/sub/up").symlink_to("..")
    assert tools.fs("-du", "-s", "d") == "7  7  d\n"
    assert "part of this copy" in tools.fs_fail("-put", "d", "hdfs:///d")
    assert tree(tools.root) == {}


def test_a_root_is_not_removed(tools):
    tools.fs("-put", "d", "hdfs:///d")
    for spelling in ("hdfs:///", "hdfs:///d/..", "hdfs:////.", tools.root, tools.root / "d/.."):
        assert "Is the root" in tools.fs_fail("-rm", "-r", "-f", spelling)
    assert "Is the root" in tools.fs_fail("-mv", "hdfs:///", "elsewhere")
    assert "Is the root" in tools.fs_fail("-rmdir", "/")
    assert "Ends in . or .." in tools.fs_fail("-rm", "-r", "d/sub/..")
    assert "not a path" in tools.fs_fail("-rm", "-r", "-f", "")
    assert tree(tools.root / "d") == tree(tools.dir / "d") == SAMPLE


@pytest.mark.parametrize("path", ["hdfs:///../x", "hdfs:///a/../../x", "hdfs:///{..,a}/x"])
def test_dots_cannot_leave_the_default_storage(tools, private, path):
    tools.write(tools.root.parent / "x", "outside")
    assert "cannot lead above" in tools.fs_fail("-cat", path)
    job = ["run", "wordcount", path, tools.dir / "out"]
    assert "cannot lead above" in private.fail(*job, env=tools.env)


def test_where_the_default_storage_is(tools):
    tools.fs("-touchz", "hdfs:///personal")
    assert (tree(tools.root), mode_of(tools.root)) == ({"personal": b""}, 0o700)
    tools.env["WEFT_CONF"] = str(tools.write("conf", f"weft.hdfs.root = {tools.dir}/r/file/\n"))
    tools.fs("-touchz", "hdfs:///1")
    tools.env["WEFT_HDFS_ROOT"] = f"file://{tools.dir}/r/variable"
    tools.fs("-touchz", "hdfs:///2")
    tools.fs(f"-Dweft.hdfs.root={tools.dir}/r/flag", "-touchz", "hdfs:///3")
    assert set(tree(tools.dir / "r")) == {
        "file",
        "file/1",
        "variable",
        "variable/2",
        "flag",
        "flag/3",
    }
    assert "absolute path" in tools.fs_fail("-D", "weft.hdfs.root=r", "-ls", "hdfs:///")
    assert "comment" in tools.fs_fail(f"-Dweft.hdfs.root={tools.dir}/r # shared", "-ls", "hdfs:///")
    assert not (tools.dir / "r # shared").exists()


def test_a_host_must_be_mapped(tools):
    said = tools.fs_fail("-mkdir", "-p", "hdfs://nn:8020/x")
    assert "hdfs:///PATH" in said and "weft.hdfs.hosts = nn:8020=" in said
    tools.env["WEFT_HDFS_HOSTS"] = f"nn, old:9000 = {tools.dir}/d"
    tools.fs("-cp", "hdfs://old:9000/x", "hdfs://NN:8020/x")
    assert tree(tools.root) == {"x": b"xx"}
    for other in ("old:90001", "old", "nn2"):
        assert "name node" in tools.fs_fail("-ls", f"hdfs://{other}/")
    assert "Is the root" in tools.fs_fail("-rm", "-r", "hdfs://old:9000")


def test_fs_and_jobs_agree_on_paths_without_a_scheme(tools, private):
    tools.env["WEFT_CONF"] = str(tools.write("conf", "fs.defaultFS = hdfs:///\n"))
    tools.fs("-mkdir", "-p", "in")
    tools.fs("-put", "a", "in")
    private.run("run", "wordcount", "in", "/counts", env=tools.env, cwd=tools.dir)
    tools.fs("-getmerge", "/counts", "merged")
    assert (tools.root / "user" / getpass.getuser() / "in/a").exists()
    assert tools.fs("-fs", "file:///", "-cat", "merged") == "hi\t1\n"


def test_the_rarer_columns(tools):
    a = tools.dir / "a"
    assert tools.fs("-checksum", "a") == "a\tNONE\n"
    assert tools.fs("-stat", "%u %g", "a") == f"{a.owner()} {a.group()}\n"
    assert " ".join(tools.fs("-count", "-q", "-v", "d").split()) == (
        "QUOTA REM_QUOTA SPACE_QUOTA REM_SPACE_QUOTA DIR_COUNT FILE_COUNT CONTENT_SIZE PATHNAME "
        "none inf none inf 2 4 7 d"
    )
    assert tools.fs("-count", "-u", "d").split() == ["none", "inf", "none", "inf", "d"]
    tools.write("odd/a\tb")
    assert tools.fs("-ls", "-q", "-C", "odd") == "odd/a?b\n"
    assert tools.fs("-cat", f"file://localhost{a}") == "hi\n"


def test_files_are_merged_and_appended_to_a_new_one(tools):
    tools.fs("-getmerge", "d/x", "a", "merged")
    tools.fs("-appendToFile", "merged", "a", "new")
    assert (tools.dir / "new").read_text() == "xxhi\nhi\n"


def test_a_tree_with_a_broken_link_is_not_moved_in_part(tools):
    (tools.dir / "d/sub/link").symlink_to("nowhere")
    before = tree(tools.dir)
    assert "Is a broken link" in tools.fs_fail("-moveFromLocal", "d", "new")
    assert tree(tools.dir) == before
