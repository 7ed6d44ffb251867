"""The web pages and reports, in a real browser."""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from chromium import Browser, query
from harness import BUILD, Cluster, wait_until
from status_client import Api, new_token
from terminal import Terminal
from unruly import BIG, SECRET, SHOWN, attempt_of, unruly_job

ATTEMPT = '[aria-label="Selected attempt"]'
LOG = '[aria-label="Log"]'
JOB_ROWS = '[aria-label="Jobs"] tbody tr'

# Where on the timeline a colour of the style sheet is: its first pixel, and how many it has.
FIND_COLOR = """(name => {
    const canvas = document.querySelector('canvas');
    const hex = getComputedStyle(canvas).getPropertyValue('--' + name).trim();
    const wanted = [1, 3, 5].map(at => parseInt(hex.slice(at, at + 2), 16));
    const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext('2d');
    copy.drawImage(canvas, 0, 0);
    const {data} = copy.getImageData(0, 0, canvas.width, canvas.height);
    let first, pixels = 0;
    for (let i = 25 * canvas.width; i < data.length / 4; i++)  // below the axis
        if (wanted.every((value, part) => data[4 * i + part] === value) && !pixels++) first = i;
    return pixels && {x: first % canvas.width, y: Math.floor(first / canvas.width), pixels};
})"""


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    with Browser(tmp_path_factory.mktemp("browser")) as started:
        yield started


@pytest.fixture
def browser(chromium):
    """Fails a test whose pages log an error, ask another host, or take a job's text for markup."""
    chromium.problems.clear()
    chromium.requests.clear()
    chromium.set_screen()
    yield chromium
    assert chromium.evaluate("document.images.length") == 0
    chromium.open("about:blank")
    assert chromium.problems == []
    assert all(re.match(r"http://127\.0\.0\.1:|file:|data:", url) for url in chromium.requests)


def visit(browser, cluster, *job):
    browser.open(re.search(r"http\S+", cluster.run("ui", *job).stdout)[0])
    browser.wait_for(query("main h1"))


def card(name):
    return f'[aria-label="{name}"]'


def find_color(browser, name):
    return browser.wait_for(f"{FIND_COLOR}({name!r})")


@pytest.fixture(scope="module")
def finished(cluster, tmp_path_factory):
    return cluster.json(*unruly_job(tmp_path_factory.mktemp("done"), "count", "pass"))["id"]


def check_finished_job(browser):
    browser.wait_for_text(card("Bytes per reducer"), "3 reducers")
    assert SHOWN in browser.text("h1") and "Succeeded" in browser.text("h1")
    assert SHOWN in browser.evaluate("document.title")
    fullest = browser.text(f"{card('Bytes per reducer')} tbody tr")
    assert SHOWN[:40] in fullest and "100 records" in fullest
    counters = browser.text(card("Counters"))
    assert f"group {SHOWN}\nname {SHOWN}\t2" in counters and f"big\t{BIG:,}" in counters
    settings = browser.text(card("Settings"))
    assert f"my.note\t{SHOWN}" in settings and "my.password\t********" in settings
    assert SECRET not in browser.text("body")
    assert find_color(browser, "map")


def check_failed_job(browser):
    browser.wait_for_text(card("Why it failed"), f"last {SHOWN}")
    assert "status 3" in browser.text(f"{card('Why it failed')} .cause")
    assert "first line" not in browser.text("body")
    browser.click("button", "Show its log")
    browser.wait_for_text(LOG, "first line")
    assert f"log {SHOWN}" in browser.text(LOG) and SECRET not in browser.text("body")
    assert find_color(browser, "failed")


def test_a_running_job_is_followed_to_its_end(browser, cluster, gate, tmp_path):
    job = cluster.json(*unruly_job(tmp_path, "count", gate.order), "--detach")["id"]
    visit(browser, cluster)
    browser.wait_for_text(f"{card('Latest jobs')} tbody tr", "Running")
    browser.click(f'a[href="#/jobs/{job}"]')
    browser.wait_for_text(card("Progress"), "1 of 2 tasks")
    browser.click(f"{card('Longest attempts')} button", "map 1")
    browser.wait_for_text(LOG, f"log {SHOWN}")
    browser.wait_for_text(ATTEMPT, f"Status\n{SHOWN}")
    assert "Running" in browser.text(ATTEMPT) and "through the gate" not in browser.text(LOG)
    browser.wait_for_text(card("Progress"), "Lagging: map 1")
    browser.click("input[type=search]")
    gate.open()
    browser.wait_for_text(LOG, "through the gate")
    browser.wait_for_text("h1", "Succeeded")
    check_finished_job(browser)
    assert not browser.text(card("Progress"))
    browser.press(*"big")  # the focus has outlived the refreshes
    assert browser.text(f"{card('Counters')} .groups").split() == ["sizes", "big", f"{BIG:,}"]


