"""Streaming jobs in a directory of their own."""

import re
import shutil
import struct

from harness import define, read_parts, write_file

ONE_MAP_A_FILE = {"mapreduce.input.fileinputformat.split.minsize": 1 << 40}
BY_FIELDS = {"mapreduce.job.output.key.comparator.class": "KeyFieldBasedComparator"}
SORT_OPTIONS = "mapreduce.partition.keycomparator.options"


def splits_of(size):
    return {"mapreduce.input.fileinputformat.split.minsize": size, "fs.local.block.size": size}


def sequence_file(key_class, value_class, records, deflated=False):
    """A SequenceFile of keys and values that are already serialized, and deflated if so."""
    classes = key_class, value_class
    names = [(name if "." in name else f"org.apache.hadoop.io.{name}").encode() for name in classes]
    codec = b"org.apache.hadoop.io.compress.DefaultCodec"
    header = b"SEQ\6" + b"".join(bytes([len(name)]) + name for name in names)
    header += (bytes([1, 0, len(codec)]) + codec if deflated else bytes(2)) + bytes(4) + b"m" * 16
    return header + b"".join(
        struct.pack(">ii", len(key + value), len(key)) + key + value for key, value in records
    )


class Stream:
    """Runs jobs from the directory `in` to `out`. Options are named without their hyphen."""

    def __init__(self, client, directory):
        self.client, self.dir, self.out = client, directory, directory / "out"
        (directory / "in").mkdir(parents=True)
        self.said = ""

    def write(self, name, content):
        return write_file(self.dir / name, content)

    def arguments(self, words, data, settings, options):
        shutil.rmtree(self.out, ignore_errors=True)
        if data is not None:
            self.write("in/data", data)
        options = {"input": "in", "output": "out", **options}
        named = [word for name, value in options.items() for word in (f"-{name}", value)]
        return ["streaming", *named, *define({**ONE_MAP_A_FILE, **(settings or {})}), *words]

    def parts(self, *words, data=None, settings=None, **options):
        arguments = self.arguments(words, data, settings, options)
        self.said = self.client.run(*arguments, cwd=self.dir).stderr
        return read_parts(self.out)

    def run(self, *words, **options):
        return b"".join(self.parts(*words, **options))

    def fail(self, *words, data=None, settings=None, **options):
        self.said = self.client.fail(*self.arguments(words, data, settings, options), cwd=self.dir)
        assert not self.out.exists()
        return self.said

    def counter(self, name):
        found = re.search(rf"^\t\t{re.escape(name)}=(-?\d+)$", self.said, re.M)
        return int(found[1]) if found else 0
