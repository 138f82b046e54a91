#!/bin/sh
# cmake.sh FOLDER VERSION builds the example host against a copy of lib/ alone: static by add_subdirectory, and
# shared by find_package, which must find exactly that version.
set -eu
rm -rf "$1"
mkdir -p "$1"
cp -R lib "$1/copy"
work=$(cd "$1" && pwd)
version=$2
unset MAKEFLAGS
export CFLAGS=-Werror

build() {
    folder=$work/$1
    shift
    cmake -B "$folder" "$@" >/dev/null
    cmake --build "$folder" >/dev/null
}

# The core must keep its own arithmetic under a game's flags.
build vendored -S tests/lib/game -DWAYFAR_COPY="$work/copy" -DCMAKE_C_FLAGS="$CFLAGS -ffast-math"
build shared -S "$work/copy" -DBUILD_SHARED_LIBS=ON -DCMAKE_INSTALL_LIBDIR=lib
cmake --install "$work/shared" --prefix "$work/prefix" >/dev/null
build found -S tests/lib/game -DCMAKE_PREFIX_PATH="$work/prefix" -DWAYFAR_VERSION="$version"

output=$("$work/vendored/host")
echo "example by CMake: $output"
echo "$output" | grep -q ' 2 origin shifts, ready here: yes$'
test "$output" = "$("$work/found/host")"
sh tests/lib/shared.sh "$work/prefix" "$version"
