#!/usr/bin/env bash
# Usage: dist.sh BUILD, with CC set. Packs an installation, and every library that it needs but glibc, into
# BUILD/p2ptrace-VERSION-linux-ARCH.tar.gz. Run from the top of the sources.
set -euo pipefail
shopt -s inherit_errexit
umask 022

build=$1
read -r _ version _ < <("$build/p2ptrace" --version)
name=p2ptrace-$version-linux-$(uname -m)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
top=$stage/$name
bundle=$top/lib/p2ptrace

is_glibc() {
    [[ $1 =~ ^(ld-linux.*|lib(c|m|dl|rt|pthread|util|resolv))\.so ]]
}

# The file that the loader gives BINARY for NAME.
resolve() {
    LD_LIBRARY_PATH='' ldd "$1" | sed -n "s/^\t$2 => \(\/.*\) (0x.*/\1/p" | grep . ||
        { echo "$1 needs $2, which cannot be found" >&2 && return 1; }
}

# adopt ORIGINAL COPY RUNPATH: makes the copy use bundled libraries. Each is renamed, so that the loader can mistake
# it for no library of the system's or of the traced program's; interpose/base/bundle.c knows the names. One change
# to a call, since older versions of patchelf spoil a file otherwise.
adopt() {
    local needed path all
    all=$(patchelf --print-needed "$1")
    for needed in $all; do
        is_glibc "$needed" && continue
        path=$(resolve "$1" "$needed")
        add_library "$needed" "$path"
        patchelf --replace-needed "$needed" "p2ptrace-$needed" "$2"
    done
    patchelf --remove-rpath "$2"
    patchelf --set-rpath "$3" "$2"
}

originals=()
# shellcheck disable=SC2016 # the loader expands it
add_library() {
    local copy=$bundle/p2ptrace-$1
    [ ! -e "$copy" ] || return 0
    originals+=("$2")
    install -D -m 755 "$2" "$copy"
    strip_debug "$copy"
    patchelf --set-soname "p2ptrace-$1" "$copy"
    adopt "$2" "$copy" '$ORIGIN'
}

strip_debug() {
    "${STRIP:-strip}" --strip-debug "$1"
}

# A file that the compiler would link.
find_linked() {
    local path
    path=${CONDA_PREFIX-}/lib/$1
    [[ $CC == *conda* && -f $path ]] || path=$($CC -print-file-name="$1")
    [ -f "$path" ] || { echo "$1 cannot be found" >&2 && return 1; }
    echo "$path"
}

DESTDIR='' PREFIX=$top LIBDIR=$top/lib analyze/install/files.sh install "$build"
strip_debug "$top/bin/p2ptrace"
strip_debug "$top/lib/libp2ptrace.so"
# shellcheck disable=SC2016
adopt "$build/p2ptrace" "$top/bin/p2ptrace" '$ORIGIN/../lib/p2ptrace'
patchelf --remove-rpath "$top/lib/libp2ptrace.so"
# The library opens this and SQLite, which the command has brought in.
unwinder=libunwind-$(uname -m).so.8
path=$(find_linked "$unwinder")
add_library "$unwinder" "$path"

path=$(find_linked libiberty.a)
analyze/install/licences.sh "$top/share/doc/p2ptrace/bundled" "${originals[@]}" "$path"

glibc=$("${READELF:-readelf}" -V "$top/bin/p2ptrace" "$top/lib/libp2ptrace.so" "$bundle"/* |
    sed -n 's/.*Name: GLIBC_\([0-9.]*\) .*/\1/p' | sort -V | tail -n 1)
cat >"$top/README" <<END
p2ptrace $version, for Linux on $(uname -m) with glibc $glibc or later. It needs nothing else, and can be moved.

    bin/p2ptrace run mpirun -n 4 ./app
    bin/p2ptrace --help

Put bin/ on PATH, or link to bin/p2ptrace. share/doc/p2ptrace/ has the manual and the licence, and under bundled/ the
licences and sources of the libraries that come with it.
END

tar -C "$stage" --owner=0 --group=0 --numeric-owner --sort=name -czf "$stage/packed" "$name"
mv "$stage/packed" "$build/$name.tar.gz"
echo "$build/$name.tar.gz needs glibc $glibc or later"
