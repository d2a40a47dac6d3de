#!/usr/bin/env bash
# Usage: run.sh SANITIZED. Runs both fuzzers at once, and ends with the totals. docs/damage.md lists the variables.
set -euo pipefail
tests=$(realpath "$(dirname "$0")/..")
source "$(dirname "$0")/../tools/sanitizers.bash"

work=$(realpath "$1")/fuzz
rm -rf "$work"
mkdir -p "$work/recordings"

for archive in "$tests"/recordings/*.tar.gz; do
    tar -C "$work/recordings" --one-top-level -xzf "$archive"
done
"$tests/fuzz/seeds.py" "$work/seeds" "$work/recordings" ${FUZZ_TRACES:+"$FUZZ_TRACES"}

# Leaks are left to `make sanitize`: GLib drops its table of interned strings on purpose when that grows.
ASAN_OPTIONS+=:detect_leaks=0:malloc_context_size=0:quarantine_size_mb=16

# fuzz NAME RUNS. Without a seed of the user's, FUZZ_FIXED makes the harness choose the inputs.
fuzz() {
    mkdir -p "$work/$1/corpus"
    cd "$work/$1"
    find "../seeds/$1" -type f | LC_ALL=C sort | paste -sd, | tr -d '\n' >seeds
    local fixed=()
    [ -n "${FUZZ_SEED-}" ] || fixed=("FUZZ_FIXED=$(<seeds)")
    env -i "${fixed[@]}" \
        ASAN_OPTIONS="$ASAN_OPTIONS" UBSAN_OPTIONS="$UBSAN_OPTIONS" G_SLICE="$G_SLICE" G_DEBUG="$G_DEBUG" PATH="$PATH" \
        "../../fuzz-$1" -seed="${FUZZ_SEED:-1}" -runs="${FUZZ_RUNS:-$2}" -seed_inputs=@seeds -reload=0 \
        -purge_allocator_interval=-1 -use_counters=0 -use_cmp=0 -use_memmem=0 -entropic=0 -print_funcs=0 \
        -mutate_depth=4 -max_len=$((1 << 18)) -timeout=60 -malloc_limit_mb=512 -detect_leaks=0 corpus 2>log
}

declare -A jobs
fuzz journal 12000 &
jobs[journal]=$!
fuzz database 6000 &
jobs[database]=$!

failed=0
for name in journal database; do
    if wait "${jobs[$name]}" && grep -P '^#\d+\tDONE|^digest' "$work/$name/log"; then
        echo "ok $name"
    else
        grep -vP '^#\d+\t' "$work/$name/log" | tail -n 80
        echo "not ok $name"
        failed=$((failed + 1))
    fi
done
echo "$((2 - failed)) passed, $failed failed"
[ "$failed" -eq 0 ]
