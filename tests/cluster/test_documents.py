"""What the repository says about weft, and what it installs."""

import re
import subprocess

from harness import BUILD, ROOT, read_parts


def test_the_settings_page_is_current(private):
    table = private.run("settings").stdout
    current = (ROOT / "docs/settings.md").read_text().endswith("\n\n" + table)
    assert current, "run scripts/update-settings-page"


def test_the_sample_settings_are_what_init_writes(private, tmp_path):
    private.run("init", tmp_path / "new")
    assert (tmp_path / "new/weft.conf").read_text() == (ROOT / "conf/weft.conf").read_text()
    assert (tmp_path / "new/secret").stat().st_mode & 0o777 == 0o600


def test_the_documented_job_runs_on_an_installed_weft(cluster, tmp_path):
    # -o: install the program under test, even if the sources have changed since.
    install = [
        "install",
        f"BUILD={BUILD}",
        "-o",
        BUILD / "weft",
        f"DESTDIR={tmp_path}",
        "PREFIX=/p",
    ]
    subprocess.run(["make", "-C", ROOT, *install], check=True, capture_output=True)
    source = re.search(r"```c\n(.*?)```", (ROOT / "docs/writing-jobs.md").read_text(), re.S)[1]
    (tmp_path / "longest.c").write_text(source)
    (tmp_path / "in").write_text("ant bee\nantelope\tbear\n")
    for command in [
        "cc -std=c11 -Wall -Wextra -Werror -Ip/include -shared -fPIC -o longest.so longest.c",
        "p/bin/weft run longest.so in out",
        "p/bin/weft run longest.c in again",
    ]:
        subprocess.run(command.split(), check=True, cwd=tmp_path, env=cluster.env)
    assert read_parts(tmp_path / "out") == read_parts(tmp_path / "again") == [b"a\t8\nb\t4\n"]
