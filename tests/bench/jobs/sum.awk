# Sums the second column for each key of sorted, tab-separated input.
# %.0f, because some awks clip %d at 2^31 and print large numbers with an exponent.
BEGIN { FS = "\t" }
$1 != key { if (NR > 1) printf "%s\t%.0f\n", key, sum; key = $1; sum = 0 }
{ sum += $2 }
END { if (NR) printf "%s\t%.0f\n", key, sum }
