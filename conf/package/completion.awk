# Follows help.awk, and prints a shell function. `_weft_table PAGE` prints a line for each word or
# option that may follow `weft PAGE`: WORD:MEANING, with = before the colon if it takes a value.

function offer(word, meaning) {
    if (!offered[page, word]++)
        print word ":" meaning
}

function end_page() {
    if (pages++)
        print "END\n        ;;"
}

BEGIN { print "# Made from weft's help.\n_weft_table() {\n    case $1 in" }

kind == "page" {
    end_page()
    print "    '" page "')\n        cat <<'END'"
    if (page != "-D")
        offer("--help", "show the help")
}

# Lower-case words after the command are its actions, as in "weft node list | drain".
kind == "usage" && page !~ / / {
    for (i = 4; i <= NF && $i ~ /^([a-z]+|\|)$/; i++)
        if ($i != "|")
            offer($i, "")
}

kind == "row" {
    count = split(term, words, " ")
    for (names = 1; words[names] ~ /^-.*,$/; names++)
        sub(/,$/, "", words[names])
    for (i = 1; i <= names; i++)
        offer(words[i] (words[i] ~ /^-/ && count > names ? "=" : ""), meaning)
}

END {
    end_page()
    print "    esac\n}"
}
