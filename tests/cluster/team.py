"""A cluster with named users, whose workers switch user with the fewest capabilities."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import WEFT, Cluster, define, read_parts
from scripted import NO_BACKUPS

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="it takes root to switch user")

ADA, BOB, OTHER, SERVICE = 41001, 41002, 41003, 41004
CAPABILITIES = "-all,+setuid,+setgid,+kill"
AS_IN_A_CONTAINER = [f"--bounding-set={CAPABILITIES}", "--no-new-privs"]
AS_A_SERVICE = [f"--reuid={SERVICE}", f"--regid={SERVICE}", "--clear-groups"]
AS_A_SERVICE_THAT_SWITCHES = [
    *AS_A_SERVICE,
    f"--inh-caps={CAPABILITIES}",
    f"--ambient-caps={CAPABILITIES}",
]
ONE_TRY = {"mapreduce.map.maxattempts": 1, "mapreduce.job.maps": 1, **NO_BACKUPS}


def give(path, uid, mode):
    os.chown(path, uid, uid)
    path.chmod(mode)
    return path


def owners(directory):
    return {(path.stat().st_uid, path.stat().st_gid) for path in [directory, *directory.iterdir()]}


class Team(Cluster):
    """A cluster where other uids can reach it, with the users ada and bob."""

    def __init__(self):
        super().__init__(give(Path(tempfile.mkdtemp(prefix="weft-team-")), 0, 0o755), workers=0)
        self.program = shutil.copy(WEFT, self.home)
        self.env["WORKER_PASSWORD"] = "hunter2"
        self.data = self.home / "data"
        self.data.mkdir()
        self.data.chmod(0o1777)
        self.await_workers(0)
        self.ada, self.bob = (self.add_user(*user) for user in (("ada", ADA), ("bob", BOB)))

    def add_token(self, name, role, uid, *options):
        path = self.home / f"{name}.token"
        path.write_text(self.run("token", "create", name, "--role", role, *options).stdout)
        return give(path, uid, 0o600)

    def add_user(self, name, uid):
        return ["--secret-file", self.add_token(name, "user", uid, "--uid", uid)]

    def add_worker(self, name, privileges, uid, token_mode=0o600):
        scratch, credential = self.home / name, self.home / f"{name}.token"
        if not scratch.exists():
            scratch.mkdir()
            give(scratch, uid, 0o700)
            self.add_token(name, "worker", uid).chmod(token_mode)
        arguments = "worker", "--slots", "1", "--scratch", scratch, "--secret-file", credential
        with (self.home / f"{name}.log").open("a") as log:
            command = ["setpriv", *privileges, self.program, *arguments]
            self.daemons.append(subprocess.Popen(command, env=self.env, stderr=log, cwd="/"))
        self.workers.append(self.daemons[-1])

    def as_uid(self, uid):
        return {"user": uid, "group": uid, "extra_groups": [], "executable": self.program}

    def script_job(self, name, script, maps=1, reduces=0, settings=None):
        """The arguments of a job whose maps run `script`, and its output."""
        work = self.data / name
        work.mkdir()
        for number in range(maps):
            (work / f"in-{number}").write_text(f"{number}\n")
        (work / "map.sh").write_text(script)
        settings = {**ONE_TRY, "mapreduce.job.reduces": reduces, **(settings or {})}
        output = self.data / f"{name}-out"
        files = "-files", work / "map.sh", "-input", work / "in-*", "-output", output
        return ["streaming", *define(settings), *files, "-mapper", "sh map.sh"], output

    def run_script(self, name, script, credential, **options):
        arguments, output = self.script_job(name, script)
        self.run(*arguments, *credential, **options)
        return output, b"".join(read_parts(output)).decode()

    def __exit__(self, *_):
        try:
            super().__exit__()
        finally:
            shutil.rmtree(self.home)
