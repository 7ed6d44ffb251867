"""How quickly the pages answer, in headless Chromium. Each time includes painting the result."""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "browser"))

from chromium import Browser, query

REPEATS = 9


def page_times(link: str, job: str) -> dict[str, float]:
    """Seconds by label. `link` signs in, and `job` is a large one that has ended."""
    with tempfile.TemporaryDirectory() as home, Browser(Path(home)) as browser:

        def timed(action: Callable[[], object], done: str = "true") -> float:
            start = time.perf_counter()
            action()
            browser.wait_for(done)
            browser.await_paint()
            return time.perf_counter() - start

        def go_to(page: str, sign: str) -> float:
            return timed(lambda: browser.evaluate(f"location.hash = '#/{page}'"), query(sign))

        def key_time(key: str) -> float:
            return statistics.median(timed(lambda: browser.press(key)) for _ in range(REPEATS))

        browser.open(link)
        browser.wait_for(query("main h1"))
        times = {"Job list: open": go_to("jobs", '[aria-label="Jobs"] tbody tr')}
        browser.click("input")
        times["Job list: filter, with its 150 ms pause for typing"] = timed(
            lambda: browser.call("Input.insertText", text=job),
            f"{query('.pager')}.innerText.includes(' of 1\\n')",
        )
        times["Job page: summary"] = go_to(f"jobs/{job}", ".tiles")
        times["Job page: then the whole timeline"] = timed(
            lambda: None, f"{query('canvas')}.checkVisibility()"
        )
        browser.evaluate(f"{query('canvas')}.focus()")
        times["Timeline: select the next attempt"] = key_time("ArrowRight")
        times["Timeline: zoom in"] = key_time("+")
        times["Timeline: show all"] = key_time("0")
        if browser.problems:
            raise RuntimeError(f"the pages logged errors: {browser.problems}")
        return times
