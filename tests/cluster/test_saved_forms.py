"""Each reader, on files as people save them: the clean file's result, or the cause by name.

`make test` runs a few forms of each reader, and between them every form. ALL_FORMS=1 runs them all.
"""

import bz2
import contextlib
import dataclasses
import gzip
import io
import lzma
import os
import shutil
import ssl
import subprocess
import tarfile
import zlib
from collections.abc import Callable

import pytest
from harness import free_address, read_parts, wait_until
from streaming import sequence_file

TABLE = "Zoë\t2\nann\t10\nZoë\t5\n"
CSV = 'name,n\n"Zoë, Z",2\nann,10\n"Zoë, Z",5\n'
SETTING = "mapreduce.output.textoutputformat.separator"
XML = f"""<configuration>
<property><name>{SETTING}</name><value>é</value></property>
</configuration>
"""
C_JOB = """#include <weft/job.h>
// a comment
static void map(struct weft_task *task, const struct weft_record *record)
{
    weft_emit(task, weft_text("é"), record->value);
}
WEFT_JOB(.name = "mine", \\
         .map = map);
"""


def tar(data):
    packed, entry = io.BytesIO(), tarfile.TarInfo("inner")
    entry.size = len(data)
    with tarfile.open(fileobj=packed, mode="w") as archive:
        archive.addfile(entry, io.BytesIO(data))
    return packed.getvalue()


@dataclasses.dataclass
class Form:
    save: Callable[[str], bytes] = str.encode
    name: str = "file{}"  # around the reader's suffix
    cause: str = ""  # what a refusal must say
    encoding: str = "utf-8"  # of the result
    is_link: bool = False


def of_bytes(change, **others):
    return Form(lambda text: change(text.encode()), **others)


TEXT_FORMS = {
    "crlf": Form(lambda text: text.replace("\n", "\r\n").encode(), cause="Windows line ends"),
    "cr": Form(lambda text: text.replace("\n", "\r").encode(), cause="CR"),
    "bom": Form(lambda text: text.encode("utf-8-sig"), cause="byte order mark"),
    "utf-16": Form(lambda text: text.encode("utf-16"), cause="UTF-16"),
    "utf-16-le": Form(lambda text: text.encode("utf-16-le"), cause="UTF-16"),
    "utf-16-be": Form(lambda text: text.encode("utf-16-be"), cause="UTF-16"),
    "latin-1": Form(lambda text: text.encode("latin-1"), cause="UTF-8", encoding="latin-1"),
    "blank-lines": Form(lambda text: f"{text}\n\n".encode()),
    "no-final-newline": Form(lambda text: text.rstrip("\n").encode()),
    "odd-path": Form(name="Mes données [1] (copy)/l'été{}"),
    "link": Form(is_link=True),
}
DATA_FORMS = TEXT_FORMS | {
    "upper-case-gz": of_bytes(gzip.compress, name="FILE{}.GZ"),
    "gzip-unnamed": of_bytes(gzip.compress, cause="add .gz"),
    "zlib-unnamed": of_bytes(zlib.compress, cause="add .deflate"),
    "gzip-twice": of_bytes(lambda d: gzip.compress(gzip.compress(d)), name="f{}.gz", cause="gzip"),
    "bzip2-as-gz": of_bytes(bz2.compress, name="file{}.gz", cause="gzip"),
    "plain-as-gz": Form(name="file{}.gz", cause="gzip"),
    "xz": of_bytes(lzma.compress, name="file{}.xz", cause="compressed with xz"),
    "tar-gz": of_bytes(lambda d: gzip.compress(tar(d)), name="f{}.tar.gz", cause="a tar archive"),
    "sqlite": Form(lambda _: b"SQLite format 3\0\x10\0" + bytes(600), cause="SQLite"),
    "compress": Form(lambda _: b"\x1f\x9d\x90a\x14\0", name="file{}.Z", cause="compress (.Z)"),
    "xls": Form(lambda _: b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), cause="Excel"),
}
CSV_FORMS = DATA_FORMS | {
    "semicolons": Form(lambda text: text.replace(",", ";").encode(), cause="--separator"),
    "decimal-comma": Form(
        lambda text: text.replace("10", '"10,0"').encode(), cause="decimal comma"
    ),
    "sep-line": Form(lambda text: f"sep=,\r\n{text}".encode(), cause="Excel's hint"),
    "title": Form(lambda text: f"Sales\n\n{text}".encode(), cause="a title"),
    "all-quoted": Form(lambda text: text.replace("ann,10", '"ann","10"').encode()),
}
# Streaming keeps Hadoop's rules, which take any bytes for text.
NO_TEXT = [name for name, form in DATA_FORMS.items() if form.cause and "-as-" not in name]
NO_TEXT = [name for name in NO_TEXT if "utf-16" in name or name not in TEXT_FORMS]
STREAM_FORMS = {name: form for name, form in DATA_FORMS.items() if name not in NO_TEXT}


