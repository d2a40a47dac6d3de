#!/bin/sh
# Usage: generate.sh P2PTRACE FOLDER. Makes the man pages from the help texts and from docs/recording.md.
set -eu

program=$1
folder=$2
here=$(dirname "$0")
version=$("$program" --version | cut -d' ' -f1,2)
overview=$("$program" --help)
commands=$(printf '%s\n' "$overview" | sed -n '/^Commands:/,/^$/s/^  //p')

# page NAME SECTION SUMMARY CONVERTER SEE_ALSO: converts standard input.
page() {
    {
        printf '.TH %s %s "" "%s"\n.nh\n.ad l\n' "$(echo "$1" | tr '[:lower:]' '[:upper:]')" "$2" "$version"
        printf '.SH NAME\n%s \\- %s\n' "$1" "$3"
        awk -f "$here/roff.awk" -f "$here/$4.awk"
        printf '.SH SEE ALSO\n%s\n.PP\nThe manual is in share/doc/p2ptrace, under the same prefix as this page.\n' "$5"
    } >"$folder/man$2/$1.$2"
}

rm -rf "$folder"
mkdir -p "$folder/man1" "$folder/man7"
printf '%s\n' "$commands" | while read -r command summary; do
    help=$("$program" "$command" --help)
    printf '%s\n' "$help" | page "p2ptrace-$command" 1 "$summary" help '.BR p2ptrace (1)'
done
page libp2ptrace 7 "Record a program's CUDA, MPI and NCCL calls" library '.BR p2ptrace (1)' <"$here/../recording.md"
# Last, since make takes it for proof of the others.
printf '%s\n' "$overview" | page p2ptrace 1 "Trace and explain CUDA, MPI and NCCL calls" help '.BR libp2ptrace (7)'
