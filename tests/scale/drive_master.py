"""Starts a master, and runs the stand-ins at it: drive_master.py PROGRAM WORKERS JOBS SECONDS."""

import subprocess
import sys
import tempfile
from pathlib import Path

from harness import Cluster

program, *sizes = sys.argv[1:]
with tempfile.TemporaryDirectory() as home, Cluster(Path(home), workers=0) as cluster:
    master = [cluster.address, cluster.home / "secret", str(cluster.master.pid)]
    done = subprocess.run([program, *master, *sizes], check=False)
sys.exit(done.returncode)
