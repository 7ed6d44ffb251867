"""`weft run my_job.c`: compiling, its cache, and what is refused."""

import subprocess

import pytest
from harness import ROOT, WEFT, read_parts

SOURCE = """#include <weft/job.h>
#include "word.h"

static void map(struct weft_task *task, const struct weft_record *record)
{
    weft_emit(task, record->value, weft_text(WORD));
}

WEFT_JOB(.map = map);
"""


@pytest.fixture
def project(tmp_path):
    (tmp_path / "my job.c").write_text(SOURCE)
    (tmp_path / "word.h").write_text('#ifndef WORD\n#define WORD "old"\n#endif\n')
    (tmp_path / "in").write_text("line\n")
    return tmp_path


def test_a_job_is_compiled_again_only_if_it_changed(private, project):
    (project / "cc").write_text(f'#!/bin/sh\necho "$@" >>{project}/calls\nexec cc "$@"\n')
    private.env["CC"] = f"sh {project}/cc"

    def run(out):
        private.run("run", "my job.c", "in", out, cwd=project)
        return read_parts(project / out), (project / "calls").read_text().count("-shared")

    assert run("first") == run("second") == ([b"line\told\n"], 1)
    private.env["WEFT_CFLAGS"] = '-DWORD="flag"'
    assert run("third") == ([b"line\tflag\n"], 2)
    del private.env["WEFT_CFLAGS"]
    (project / "word.h").write_text('#define WORD "new"\n')
    assert run("fourth") == ([b"line\tnew\n"], 3)
    assert len(list((private.home / "cache-home").rglob("*.so"))) == 3


def test_a_compiled_job_stays_as_it_is_for_whoever_is_shipping_it(private, project):
    """While the first weft compiles, a second one compiles and runs the same job."""
    describe = 'stat -c "%i %y" "$XDG_CACHE_HOME"/weft/*/*.so*'
    (project / "cc").write_text(f"""case "$*" in *-shared*) if mkdir once; then
            {WEFT} run "my job.c" in second && {describe} >made; fi; esac
        exec cc "$@"\n""")
    private.env["CC"] = f"sh {project}/cc"
    for out in "first", "third":
        private.run("run", "my job.c", "in", out, cwd=project)
        now = subprocess.check_output(describe, shell=True, env=private.env)
        assert now == (project / "made").read_bytes()


@pytest.mark.parametrize(
    ("old", "new", "messages"),
    [
        ("record->value", "record->line", ["my job.c:6:", "line", "my job.c does not compile"]),
        ("word.h", "absent.h", ["absent.h", "my job.c does not compile"]),
        ("weft_emit", "weft_emitt", ["weft_emitt", "my job.c does not compile"]),
        ("weft_emit(", "void gone(); gone(", ["cannot load the job my job.c", "gone"]),
        ("WEFT_JOB(.map = map);", "", ["my job.c: it has no WEFT_JOB()"]),
        (".map = map", '.name = "idle"', ["idle: the job has no map"]),
    ],
)
def test_mistakes_are_shown(private, project, old, new, messages):
    (project / "my job.c").write_text(SOURCE.replace(old, new))
    said = private.fail("run", "my job.c", "in", "out", cwd=project)
    assert all(message in said for message in messages), said


def test_without_a_source_or_a_compiler(private, project):
    assert "job absent.c: No such file" in private.fail("run", "absent.c", "in", "out", cwd=project)
    private.env["PATH"] = str(project)
    private.env.pop("CC", None)
    said = private.fail("run", "my job.c", "in", "out", cwd=project)
    assert "needs a C compiler: install gcc, or set CC" in said


def test_another_version_of_the_header_is_refused(private, project):
    header = (ROOT / "common/include/weft/job.h").read_text()
    (project / "weft").mkdir()
    (project / "weft/job.h").write_text(
        header.replace("define WEFT_API_VERSION ", "define WEFT_API_VERSION 9")
    )
    subprocess.run(
        ["cc", "-I.", "-shared", "-fPIC", "-oold.so", "my job.c"], check=True, cwd=project
    )
    said = private.fail("run", "old.so", "in", "out", cwd=project)
    assert "old.so: it was compiled for another version of weft/job.h; compile it again" in said


@pytest.mark.parametrize(
    ("fields", "call", "words"),
    [
        (".configure = configure", "weft_emit(task, WEFT_EMPTY, WEFT_EMPTY)", "in configure"),
        (
            ".configure = configure",
            'weft_emit_to(task, "a", WEFT_EMPTY, WEFT_EMPTY)',
            "in configure",
        ),
        (".configure = configure", "job->next = job", "cannot change `next`"),
        (".map_setup = set_up", "weft_write(task, WEFT_EMPTY)", "outside write"),
        (
            ".map_setup = set_up",
            'weft_close(weft_open(task, "word.h", 0))',
            "not among its input",
        ),
        (".fold = weft_add_int64, .fold_size = 8", "", "3 bytes, but its fold_size is 8"),
        (".spread_keys = true", "", "needs total_order"),
    ],
)
def test_a_misuse_of_the_api_fails_the_job(private, project, fields, call, words):
    hooks = f"""static void configure(struct weft_task *task, struct weft_job *job) {{ {call}; }}
        static void set_up(struct weft_task *task) {{ configure(task, NULL); }}
        WEFT_JOB({fields}, """
    (project / "my job.c").write_text(SOURCE.replace("WEFT_JOB(", hooks))
    assert words in private.fail("run", "my job.c", "in", "out", cwd=project)
    assert not (project / "out").exists()
