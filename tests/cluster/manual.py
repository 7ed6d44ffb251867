"""The pages of the manual, and a reader who types their commands."""

import collections
import gzip
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import ROOT, WEFT, Cluster

PAGES = sorted(
    str(path.relative_to(ROOT)) for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
)
READER = 41100  # the reader's uid, where the tests run as root
NO_CLUSTER = {"WEFT_MASTER": None, "WEFT_SECRET_FILE": None}

Block = collections.namedtuple("Block", "language text")
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.S | re.M)


def blocks_of(page):
    return [Block(*found) for found in FENCED.findall((ROOT / page).read_text())]


def commands_of(page):
    """A block is commands unless it names another language, such as `text`."""
    shells = ("", "sh", "bash", "shell", "console")
    return [block.text for block in blocks_of(page) if block.language in shells]


def documented(page, piece):
    """The page's one block of commands that has this piece of text."""
    (block,) = [text for text in commands_of(page) if piece in text]
    return block


def replaced(commands, stand_ins):
    for placeholder, value in stand_ins.items():
        assert placeholder in commands
        commands = commands.replace(placeholder, value)
    return commands


def prose_of(page):
    return FENCED.sub("", (ROOT / page).read_text())


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


# The files that the pages suppose a reader to have.
SAMPLES = {
    "book.txt": b"b a b\n",
    "input": b"ant bee\nantelope\n",
    "logs/2026-01.gz": gzip.compress(b"ok\nTimed out\n"),
    "scores.csv": b"ada,9\nbob,10\n",
    "events": b"ada\t9\nada\t10\n",
    "weblog.tsv": b"ada\t/\t200\t5\nada\t/x\t200\t7\n",
    "sales/1.csv": b"city,year,price\nOslo,2026,1\nOslo,2026,2\n",
    "sales.csv": b"city,price\nOslo,1\n",
    "visitors/monday": b"ada\nada\n",
    "orders.tsv": b"o1\tc1\no2\tc2\n",
    "customers.tsv": b"c1\tAda\n",
    "books/one.txt": b"b a b\n",
}


class Desk(Cluster):
    """A checkout with weft built, and a cluster, all of an account that is not root."""

    def __init__(self, workers, settings=""):
        home = Path(tempfile.mkdtemp(prefix="weft-manual-"))
        self.checkout, self.settings = home / "weft", settings
        for name in "docs", "examples":
            shutil.copytree(ROOT / name, self.checkout / name)
        shutil.copy(ROOT / "README.md", self.checkout)
        for name, content in SAMPLES.items():
            (self.checkout / name).parent.mkdir(exist_ok=True)
            (self.checkout / name).write_bytes(content)
        (self.checkout / "build").mkdir()
        self.program = Path(shutil.copy(WEFT, self.checkout / "build"))
        (home / ".curlrc").write_text('fail\nnoproxy = "*"\n')
        self.account = {}
        if os.geteuid() == 0:
            self.account = {"user": READER, "group": READER, "extra_groups": []}
        home.chmod(0o755)
        super().__init__(home, workers)

    def own(self, *paths):
        for path in paths if self.account else []:
            os.chown(path, READER, READER)

    def start(self, *args, **options):
        if args[0] == "init":
            self.own(self.home, *self.home.rglob("*"))
        return super().start(*args, executable=self.program, **self.account, **options)

    def start_master(self, **options):
        conf = self.home / "master.conf"
        conf.write_text(self.settings)
        super().start_master(env={**self.env, "WEFT_CONF": str(conf)}, **options)

    def type(self, commands, variables, capabilities=None):
        """In one shell, which stops at a failure. Returns what they print."""
        env = {name: value for name, value in self.env.items() if not name.startswith("XDG_")}
        env.update(HOME=str(self.home), PATH=f"{self.program.parent}:/usr/bin:/bin")
        env = {name: value for name, value in {**env, **variables}.items() if value is not None}
        stop_daemons = "trap 'for job in $(jobs -p); do kill $job || :; done; wait' EXIT"
        shell = ["timeout", "100", "bash", "-exo", "pipefail", "-c", f"{stop_daemons}\n{commands}"]
        if self.account:
            powers = [f"--{kind}-caps={capabilities or '-all'}" for kind in ("inh", "ambient")]
            ids = [f"--reuid={READER}", f"--regid={READER}", "--clear-groups"]
            shell = [shutil.which("setpriv"), *ids, *powers, *shell]
        done = subprocess.run(
            shell, cwd=self.checkout, env=env, capture_output=True, stdin=subprocess.DEVNULL
        )
        assert done.returncode == 0, done.stderr.decode(errors="replace")
        return done.stdout.decode(errors="replace")

    def __exit__(self, *_):
        try:
            super().__exit__()
        finally:
            shutil.rmtree(self.home)
