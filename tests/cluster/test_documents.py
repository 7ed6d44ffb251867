"""What the repository says about weft."""

import os
import re
from pathlib import Path

import pytest
from harness import ROOT, free_address, read_parts
from manual import NO_CLUSTER, PAGES, Desk, anchors_of, blocks_of, commands_of, documented, prose_of
from s3_fixtures import variables_for

COMPOSE = "tests/compose/test_compose.py"
STATE = "tests/cluster/test_state.py"
SYSTEMD = "tests/install/test_systemd.py"
TARGETS = "tests/manual/test_targets.py"
NOT_RUN = None

# Each block of commands is run here unless it is in this table, by its page and a piece of its
# text. The value is the file that runs it: a test that reads the block from the page, or a script.
RUN_ELSEWHERE = {
    ("README.md", "scripts/demo"): ".ci/run",
    ("README.md", "docker compose up"): COMPOSE,
    ("CONTRIBUTING.md", "scripts/install-packages"): TARGETS,
    ("CONTRIBUTING.md", "simulator trace"): TARGETS,
    ("docs/containers.md", "--scale"): COMPOSE,
    ("docs/containers.md", "my_job.c"): COMPOSE,
    ("docs/containers.md", "--role user"): COMPOSE,
    ("docs/containers.md", "--profile s3"): COMPOSE,
    ("docs/failures.md", "make chaos"): TARGETS,
    ("docs/fuzzing.md", "FUZZ_SECONDS"): TARGETS,
    ("docs/fuzzing.md", "make fuzzer"): TARGETS,
    ("docs/hadoop-commands.md", "-r hadoop"): "tests/manual/test_mrjob.py",
    ("docs/installing.md", "--now weft-master"): SYSTEMD,
    ("docs/installing.md", "--now weft-worker"): SYSTEMD,
    ("docs/installing.md", "kubectl apply"): "tests/manual/test_kubernetes.py",
    ("docs/installing.md", "kubectl exec"): NOT_RUN,  # it takes a node, and the page says so
    ("docs/monitoring.md", "--cacert"): "tests/cluster/test_status_access.py",
    ("docs/performance.md", "make bench"): TARGETS,
    ("docs/state.md", "VACUUM"): STATE,
    ("docs/state.md", "damaged"): STATE,
    ("docs/storage.md", "make bench-s3"): TARGETS,
}

ON_A_CLUSTER = [f"docs/{name}.md" for name in ("api", "monitoring", "pages", "sharing", "tuning")]

# What some of each page's output directories then hold.
ANSWERS = {
    "docs/built-in-jobs.md": {"ranked": b"bob,10\nada,9\n", "timeouts": b"Timed out\n"},
    "docs/cluster.md": {"counts": b"a\t1\nb\t2\n"},
    "docs/security.md": {"data/ada/counts": b"a\t1\nb\t2\n"},
    "docs/streaming.md": {"sorted": b"ada\t10\t\nada\t9\t\n"},
    "docs/table-jobs.md": {"by-user": b"ada\t2\t12\n", "by-city": b"Oslo,2026,1.5\n"},
    "docs/writing-jobs.md": {"output": b"a\t8\nb\t3\n"},
}


def commands_to_run(page):
    pieces = [piece for where, piece in RUN_ELSEWHERE if where == page]
    return "".join(text for text in commands_of(page) if not any(p in text for p in pieces))


def text_in(language, page):
    return "".join(block.text for block in blocks_of(page) if block.language == language)


def make_targets():
    rules = [ROOT / "Makefile", *ROOT.glob("*/rules.mk"), *ROOT.glob("*/*/rules.mk")]
    return {target for path in rules for target in re.findall(r"(?m)^([\w-]+):", path.read_text())}


def prepare(page, desk, request):
    """Sets the scene. Returns the page's variables, and what stands for its placeholders."""
    if page in ON_A_CLUSTER:
        job = desk.json("run", "wordcount", desk.checkout / "book.txt", desk.home / "first")["id"]
        token = desk.run("token", "create", "reader").stdout.strip()
        first, _ = (node["name"] for node in desk.json("node", "list"))
        return {"TOKEN": token}, {
            "job_1700000000000_0001": job,
            "127.0.0.1:8088": desk.status_address,
            "10.0.0.7:8042": first,
            "10.0.0.8": first.rpartition(":")[0],
        }
    if page == "docs/cluster.md":
        status = {"weft master ": f"weft master --status {free_address()} "}
        return {**NO_CLUSTER, "WEFT_MASTER": free_address()}, status
    if page == "docs/security.md":
        if os.geteuid() != 0:
            pytest.skip("it takes root to let a worker switch user")
        data = desk.checkout / "data"
        (data / "ada").mkdir(parents=True)
        (data / "ada").chmod(0o777)
        (data / "book.txt").write_text("b a b\n")
        places = {"/data/": f"{data}/", " /scratch": f" {desk.home}/scratch"}
        return {}, {"HOST:8032": desk.address, **places}
    if page == "docs/storage.md":
        store, bucket = request.getfixturevalue("store"), request.getfixturevalue("bucket")
        url = f"http://{store.address}"
        return {**NO_CLUSTER, "no_proxy": "*"}, {
            "http://minio.internal:9000": url,
            "s3://corpus/": bucket / "",
            **{f"{name}=...": f"{name}={key}" for name, key in variables_for(store, url).items()},
        }
    if page == "docs/writing-jobs.md":
        (desk.checkout / "longest.c").write_text(text_in("c", page))
    return NO_CLUSTER, {"--rows 10000000": "--rows 1000"}


