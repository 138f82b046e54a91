# Reads gcov's annotated sources, and fails if too few lines ran. A line of a header counts once.
BEGIN { FS = ":" }
$3 == "Source" { file = $4; next }
$1 ~ /#####/ { ran[file ":" $2 + 0] += 0 }
$1 ~ /^ *[0-9]/ { ran[file ":" $2 + 0] = 1 }
END {
    for (line in ran) {
        total++
        covered += ran[line]
        if (!ran[line]) print "never ran: " line | "sort"
    }
    close("sort")
    printf "lib: %d of %d lines ran (%.1f%%)\n", covered, total, 100 * covered / total
    exit 100 * covered < least * total
}
