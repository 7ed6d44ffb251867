# Sums gcovr's CSV (file, lines, lines run) by directory.
function row(name, run, lines) {
    return sprintf("%-26s %6d of %6d %6.1f%%", name, run, lines, 100 * run / lines)
}

NR > 1 && $2 > 0 {
    sub("/[^/]*$", "", $1)
    lines[$1] += $2
    run[$1] += $3
    all_lines += $2
    all_run += $3
}

END {
    for (directory in lines)
        print row(directory, run[directory], lines[directory]) | "sort"
    close("sort")
    print row("all", all_run, all_lines)
}