@dataclasses.dataclass
class Reader:
    command: str  # FILE is the saved file, `word` holds one word, and `out` is the output
    content: str
    result: str
    forms: dict
    refuses: str = ""  # the forms of TEXT_FORMS that it need not read
    suffix: str = ""


UTF16 = "utf-16 utf-16-le utf-16-be"
SORTED = "Zoë\t2\nZoë\t5\nann\t10\n"
STREAM = "streaming -input word -output out"
ON_CSV = "--separator , --header FILE out"
READERS = {
    "wordcount": Reader("run wordcount FILE out", "é a\na\n", "a\t2\né\t1\n", DATA_FORMS, UTF16),
    **{
        name: Reader(f"run {command} out", TABLE, result, DATA_FORMS, f"cr {UTF16}")
        for name, command, result in [
            ("sort", "sort FILE", SORTED),
            ("distinct", "distinct FILE", SORTED),
            ("grep", "grep ^Z.*[25]$ FILE", "Zoë\t2\nZoë\t5\n"),
            ("groupby", "groupby --key 1 --sum 2 FILE", "Zoë\t7\nann\t10\n"),
            ("topk", "topk --key 2 --top 2 FILE", "ann\t10\nZoë\t5\n"),
            ("join", "join --left-key 2 --right-key 1 FILE keys", "5\tZoë\tfive\n"),
        ]
    },
    **{
        f"{name}-csv": Reader(
            f"run {name} {options}", CSV, result, CSV_FORMS, f"cr {UTF16}", ".CSV"
        )
        for name, options, result in [
            ("groupby", f"--key name --sum n {ON_CSV}", '"Zoë, Z",7\nann,10\n'),
            ("topk", f"--key n --top 2 {ON_CSV}", 'ann,10\n"Zoë, Z",5\n'),
        ]
    },
    "streaming": Reader(
        "streaming -input FILE -output out -mapper cat", TABLE, SORTED, STREAM_FORMS
    ),
    "conf": Reader(
        "run wordcount --conf FILE word out", f"# é\n{SETTING} = é\n", "wé1\n", TEXT_FORMS, UTF16
    ),
    "xml": Reader(f"{STREAM} -conf FILE -mapper cat", XML, "wé\n", TEXT_FORMS, "latin-1"),
    **{
        name: Reader(
            f"{STREAM} -files FILE#s -mapper s -reducer uniq", content, "é\t\n", TEXT_FORMS, refuses
        )
        for name, content, refuses in [
            ("sh", "#!/bin/sh\necho é\n", f"crlf cr bom {UTF16}"),
            ("perl", '#!/usr/bin/perl\nprint "é\\n";\n', f"cr {UTF16}"),
        ]
    },
    "c": Reader("run FILE word out", C_JOB, "é\tw\n", TEXT_FORMS, UTF16, ".c"),
    "secret": Reader("run wordcount --secret-file FILE word out", "", "w\t1\n", TEXT_FORMS, UTF16),
    "token": Reader("run wordcount --secret-file FILE word out", "", "w\t1\n", TEXT_FORMS, UTF16),
}