def test_a_failures_cause_and_log_are_a_click_away(browser, cluster, failed):
    visit(browser, cluster, failed)
    check_failed_job(browser)


def test_the_timeline_by_mouse(browser, cluster, failed):
    visit(browser, cluster, failed)
    bar = find_color(browser, "failed")
    canvas = browser.box("canvas")
    x, y = canvas["x"] + bar["x"] + 1, canvas["y"] + bar["y"] + 2
    browser.mouse("Moved", x, y)
    browser.wait_for_text("[role=tooltip]", "status 3")
    browser.mouse("Pressed", x, y)
    browser.mouse("Released", x, y)
    browser.wait_for_text(ATTEMPT, attempt_of(failed, 0)[:-1])
    browser.click("button", "Close")
    browser.await_paint()
    whole = browser.evaluate(f"{query('canvas')}.toDataURL()")
    canvas = browser.box("canvas")
    for kind, share in ("Pressed", 0.3), ("Moved", 0.4), ("Released", 0.4):
        browser.mouse(kind, canvas["x"] + share * canvas["width"], canvas["y"] + 30)
    browser.await_paint()
    assert browser.evaluate(f"{query('canvas')}.toDataURL()") != whole
    browser.click("button", "All")
    browser.wait_for(f"{query('canvas')}.toDataURL() === {whole!r}")


def test_the_keyboard_reaches_every_attempt(browser, cluster, finished, failed):
    visit(browser, cluster, finished)
    check_finished_job(browser)
    for _ in range(20):
        if browser.evaluate("document.activeElement.tagName") != "CANVAS":
            browser.press("Tab")
    reached = set()

    def reaches_another(*keys):
        browser.press(*keys)
        before = len(reached)
        reached.add(browser.text(f"{ATTEMPT} h3").split("\n")[0])
        return len(reached) > before

    more_lanes = reaches_another("Home")
    while more_lanes:
        while reaches_another("ArrowRight"):
            pass
        more_lanes = reaches_another("ArrowDown", "Home")
    assert reached == {"map 0", "map 1", "reduce 0", "reduce 1", "reduce 2"}
    browser.press("Escape")
    assert browser.evaluate(f"{query(ATTEMPT)}.hidden")

    visit(browser, cluster, failed)
    find_color(browser, "failed")
    browser.evaluate(f"{query('canvas')}.focus()")
    for number in 0, 1, 0:
        browser.press("f")
        assert attempt_of(failed, 0, number) in browser.text(ATTEMPT)


def test_the_job_list_filters_and_turns_pages(browser, cluster, failed, tmp_path):
    (tmp_path / "in").write_text("word\n")
    for number in range(3):
        name = f"-Dmapreduce.job.name=R&D #{number}."
        cluster.run("run", "wordcount", name, tmp_path / "in", tmp_path / str(number))
    visit(browser, cluster)
    browser.click("nav a", "Jobs")
    browser.wait_for_text(JOB_ROWS, "R&D #0.")
    browser.open(browser.evaluate("location.href").replace("limit=50", "limit=2"))
    browser.click("input")
    browser.press(*"r&d #")
    browser.wait_for_text(".pager", "1–2 of 3")
    assert "R&D #2." in browser.text(JOB_ROWS)
    browser.click("button", "Older")
    browser.wait_for_text(".pager", "3–3 of 3")
    browser.open(browser.evaluate("location.href"))
    browser.wait_for_text(JOB_ROWS, "R&D #0.")

    browser.evaluate(f"location.hash = '#/jobs?state=FAILED&q={failed}'")
    browser.wait_for_text(".pager", "1–1 of 1")
    assert SHOWN in browser.text(JOB_ROWS) and "status 3" in browser.text(JOB_ROWS)
    browser.click("input")
    browser.press("x")
    browser.wait_for_text("main", "No job matches")


