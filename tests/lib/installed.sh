#!/bin/sh
# Builds the example host against an installed prefix through pkg-config, as C and as C++, shared and static.
set -eu
prefix=$(cd "$1" && pwd)
export PKG_CONFIG_PATH="$prefix/lib/pkgconfig" LD_LIBRARY_PATH="$prefix/lib"
flags="-Wall -Wextra -Wpedantic -Werror $(pkg-config --cflags wayfar)"

${CC:-cc} -std=c11 $flags lib/examples/host.c $(pkg-config --libs wayfar) -o "$prefix/host-c"
${CXX:-c++} -std=c++11 $flags -x c++ lib/examples/host.c $(pkg-config --libs wayfar) -o "$prefix/host-c++"
${CC:-cc} -std=c11 $flags lib/examples/host.c "$prefix/lib/libwayfar.a" -lm -o "$prefix/host-static"

# 4.8 km of driving passes the 2,048 m threshold twice.
output=$("$prefix/host-c")
echo "example: $output"
echo "$output" | grep -q ' 2 origin shifts, ready here: yes$'
test "$output" = "$("$prefix/host-c++")"
test "$output" = "$("$prefix/host-static")"

# A game links the archive into its own program, so every name in it must be ours.
if nm -g --defined-only "$prefix/lib/libwayfar.a" | grep -E ' [A-Z] ' | grep -Ev ' T wfi?_'; then
    echo "libwayfar.a has a global, or a name without its prefix" >&2
    exit 1
fi
