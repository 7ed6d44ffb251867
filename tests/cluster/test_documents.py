"""What the repository says about weft."""

import re

from harness import ROOT


def test_the_settings_page_is_current(private):
    table = private.run("settings").stdout
    current = (ROOT / "docs/settings.md").read_text().endswith("\n\n" + table)
    assert current, "run scripts/update-settings-page"


def test_the_commented_settings_are_valid(private, tmp_path):
    (tmp_path / "in").write_text("word\n")
    for number, sample in enumerate(["conf/weft.conf", "conf/container/weft.conf"]):
        conf = tmp_path / "weft.conf"
        text = re.sub(r"(?m)^#(?=\w)", "", (ROOT / sample).read_text())
        conf.write_text(re.sub(r"(?m)^weft\.master .*", "", text))
        args = ["--quiet", "--conf", conf, tmp_path / "in", tmp_path / f"out-{number}"]
        assert private.run("run", "wordcount", *args).stderr == ""


def test_the_sample_settings_are_what_init_writes(private, tmp_path):
    private.run("init", tmp_path / "new")
    assert (tmp_path / "new/weft.conf").read_text() == (ROOT / "conf/weft.conf").read_text()
    assert (tmp_path / "new/secret").stat().st_mode & 0o777 == 0o600
