
_weft_takes_value() {
    _weft_table "$1" | cut -d : -f 1 | grep -qxF -- "$2="
}

# Takes the word being typed, then those between `weft` and it. Prints WORD:MEANING for what may
# come there, and succeeds if a file's name may too.
_weft_offers() {
    local typed="$1" page='' option='' has_operand='' word
    shift
    for word in "$@"; do
        if [ -n "$option" ]; then
            option=''
        elif [ "${word#-}" != "$word" ]; then
            ! _weft_takes_value "$page" "$word" || option=$word
        elif [ -z "$has_operand" ] && [ -n "$(_weft_table "${page:+$page }$word")" ]; then
            page=${page:+$page }$word
        else
            has_operand=yes
        fi
    done
    if [ "$option" = -D ]; then
        _weft_table -D
        return 1
    elif [ "${typed#-}" != "$typed" ]; then
        _weft_table "$page" | sed -n '/^-/ { s/^\([^:]*\)=:/\1:/; p; }'
        return 1
    elif [ -z "$option$has_operand" ] && _weft_table "$page" | grep -v '^-'; then
        [ "$page" = run ] # where a job may also be a file
    fi
}
