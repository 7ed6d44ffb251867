"""mrjob itself, where Python can import it."""

import shutil

import pytest
from hadoop_tools import HADOOP_HOME
from manual import NO_CLUSTER, Desk, documented

pytest.importorskip("mrjob", reason="it takes mrjob, installed or on PYTHONPATH")

JOB = """
from mrjob.job import MRJob
from mrjob.step import MRStep


class WordsByCount(MRJob):
    def split(self, _, line):
        for word in line.split():
            yield word, 1

    def count(self, word, ones):
        yield sum(ones), word

    def gather(self, count, words):
        yield count, sorted(words)

    def steps(self):
        return [MRStep(mapper=self.split, reducer=self.count), MRStep(reducer=self.gather)]


if __name__ == "__main__":
    WordsByCount.run()
"""


@pytest.mark.parametrize("workers", [0, 2], ids=["private", "cluster"])
def test_a_job_of_two_steps(workers):
    with Desk(workers) as desk:
        shutil.copytree(HADOOP_HOME, desk.checkout / "build/hadoop", symlinks=True)
        (desk.checkout / "my_job.py").write_text(JOB)
        (desk.checkout / "input.txt").write_text("b a b\nc\n")
        variables = {"USER": "ada", **({} if workers else NO_CLUSTER)}
        output = desk.type(documented("docs/hadoop-commands.md", "-r hadoop"), variables)
        assert sorted(output.splitlines()) == ['1\t["a", "c"]', '2\t["b"]']
        assert len(desk.json("job", "list")) == (2 if workers else 0)
