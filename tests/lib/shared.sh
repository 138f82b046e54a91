#!/bin/sh
# shared.sh PREFIX VERSION checks an installed shared library's version, soname and exports.
set -eu
library=$1/lib/libwayfar.so.$2

fail() {
    echo "$library: $1" >&2
    exit 1
}

stated=$(printf '#include <wayfar/base.h>\nWF_VERSION_MAJOR WF_VERSION_MINOR WF_VERSION_PATCH\n' |
    ${CC:-cc} -E -P -I"$1/include" - | tail -n 1 | tr ' ' .)
test "$stated" = "$2" || fail "its header says version $stated"
readelf -d "$library" | grep -qF "[libwayfar.so.${2%.*}]" || fail "its soname lacks the version"

declared=$(cat "$1"/include/wayfar/*.h | sed -n 's/^[A-Za-z][^(]*[ *]\(wf_[a-z_]*\)(.*/\1/p' | sort)
exported=$(nm -D --defined-only "$library" | awk '{ print $3 }' | sort)
test "$declared" = "$exported" || fail "it does not export just the functions that its headers declare"