def combinations():
    for turn, (reader, described) in enumerate(READERS.items()):
        for number, form in enumerate(described.forms):
            is_rare = form not in DATA_FORMS and reader == "groupby-csv"
            if os.environ.get("ALL_FORMS") or is_rare or number % 4 == turn % 4:
                yield reader, form


def save(directory, form, suffix, content):
    path = directory / form.name.format(suffix)
    path.parent.mkdir(exist_ok=True)
    if form.is_link:
        path.symlink_to("target")
    path.write_bytes(form.save(content))
    return path


@pytest.fixture(scope="module")
def credentials(cluster):
    token = cluster.run("token", "create", "saved-forms", "--role", "operator").stdout
    return {"secret": (cluster.home / "secret").read_text(), "token": token}


@pytest.mark.parametrize(("reader_name", "form_name"), list(combinations()))
def test_the_clean_result_or_the_cause(cluster, credentials, tmp_path, reader_name, form_name):
    reader = READERS[reader_name]
    form = reader.forms[form_name]
    path = save(tmp_path, form, reader.suffix, credentials.get(reader_name, reader.content))
    (tmp_path / "word").write_text("w\n")
    (tmp_path / "keys").write_text("5\tfive\n")
    words = [word.replace("FILE", str(path)) for word in reader.command.split()]
    if form_name in reader.refuses.split() or (form.cause and form_name not in TEXT_FORMS):
        assert form.cause in cluster.fail(*words, cwd=tmp_path).replace(str(tmp_path), "")
        assert not (tmp_path / "out").exists()
        return
    cluster.run(*words, cwd=tmp_path)
    lines = b"".join(read_parts(tmp_path / "out")).decode(form.encoding).split("\n")
    # To sort and streaming, a blank line is a record like any other.
    assert [line for line in lines if line.strip("\t")] == reader.result.splitlines()


def test_streaming_remarks_on_what_is_no_text(stream):
    for name in NO_TEXT:
        form = DATA_FORMS[name]
        stream.write("in/" + form.name.format(name).replace(".xz", ""), form.save(TABLE))
    stream.run(data=TABLE, mapper="wc -c")
    assert f"was read as text, as in Hadoop (files: {len(NO_TEXT)})" in stream.said


@pytest.mark.parametrize("line", [b"\xff\xfe\tbytes\n", b"Obj\x01field\t1\n", b"{\\rtf1\ttext}\n"])
def test_streaming_passes_on_lines_that_only_start_like_something_else(stream, line):
    assert stream.run(data=line, mapper="cat") == line


def test_a_partition_file_of_text_is_refused(stream):
    job = {"mapper": "cat", "partitioner": "TotalOrderPartitioner", "numReduceTasks": 2}
    stream.write("_partition.lst", "m\n")
    assert "not a SequenceFile" in stream.fail(data="a\n", **job)
    stream.write("mes clés", sequence_file("Text", "NullWritable", [(b"\1m", b"")]))
    named = {"total.order.partitioner.path": "mes clés"}
    assert stream.parts(settings=named, **job) == [b"a\t\n", b""]


def test_aws_credentials(s3, store, bucket, tmp_path):
    bucket.put({"a": b"here"})
    del s3.env["AWS_ACCESS_KEY_ID"], s3.env["AWS_SECRET_ACCESS_KEY"]
    keys = f"aws_access_key_id = {store.key_id}\naws_secret_access_key = {store.secret}\n"
    for name, form in TEXT_FORMS.items():
        (tmp_path / name).mkdir()
        path = save(tmp_path / name, form, "", f"# é\n[default]\n{keys}")
        s3.env["AWS_SHARED_CREDENTIALS_FILE"] = str(path)
        if name in UTF16.split():
            assert form.cause in s3.fail("fs", "-cat", bucket / "a")
        else:
            assert s3.run("fs", "-cat", bucket / "a").stdout == "here"


