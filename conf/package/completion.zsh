
local text
text=$(_weft_offers "$words[CURRENT]" "${(@)words[2,CURRENT-1]}") && _files
local -a offers
offers=(${${(f)text}%:})
_describe weft offers