def test_pages_fit_a_phone_in_the_dark(browser, cluster, finished, failed):
    browser.set_screen(360, 700, dark=True)
    visit(browser, cluster)
    pages = {
        "": "Workers",
        "jobs": "Newer",
        f"jobs/{finished}": "Fullest",
        f"jobs/{failed}": "Next failed",
    }
    for page, sign in pages.items():
        browser.evaluate(f"location.hash = '#/{page}'")
        browser.wait_for_text("main", sign)
        assert browser.evaluate("document.documentElement.scrollWidth") <= 360, page
    background = browser.evaluate("getComputedStyle(document.body).backgroundColor")
    assert max(map(int, re.findall(r"\d+", background))) < 50


def test_a_lost_master_and_a_lost_sign_in_are_explained(browser, tmp_path):
    with Cluster(tmp_path / "cluster", workers=1) as cluster:
        visit(browser, cluster)
        browser.wait_for_text(f"{card('Workers')} tbody", "0 of 1")
        browser.wait_for_text(card("Queues"), "Queue")
        browser.evaluate("location.hash = '#/jobs/job_1_0001'")
        browser.wait_for_text("h1", "No such job")
        browser.click("nav a", "Cluster")
        browser.wait_for_text("h1", "Cluster")
        cluster.kill_master()
        browser.wait_for_text("[role=alert]", "does not answer")
        assert "0 of 1" in browser.text(card("Workers"))
        cluster.start_master()
        browser.wait_for(f"{query('[role=alert]')}.hidden")
        browser.evaluate("localStorage.clear()")
        browser.wait_for_text("main", "weft ui")
        assert "signed out" in browser.text("h1")
        browser.open(browser.evaluate("location.href"))
        browser.wait_for_text("main", "no link has been opened")
        browser.open(cluster.json("ui")["url"] + "0")
        browser.wait_for_text("main", "the link is incomplete")
    assert all("Failed to load resource" in problem for problem in browser.problems)
    browser.problems.clear()


def forgive_refusals(browser):
    assert all("status of 401" in problem for problem in browser.problems)
    browser.problems.clear()


