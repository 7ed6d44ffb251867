"""What the repository says about weft."""

from harness import ROOT


def test_the_settings_page_is_current(private):
    table = private.run("settings").stdout
    current = (ROOT / "docs/settings.md").read_text().endswith("\n\n" + table)
    assert current, "run scripts/update-settings-page"


def test_the_sample_settings_are_what_init_writes(private, tmp_path):
    private.run("init", tmp_path / "new")
    assert (tmp_path / "new/weft.conf").read_text() == (ROOT / "conf/weft.conf").read_text()
    assert (tmp_path / "new/secret").stat().st_mode & 0o777 == 0o600
