
_weft() {
    local offers typed=${COMP_WORDS[COMP_CWORD]}
    offers=$(_weft_offers "$typed" "${COMP_WORDS[@]:1:COMP_CWORD-1}") && compopt -o default 2>/dev/null
    mapfile -t COMPREPLY < <(compgen -W "$(cut -d : -f 1 <<<"$offers")" -- "$typed")
}

complete -F _weft weft