@contextmanager
def other_server(answer):
    """On another port of the listener's host. `answer` gives a request's status, type and body."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, content_type, body = answer(self)
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def test_a_server_on_another_port_is_sent_nothing_that_reads(browser, cluster, finished):
    def record(request):
        received.append(dict(request.headers))
        return 200, "text/html", b"<h1>Neighbour</h1>"

    received = []
    with other_server(record) as neighbour:
        for path in "/", "/status", "/api/v1/jobs":
            visit(browser, cluster, finished)
            browser.evaluate(f"location.href = '{neighbour}{path}'")
            browser.wait_for_text("h1", "Neighbour")
        assert len(received) >= 3
        for headers in received:
            for path in "/status", f"/api/v1/jobs/{finished}":
                assert Api(cluster.status_address).ask(path, **headers).status == 401
            assert "link." not in str(headers)
        assert browser.evaluate("document.cookie + localStorage.length") == "0"


def test_a_link_is_opened_once_and_lasts_until_revoked(browser, cluster, finished, tmp_path):
    site, maker = f"http://{cluster.status_address}", tmp_path / "token"
    maker.write_text(new_token(cluster, "viewer", "operator"))
    visit(browser, cluster, finished, "--secret-file", maker)
    page = f"{site}/#/jobs/{finished}"
    history = browser.call("Page.getNavigationHistory")["entries"]
    assert history[-1]["url"] == page and not any("link." in each["url"] for each in history)

    browser.evaluate("location.hash = '#link.1.2.3.4.5'")
    browser.wait_for_text("main", "the link is incomplete")
    browser.open(page)
    check_finished_job(browser)
    with browser.new_tab():
        browser.open(page)
        browser.wait_for_text("h1", "Succeeded")
    browser.open(f"{site}/api/v1/jobs?q={finished}")
    browser.wait_for_text("pre", finished)
    assert SHOWN in json.loads(browser.text("pre"))["jobs"][0]["name"]

    cluster.run("token", "revoke", "viewer")
    for address in page, f"{site}/status":
        browser.open(address)
        browser.wait_for_text("body", "has been revoked")
    browser.evaluate("localStorage.clear()")
    browser.open(f"{site}/status")
    assert "open that link" in browser.text("pre")
    forgive_refusals(browser)


def test_clusters_below_paths_of_a_proxy_are_signed_in_apart(browser, cluster, finished):
    def forward(request):
        path = "/" + request.path.split("/", 2)[2]
        reply = Api(cluster.status_address).ask(path, **request.headers)
        return reply.status, reply.headers["Content-Type"], reply.body

    with other_server(forward) as proxy:
        browser.open(f"{proxy}/one/#{cluster.json('ui')['url'].partition('#')[2]}")
        browser.wait_for_text("h1", "Cluster")
        browser.open(f"{proxy}/one/api/v1/jobs/{finished}/")
        browser.wait_for_text("pre", "SUCCEEDED")
        browser.open(f"{proxy}/two/")
        browser.wait_for_text("h1", "signed out")
    forgive_refusals(browser)


def open_report(browser, path):
    assert SECRET not in path.read_text()
    browser.requests.clear()
    browser.open(path.as_uri())
    assert [url for url in browser.requests if not url.startswith("data:")] == [path.as_uri()]


def test_a_report_of_a_private_clusters_job(browser, private, tmp_path):
    private.run(*unruly_job(tmp_path, "count", "pass"), "--report", tmp_path / "report.html")
    open_report(browser, tmp_path / "report.html")
    check_finished_job(browser)


def test_a_report_of_a_failure_then_and_later(browser, weft, tmp_path):
    said = weft.fail(*unruly_job(tmp_path, "fail"), "--report", tmp_path / "then.html")
    weft.run("job", "status", re.search(r"job_\w+", said)[0], "--report", tmp_path / "later.html")
    for name in "then.html", "later.html":
        open_report(browser, tmp_path / name)
        check_failed_job(browser)


def test_a_report_of_an_interrupted_job(browser, private, gate, tmp_path):
    job = unruly_job(tmp_path, gate.order)
    with Terminal(private, *job, "--report", tmp_path / "report.html") as terminal:
        gate.await_maps(1)
        wait_until(lambda: "tasks" in terminal.seen, "the bar")
        terminal.type(b"\x03")
        assert terminal.finish() == -2
    open_report(browser, tmp_path / "report.html")
    browser.wait_for_text(card("Why it was killed"), "interrupted")
    assert find_color(browser, "killed")


def test_a_report_says_why_a_job_was_slow(browser, private, tmp_path):
    (tmp_path / "in").write_text("popular\n" * 200_000 + "".join(f"{n}\n" for n in range(100)))
    job = "streaming", "-input", tmp_path / "in", "-output", tmp_path / "out", "-mapper", "cat"
    private.run(*job, "-numReduceTasks", 4, "--report", tmp_path / "report.html")
    open_report(browser, tmp_path / "report.html")
    browser.wait_for_text(card("What slowed it"), "popular")
    assert "200,000 records" in browser.text(f"{card('Bytes per reducer')} tbody tr")


def test_a_report_of_a_job_of_several_steps(browser, private, tmp_path):
    (tmp_path / "in").write_text("3\n")
    job = "run", BUILD / "tests/jobs/countdown.so", tmp_path / "in", tmp_path / "out"
    private.run(*job, "--report", tmp_path / "report.html")
    open_report(browser, tmp_path / "report.html")
    browser.wait_for_text(f"{card('Bytes per reducer')} select", "Step 1, round 2")
    browser.evaluate(f"{query('select')}.focus()")
    browser.press("ArrowDown")
    browser.wait_for_text(f"{card('Bytes per reducer')} tbody", "step 1.2 reduce 0")


def test_a_report_that_cannot_be_written_is_refused_first(private, tmp_path):
    precious, page = tmp_path / "precious", tmp_path / "page.html"
    for path in precious, page:
        path.write_text("data\n")
    run = "run", "wordcount", page, tmp_path / "out", "--report"
    for path, reason in [
        (tmp_path / "nowhere/report.html", "No such file"),
        (tmp_path, "is a directory"),
        (tmp_path / "out", "output directory"),
        (f"{tmp_path}/./out", "output directory"),
        ("--json", "needs a file's name"),
        (precious, "is not a page"),
        (page, "an input of the job"),
    ]:
        assert reason in private.fail(*run, path)
        assert not (tmp_path / "out").exists()
    assert precious.read_text() == page.read_text() == "data\n"
    assert "SUCCEEDED, but --report failed" in private.fail(*run, "/dev/full")
    again = "run", "wordcount", "--report", tmp_path / "report", page
    for output in "first", "second":
        private.run(*again, tmp_path / output)
