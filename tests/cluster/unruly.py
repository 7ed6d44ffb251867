"""A streaming job whose name, counters, keys, status and logs would do harm as more than text."""

import os

from harness import define
from streaming import ONE_MAP_A_FILE

RAW = b"</script><img src=x onerror=alert(1)>\"'&amp; \x1b[2J\x07\xc2\x9b\xff\xe2\x80\xae"
SHOWN = r"""</script><img src=x onerror=alert(1)>"'&amp; \x1b[2J\x07\xc2\x9b\xff\xe2\x80\xae"""
SECRET = "correct-horse-battery"
BIG = 2**63 - 1  # which a double would round

MAPPER = b"""
raw=$(cat raw)
read -r order path
printf 'log %%s\\n' "$raw" >&2
printf 'reporter:counter:%%s,%%s,1\\nreporter:status:%%s\\n' "group $raw" "name $raw" "$raw" >&2
case $order in
wait)
    : >"$path.$$"
    until [ -e "$path" ]; do sleep 0.02; done
    echo through the gate >&2
    ;;
fail)
    echo "first line, with $API_TOKEN" >&2
    seq 100 >&2
    printf 'last %%s\\n' "$raw" >&2
    exit 3
    ;;
count) echo reporter:counter:sizes,big,%d >&2 ;;
esac
for _ in $(seq 50); do printf '%%s\\t1\\n' "$raw"; done
seq 20
""" % (BIG,)


def unruly_job(directory, *orders, name=None):
    """The arguments of a job with a map for each order: pass, count, fail, or a gate's."""
    (directory / "in").mkdir(parents=True)
    for number, order in enumerate(orders):
        (directory / "in" / str(number)).write_text(order + "\n")
    (directory / "raw").write_bytes(RAW)
    (directory / "map.sh").write_bytes(MAPPER)
    settings = {
        **ONE_MAP_A_FILE,
        "mapreduce.job.name": name or os.fsdecode(RAW),
        "mapreduce.job.reduces": 3,
        "mapreduce.map.maxattempts": 2,
        "mapreduce.map.speculative": "false",
        "my.note": os.fsdecode(RAW),
        "my.password": SECRET,
    }
    return [
        *["streaming", *define(settings), "-cmdenv", f"API_TOKEN={SECRET}"],
        *["-files", f"{directory}/raw,{directory}/map.sh", "-mapper", "sh map.sh"],
        *["-input", directory / "in", "-output", directory / "out"],
    ]


def attempt_of(job, task, number=0):
    return f"{job.replace('job', 'attempt')}_m_{task:06}_{number}"
