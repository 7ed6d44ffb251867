"""weft under Hadoop's names, with a default storage of the test's own."""

import subprocess

from harness import BUILD, write_file

HADOOP_HOME = BUILD / "hadoop"
JAR = HADOOP_HOME / "share/hadoop/tools/lib/hadoop-streaming.jar"


def tree(directory):
    """Each file's bytes and, as None, each directory, by relative path."""
    return {
        str(path.relative_to(directory)): path.read_bytes() if path.is_file() else None
        for path in directory.rglob("*")
    }


class Tools:
    """Runs commands such as ("hadoop", "fs", "-ls") in `dir`. hdfs:/// is `root`."""

    def __init__(self, client, directory):
        self.dir, self.root = directory / "here", directory / "data/weft/hdfs"
        self.dir.mkdir()
        self.env = {**client.env, "XDG_DATA_HOME": str(directory / "data"), "TZ": "UTC"}

    def write(self, name, content=b""):
        return write_file(self.dir / name, content)

    def start(self, tool, *args, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        options = {**pipes, "env": self.env, "cwd": self.dir, "umask": 0o022, **options}
        return subprocess.Popen([HADOOP_HOME / "bin" / tool, *map(str, args)], **options)

    def attempt(self, *args, data=b"", **options):
        """Return the exit status, standard output and standard error."""
        with self.start(*args, **options) as process:
            try:
                streams = process.communicate(data, timeout=120)
            finally:
                process.kill()
        return process.returncode, *(s.decode(errors="surrogateescape") for s in streams)

    def run(self, *args, **options):
        """Run a command that must succeed in silence, and return its standard output."""
        status, output, said = self.attempt(*args, **options)
        assert (status, said) == (0, "")
        return output

    def fail(self, *args, status=1, **options):
        ended, _, said = self.attempt(*args, **options)
        assert ended == status, said
        return said

    def fs(self, *args, **options):
        return self.run("hadoop", "fs", *args, **options)

    def fs_fail(self, *args, **options):
        return self.fail("hadoop", "fs", *args, **options)