@pytest.mark.parametrize("page", [page for page in PAGES if commands_to_run(page)])
def test_a_pages_commands_work_in_order(page, request):
    with Desk(2 if page in ON_A_CLUSTER else 0, text_in("ini", page)) as desk:
        variables, placeholders = prepare(page, desk, request)
        commands = commands_to_run(page)
        foreign = re.findall(r"https?://[^\s/]+|\b\d+(?:\.\d+){3}(?::\d+)?", commands)
        assert {*foreign} <= {*placeholders}, "give each address a stand-in, in prepare()"
        for placeholder, value in placeholders.items():
            commands = commands.replace(placeholder, value)
        switches_user = page == "docs/security.md"
        desk.type(commands, variables, "-all,+setuid,+setgid,+kill" if switches_user else None)
        for output, answer in ANSWERS.get(page, {}).items():
            assert b"".join(read_parts(desk.checkout / output)) == answer


def test_each_built_in_jobs_help_has_an_example_that_works():
    with Desk(0) as desk:
        jobs = re.findall(r"(?m)^  ([a-z]+)   *[a-z]", desk.run("run", "--help").stdout)
        assert len(jobs) >= 10
        examples = [desk.run("run", job, "--help").stdout.splitlines()[-1] for job in jobs]
        assert [example.split()[2] for example in examples] == jobs
        commands = "\nrm -rf out\n".join(examples).replace("--rows 10000000", "--rows 1000")
        desk.type(commands, NO_CLUSTER)


@pytest.mark.parametrize(("page", "piece"), RUN_ELSEWHERE)
def test_a_block_that_is_run_elsewhere_has_its_runner(page, piece):
    block, runner = documented(page, piece), RUN_ELSEWHERE[page, piece]
    if runner is NOT_RUN:
        return
    text = (ROOT / runner).read_text()
    if runner.endswith(".py"):
        assert f'documented("{page}", "{piece}")' in text
    else:
        assert {line.partition("#")[0].strip() for line in block.splitlines()} <= {
            *text.split("\n")
        }


def test_links_lead_somewhere():
    broken = []
    for page in PAGES:
        for link in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"]+)', prose_of(page)):
            path, _, anchor = link.partition("#")
            target = Path(page).parent / path if path else Path(page)
            if not (ROOT / target).exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page}: {link}")
    assert broken == []


def test_the_readme_lists_every_page():
    listed = re.findall(r"\]\(([^)]+)\)", prose_of("README.md"))
    assert {*PAGES} - {*listed} == {"README.md"}


def test_each_fault_names_tests_that_exist():
    sources = "".join(f"{path.stem} {path.read_text()}" for path in ROOT.glob("tests/cluster/*.py"))
    tests = " ".join(re.findall(r"\btest_\w+", sources))
    table = prose_of("docs/failures.md").partition("## Faults and their tests")[2].split("##")[0]
    cells = " ".join(re.findall(r"(?m)\|([^|]*)\|$", table))
    names = re.findall(r"`(\w+)`", cells)
    assert names and [name for name in names if name not in tests] == []


def test_the_files_targets_and_settings_that_pages_name_exist():
    settings, targets, unknown = (ROOT / "docs/settings.md").read_text(), make_targets(), []
    directories = "client|common|conf|examples|master|proto|scripts|tests|worker"
    for page in PAGES:
        text = (ROOT / page).read_text()
        paths = re.findall(rf"`((?:{directories})/[a-z0-9_./*-]*)[` ]", text)
        unknown += [(page, path) for path in paths if not any(ROOT.glob(path))]
        named = re.findall(r"(?m)(?:^|`|sudo )make ([a-z][\w-]*)", text)
        unknown += [(page, f"make {target}") for target in named if target not in targets]
        names = re.findall(r"[` ](weft\.[a-z0-9]+(?:\.[a-z]+)+)[`=]", text)
        unknown += [(page, name) for name in names if f"`{name}`" not in settings]
    assert unknown == []


def test_the_settings_page_is_current(private):
    table = private.run("settings").stdout
    current = (ROOT / "docs/settings.md").read_text().endswith("\n\n" + table)
    assert current, "run scripts/update-settings-page"


def test_the_commented_settings_are_valid(private, tmp_path):
    (tmp_path / "in").write_text("word\n")
    for number, sample in enumerate(["conf/weft.conf", "conf/container/weft.conf"]):
        conf = tmp_path / "weft.conf"
        text = re.sub(r"(?m)^#(?=\w)", "", (ROOT / sample).read_text())
        conf.write_text(re.sub(r"(?m)^weft\.master .*", "", text))
        args = ["--quiet", "--conf", conf, tmp_path / "in", tmp_path / f"out-{number}"]
        assert private.run("run", "wordcount", *args).stderr == ""


def test_the_sample_settings_are_what_init_writes(private, tmp_path):
    private.run("init", tmp_path / "new")
    assert (tmp_path / "new/weft.conf").read_text() == (ROOT / "conf/weft.conf").read_text()
    assert (tmp_path / "new/secret").stat().st_mode & 0o777 == 0o600