def certificate_at(address):
    host, port = address.split(":")
    with contextlib.suppress(ConnectionRefusedError):
        return ssl.get_server_certificate((host, int(port)), timeout=30)


def test_status_certificates(private, tmp_path):
    private.run("init", tmp_path)
    key = "-newkey", "ed25519", "-nodes", "-keyout", "-"
    command = ["openssl", "req", "-x509", *key, "-subj", "/CN=mine"]
    pem = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    for name, form in TEXT_FORMS.items():
        (tmp_path / name).mkdir()
        path, address = save(tmp_path / name, form, "", pem), free_address()
        args = [
            "master",
            "--secret-file",
            tmp_path / "secret",
            "--state",
            tmp_path / name / "state",
        ]
        args += ["--listen", free_address(), "--status", address, "--status-cert", path]
        if name in f"cr {UTF16}".split():
            assert "with LF or CRLF, not DER or UTF-16" in private.fail(*args)
            continue
        with private.start(*args) as master:
            try:
                served = wait_until(lambda address=address: certificate_at(address), name)
            finally:
                master.kill()
        assert served in pem


@pytest.mark.parametrize(
    ("data", "allowing"),
    [(b"10%\r20%\rdone", "weft.input.allow.cr"), (b"a\0b\0c\0", "weft.input.allow.binary")],
)
def test_a_file_that_only_looks_wrong_can_be_read(cluster, tmp_path, data, allowing):
    (tmp_path / "in").write_bytes(data)
    cluster.fail("run", "sort", "in", "out", cwd=tmp_path)
    cluster.run("run", "sort", f"-D{allowing}=true", "in", "out", cwd=tmp_path)
    assert read_parts(tmp_path / "out") == [data + b"\n"]


@pytest.mark.parametrize("form", ["crlf", "bom"])
def test_patterns_from_a_file_do_not_silently_miss(private, tmp_path, form):
    (tmp_path / "in").write_text(TABLE)
    patterns = TEXT_FORMS[form].save("ann\nZo\n").decode().rstrip("\n")
    said = private.fail("run", "grep", "-e", patterns, "in", "out", cwd=tmp_path)
    assert TEXT_FORMS[form].cause in said


def test_inputs_that_count_twice_are_named(cluster, tmp_path):
    def said(*inputs):
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        return cluster.run("run", "sort", *inputs, "out", cwd=tmp_path).stderr

    folder = tmp_path / "in"
    folder.mkdir()
    for name in "a.csv", "b.csv":
        (folder / name).write_text(TABLE)
    assert "reading" not in said("in", "in")
    assert "a.csv twice, as both" in said("in", "in/a.csv")
    (folder / "latest").symlink_to("b.csv")
    (folder / "a.csv~").write_text(TABLE)
    (folder / "a.csv.gz").write_bytes(gzip.compress(TABLE.encode()))
    notes = said("in")
    assert "one file twice" in notes
    assert "a.csv~, though it is named like a backup" in notes
    assert "a.csv.gz, which may be a copy" in notes
    assert "reading" not in said("in/*.csv")


def test_a_pipe_is_refused_with_what_to_do(private, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path in "/dev/stdin", "/dev/fd/0", "pipe", "-":
        said = private.fail("run", "sort", path, "out", cwd=tmp_path, stdin=subprocess.PIPE)
        assert "save its data to a file first" in said


def test_a_umask_cannot_lock_the_owner_out(private, tmp_path):
    (tmp_path / "in").write_text(TABLE)
    private.run("run", "sort", "in", "out", cwd=tmp_path, umask=0o277)
    modes = [(tmp_path / name).stat().st_mode & 0o777 for name in ("out", "out/part-00000")]
    assert modes == [0o700, 0o600]
