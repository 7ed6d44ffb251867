"""A Docker engine for the tests: the user's if one answers, else a private one.

A private engine has no network, so its images are made here: a Debian base that has every package,
and MinIO. What takes long to make is kept in CACHE.
"""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from harness import ROOT, wait_until

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "weft-test"
INSTALL_PACKAGES = ROOT / "scripts/install-packages"


class Engine:
    def __init__(self):
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(("WEFT_", "COMPOSE_"))}
        self.base = os.environ.get("WEFT_BASE", "debian:12-slim")
        self.beside_ports = []  # put before a command, lets it reach published ports

    def attempt(self, *command, **options):
        options = {"stdin": subprocess.DEVNULL} | options if "input" not in options else options
        options = {"env": self.env, "cwd": ROOT, "timeout": 1200} | options
        return subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)

    def run(self, *command, **options):
        done = self.attempt(*command, **options)
        assert done.returncode == 0, f"{command}\n{done.stdout[-4000:]}{done.stderr[-4000:]}"
        return done.stdout

    def answers(self):
        return bool(shutil.which("docker")) and self.attempt("docker", "info").returncode == 0

    def provide_minio(self):
        """The user's engine pulls it."""


class PrivateEngine(Engine):
    def __init__(self, home):
        super().__init__()
        self.home, self.base = home, "weft-test-base:local"
        self.env = {k: v for k, v in self.env.items() if not k.startswith("DOCKER_")}
        self.env.update(DOCKER_HOST=f"unix://{home}/socket", DOCKER_CONFIG=str(home / "config"))
        self.env.update(DOCKER_BUILDKIT="0")

    def prepare(self, launcher):
        def ready():
            assert launcher.poll() is None, (self.home / "log").read_text()
            return self.answers()

        wait_until(ready, "the private engine", 60)
        unshare = Path(f"/proc/{launcher.pid}/task/{launcher.pid}/children").read_text().strip()
        self.beside_ports = ["nsenter", "--target", unshare, "--net"]
        if self.attempt("docker", "compose", "version").returncode != 0:
            plugins = self.home / "config/cli-plugins"
            plugins.mkdir(parents=True)
            (plugins / "docker-compose").symlink_to(conda_program("docker-compose"))
        self.run("docker", "import", base_tarball(), self.base)

    def provide_minio(self):
        context = self.home / "minio"
        context.mkdir()
        shutil.copy(conda_program("minio", "minio-server"), context)
        (context / "Dockerfile").write_text(f"FROM {self.base}\nCOPY minio /usr/bin/\n")
        self.env["MINIO_IMAGE"] = "weft-test-minio:local"
        self.run("docker", "build", "--tag", self.env["MINIO_IMAGE"], context)


def conda_program(name, package=None):
    prefix = CACHE / (package or name)
    if not (prefix / "bin" / name).exists():
        assert shutil.which("micromamba"), f"it takes micromamba to install {name}"
        create = ["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge"]
        subprocess.run([*create, package or name], check=True)
    return prefix / "bin" / name


def base_tarball():
    """From this machine's Debian sources. It is made again when it lacks a package."""
    listed = subprocess.check_output(
        [INSTALL_PACKAGES, "--list", "build", "deb", "image"], text=True
    )
    packages = {*listed.split(), "git", "systemd"}
    tarball, contents = CACHE / "base.tar", CACHE / "base.packages"
    if not (tarball.exists() and contents.exists() and packages <= {*contents.read_text().split()}):
        CACHE.mkdir(parents=True, exist_ok=True)
        contents.unlink(missing_ok=True)
        sources = Path("/etc/apt/sources.list.d/debian.sources")
        command = ["unshare", "--mount", "mmdebstrap", "--variant=apt"]
        command += [f"--include={','.join(packages)}", "bookworm", tarball]
        subprocess.run([*command, *([sources] if sources.exists() else [])], check=True)
        contents.write_text("\n".join(sorted(packages)))
    return tarball


@contextmanager
def running_engine():
    if (own := Engine()).answers():
        yield own
        return
    assert os.geteuid() == 0, "no Docker engine answers, and it takes root to start a private one"
    if not all(map(shutil.which, ["dockerd", "iptables", "tini", "mmdebstrap"])):
        subprocess.run([INSTALL_PACKAGES, "engine"], check=True)
    with tempfile.TemporaryDirectory(prefix="weft-engine-", dir="/var/tmp") as directory:
        engine = PrivateEngine(Path(directory))
        command = [ROOT / "tests/compose/private-engine", directory]
        with (
            (engine.home / "log").open("w") as log,
            subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=log, stderr=log, start_new_session=True
            ) as launcher,
        ):
            engine.prepare(launcher)
            yield engine
