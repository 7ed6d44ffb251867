"""One test for each bug of Hadoop's that tests/conformance/README.md lists."""

import gzip

import pytest
from streaming import BY_FIELDS, SORT_OPTIONS, splits_of

XML = "StreamXmlRecordReader,begin=<r>,end=</r>"
SELECTION = "org.apache.hadoop.mapred.lib.FieldSelectionMapReduce"
MANY_LINES = "".join(f"line {n}\n" for n in range(300_000))


def test_truncated_snappy_fails(stream):
    compress = {"mapred.output.compress": "true", "mapred.output.compression.codec": "snappy"}
    whole = stream.run(data=MANY_LINES, mapper="cat", settings=compress)
    stream.write("cut.snappy", whole[: len(whole) // 2])
    assert "cut.snappy" in stream.fail(input="cut.snappy", mapper="cat")


def test_a_bz2_file_that_is_not_bzip2_fails(stream):
    stream.write("in/plain.bz2", "plain text\n")
    assert "plain.bz2" in stream.fail(mapper="cat")


@pytest.mark.parametrize("size", [3, 4, 7])
def test_a_delimiter_that_overlaps_itself_repeats_nothing(stream, size):
    data = "a\n\n\nb\n\n\n\nc\n\nd\n\n\n\n\ne"
    settings = {**splits_of(size), "textinputformat.record.delimiter": "\n\n"}
    assert stream.run(data=data, mapper="cat", settings=settings).split() == b"a b c d e".split()
    assert stream.counter("Map input records") == len(data.split("\n\n"))


def test_n_line_input_refuses_gzip(stream):
    stream.write("in/lines.gz", gzip.compress(b"a\nb\n"))
    said = stream.fail(mapper="cat", inputformat="NLineInputFormat")
    assert "lines.gz" in said and "cannot be compressed" in said


def test_xml_is_decompressed(stream):
    stream.write("in/a.xml.gz", gzip.compress(b"<all><r>1</r><r>2</r></all>"))
    assert stream.run(mapper="cat", inputreader=XML) == b"<r>1</r>\t\n<r>2</r>\t\n"


def test_an_xml_mark_is_found_after_a_partial_match(stream):
    output = stream.run(data="<<r>1<</r><r>2</r>", mapper="cat", inputreader=XML)
    assert output == b"<r>1<</r>\t\n<r>2</r>\t\n"


def test_aggregate_keeps_bytes_that_are_not_utf8(stream):
    data = b"LongValueSum:\xfe\t1\nLongValueSum:\xff\t2\n"
    assert stream.run(data=data, mapper="cat", reducer="aggregate") == b"\xfe\t1\n\xff\t2\n"


def test_cmdenv_keeps_spaces(stream):
    assert stream.run(data="", mapper="printenv A", cmdenv="A=two words") == b"two words\t\n"


def test_quotes_join_and_may_be_empty(stream):
    mapper = r"""printf [%s] a"b c"d "" 'it'\''s' e\f"""
    assert stream.run(data="", mapper=mapper) == b"[ab cd][][it's][e\\f]\t\n"


def test_a_key_field_separator_may_have_several_bytes(stream):
    settings = {**BY_FIELDS, SORT_OPTIONS: "-k3,3n", "map.output.key.field.separator": "::"}
    output = stream.run(data="a::b::10\nccc::d::9\ne::ff::11\n", mapper="cat", settings=settings)
    assert output.split() == [b"ccc::d::9", b"a::b::10", b"e::ff::11"]


def test_a_key_value_separator_may_have_several_bytes(stream):
    output = stream.run(
        data="a:b::c\n",
        mapper="cat",
        inputformat="KeyValueTextInputFormat",
        settings={"key.value.separator.in.input.line": "::"},
    )
    assert output == b"a:b\tc\n"


def test_a_number_may_start_with_a_blank_or_a_plus(stream):
    settings = {**BY_FIELDS, SORT_OPTIONS: "-n"}
    output = stream.run(data="+30\n 20\n1\n  -4\n", mapper="cat", settings=settings)
    assert output.split() == [b"-4", b"1", b"20", b"+30"]


@pytest.mark.parametrize("separator", ["\t", "."])
def test_a_combiner_keeps_keys_of_several_fields(stream, separator):
    job = {
        "data": "a,2,x\na,1,y\nb\na,2,z\nb,\n".replace(",", separator),
        "mapper": "cat",
        "reducer": "tr '\t' '|'",
        "settings": {
            "stream.map.output.field.separator": separator,
            "stream.num.map.output.key.fields": 2,
        },
    }
    assert stream.run(**job) == stream.run(**job, combiner="cat")
    assert stream.counter("Combine output records") == 5
    assert stream.counter("Reduce input groups") == 4


def test_field_selection_takes_its_separator_literally(stream):
    settings = {"mapred.data.field.separator": "|", "map.output.key.value.fields.spec": "2,0:1-"}
    job = {"mapper": SELECTION, "settings": settings}
    assert stream.run(data="aa|bb|cc\n", **job) == b"cc|aa\tbb|cc\n"
    by_pairs = stream.run(data="aa\tbb|cc\n", inputformat="KeyValueTextInputFormat", **job)
    assert by_pairs == b"cc|aa\tbb|cc\n"


def test_a_mapper_may_stop_early_on_a_large_input(stream):
    assert stream.run(data=MANY_LINES, mapper="head -1") == b"line 0\t\n"
    assert "exited before reading all of its input" in stream.said
    assert stream.counter("Map input records") == 300_000


def test_a_separator_may_be_a_control_character(stream):
    settings = {"stream.map.output.field.separator": "\1"}
    assert stream.run(data="b\x012\na\x011\n", mapper="cat", settings=settings) == b"a\t1\nb\t2\n"


def test_a_file_name_may_hold_a_colon(stream):
    stream.write("in/10:30.log", "x\n")
    assert stream.run(mapper="cat") == stream.run(input="in/10:30.log", mapper="cat") == b"x\t\n"


def test_a_reducer_command_needs_no_mapper(stream):
    output = stream.run(data="123456789\nb\n" + "c" * 90 + "\nd\n", reducer="cut -c1-5")
    assert output == b"0\t123\n10\tb\n12\tcc\n103\td\n"
