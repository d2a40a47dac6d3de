#!/usr/bin/env bash
# Usage: files.sh install BUILD | uninstall, with PREFIX, LIBDIR and DESTDIR set. Run from the top of the sources.
# shellcheck disable=SC2153 # make sets them
set -euo pipefail

# The shell leaves the tilde of PREFIX=~/x alone in POSIX mode, as do other shells.
prefix=${PREFIX/#\~\//$HOME/}
libdir=${LIBDIR/#\~\//$HOME/}
case $(realpath -ms --relative-to="$prefix/" "$libdir") in
lib | lib64) ;;
*) echo "LIBDIR must be PREFIX/lib or PREFIX/lib64, where p2ptrace looks for its library" >&2 && exit 2 ;;
esac

program=$DESTDIR$prefix/bin/p2ptrace
library=$DESTDIR$libdir/libp2ptrace.so
share=$DESTDIR$prefix/share
completion=$share/bash-completion/completions/p2ptrace
manual=$share/doc/p2ptrace

# Not by cp, which would write into a library that running jobs have mapped.
put() {
    install -D -m "$1" -- "$2" "$3"
}

case $1 in
install)
    put 755 "$2/p2ptrace" "$program"
    put 755 "$2/libp2ptrace.so" "$library"
    put 644 analyze/install/completion.bash "$completion"
    for page in "$2"/man/man?/*; do
        put 644 "$page" "$share/man/${page#"$2"/man/}"
    done
    find LICENSE README.md docs -path docs/man -prune -o -type f -print | while read -r file; do
        put 644 "$file" "$manual/$file"
    done
    ;;
uninstall)
    rm -f -- "$program" "$library" "$completion" "$share"/man/man1/p2ptrace{,-*}.1 "$share/man/man7/libp2ptrace.7"
    rm -rf -- "$manual"
    ;;
esac
