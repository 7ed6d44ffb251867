"""Finds the peers. Each public function returns the variables that a peer's commands use."""

import hashlib
import os
import shutil
import subprocess
from pathlib import Path

import cache
from errors import Failed, Missing
from measure import Environment

JOBS = Path(__file__).resolve().parent / "jobs"

_PREFIX = Path(os.environ.get("WEFT_BENCH_PEERS") or cache.ROOT / "peers").absolute()
_GET_PEERS = f"micromamba create -y -p {_PREFIX} -c conda-forge pyspark duckdb-cli python=3.11"
_GET_JAVA = "apt-get install default-jdk-headless"
_HADOOP_JARS = ("hadoop-client-*.jar", "slf4j-api-*.jar", "jcl-over-slf4j-*.jar")


def duckdb() -> Environment:
    return {"DUCKDB": str(_program("duckdb", _GET_PEERS))}


def gnu_sort() -> Environment:
    return {"SORT": str(_program("sort", "apt-get install coreutils"))}


def gnu_grep() -> Environment:
    return {"GREP": str(_program("grep", "apt-get install grep"))}


def hadoop(jobs: str = "HadoopJobs") -> Environment:
    """Spark ships Hadoop's client jars, and those hold MapReduce's local runner."""
    jars = _spark_home() / "jars"
    libraries = ":".join(str(jar) for pattern in _HADOOP_JARS for jar in jars.glob(pattern))
    return {
        "JAVA": str(_program("java", _GET_JAVA)),
        "CLASSPATH": f"{_compile(jobs, libraries)}:{libraries}",
    }


def spark() -> Environment:
    home = _spark_home()
    return {
        "JAVA_HOME": str(_program("java", _GET_JAVA).resolve().parents[1]),
        "SPARK_HOME": str(home),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "JAR": str(_compile("SparkJobs", f"{home}/jars/*")),
    }


def _program(name: str, how_to_get: str) -> Path:
    found = shutil.which(name, path=_PREFIX / "bin") or shutil.which(name)
    if not found:
        raise Missing(f"no {name}: {how_to_get}")
    return Path(found).absolute()


def _spark_home() -> Path:
    """An unpacked release keeps its jars beside bin/; a Python environment, in the package."""
    root = _program("spark-submit", _GET_PEERS).resolve().parents[1]
    for home in (root, *root.glob("lib/python*/*-packages/pyspark")):
        if (home / "jars").is_dir():
            return home
    raise Missing(f"no Spark jars under {root}: {_GET_PEERS}")


def _compile(name: str, classpath: str) -> Path:
    sources = b"".join(path.read_bytes() for path in sorted(JOBS.glob("*.java")))
    version = hashlib.sha256(sources + classpath.encode()).hexdigest()[:12]

    def build(jar: Path) -> None:
        classes = jar.with_name("classes")
        javac = _program("javac", _GET_JAVA)
        paths = "-cp", classpath, "-sourcepath", JOBS, "-d", classes
        _run(javac, "-proc:none", *paths, JOBS / f"{name}.java")
        _run(_program("jar", _GET_JAVA), "cf", jar, "-C", classes, ".")

    return cache.cached(f"{name}-{version}.jar", build)


def _run(*command: str | Path) -> None:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise Failed(f"{command[0]} failed\n{result.stderr}")
