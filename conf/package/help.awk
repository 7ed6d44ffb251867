# Classifies each line of weft's help for the program that follows. Sets `page`, such as "run sort",
# and `kind`: page, usage, example, row, blank or text. A row is split into `term` and `meaning`.

function split_row(row,    gap) {
    term = row
    meaning = ""
    if (match(row, /.*[^ ]  +/))
        gap = RLENGTH
    else if (substr(row, 24, 1) == " ") # a term that just fills its column
        gap = 24
    if (gap) {
        term = substr(row, 1, gap)
        meaning = substr(row, gap + 1)
    }
    sub(/ +$/, "", term)
    gsub(/  +/, " ", term)
}

{
    if (/^@page/) {
        kind = "page"
        page = substr($0, 7)
        in_example = 0
    } else if (in_example) {
        kind = "example"
    } else if (/Examples?:$/) {
        kind = "blank"
        in_example = 1
    } else if (/^Usage: /) {
        kind = "usage"
    } else if (/^  [^ ]/) {
        kind = "row"
        split_row(substr($0, 3))
    } else {
        kind = NF ? "text" : "blank"
    }
}
