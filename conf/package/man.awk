# Follows help.awk, and prints the man page.

function roff(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    while (match(text, /`[^`]*`/))
        text = substr(text, 1, RSTART - 1) "\\fB" substr(text, RSTART + 1, RLENGTH - 2) "\\fR" \
               substr(text, RSTART + RLENGTH)
    return "\\&" text
}

BEGIN {
    printf ".TH WEFT 1 %s \"%s\"\n.nh\n.ad l\n", day, version
    print ".SH NAME\nweft \\- MapReduce, on one machine or a cluster"
}

last == "example" && kind != "example" { print ".EE\n.RE" }

kind == "page" {
    is_job = page ~ /^run /
    print page == "" ? ".SH SYNOPSIS" : (is_job ? ".SS" : ".SH") " \"weft " page "\""
}
kind == "usage" && !is_job { print "\\fB" roff(substr($0, 8)) "\\fR" }
kind == "text" {
    print last == "text" ? ".br" : last == "page" || (is_job && !described[page]++) ? "." : ".PP"
    sub(/^ +/, "")
    print roff($0)
}
kind == "row" && page == "run" { for_all_jobs[$0] = 1 }
kind == "row" && !(is_job && $0 in for_all_jobs) {
    print ".TP\n\\fB" roff(term) "\\fR\n" roff(meaning)
}
kind == "example" {
    if (last != "example")
        print ".PP\nExample:\n.RS\n.EX"
    print roff(substr($0, 3))
}

{ last = kind }

END {
    if (last == "example")
        print ".EE\n.RE"
}
