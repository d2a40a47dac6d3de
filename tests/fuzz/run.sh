#!/usr/bin/env bash
# Usage: run.sh SANITIZED. Runs both fuzzers at once, and ends with the totals. docs/damage.md lists the variables.
set -euo pipefail
tests=$(realpath "$(dirname "$0")/..")
source "$(dirname "$0")/../tools/sanitizers.bash"

sanitized=$(realpath "$1")
work=$sanitized/fuzz
rm -rf "$work"
mkdir -p "$work"/{recordings,journal/corpus,database/corpus}

for archive in "$tests"/recordings/*.tar.gz; do
    tar -C "$work/recordings" --one-top-level -xzf "$archive"
done

# fuzz NAME SUFFIX LARGEST_KIB. A large seed costs more time than it adds ground.
fuzz() {
    local file
    while IFS= read -r -d '' file; do
        cp "$file" "$work/$1/corpus/$(sha1sum <"$file" | cut -c 1-40)"
    done < <(find "$work/recordings" ${FUZZ_TRACES:+"$FUZZ_TRACES"} -type f -name "*$2" -size "-$3k" -print0)
    cd "$work/$1"
    # Leaks are left to `make sanitize`: GLib drops its table of interned strings on purpose when that grows.
    ASAN_OPTIONS+=:detect_leaks=0:malloc_context_size=8 \
        "$sanitized/fuzz-$1" -seed="${FUZZ_SEED:-1}" -max_total_time="${FUZZ_SECONDS:-60}" -max_len=$((2048 * $3)) \
        -timeout=60 -malloc_limit_mb=512 -detect_leaks=0 -mutate_depth=2 -artifact_prefix="$PWD/" corpus 2>log
}

declare -A jobs
fuzz journal .journal 600 &
jobs[journal]=$!
fuzz database .db 600 &
jobs[database]=$!

failed=0
for name in journal database; do
    if wait "${jobs[$name]}" && grep -P '^#\d+\tDONE' "$work/$name/log"; then
        echo "ok $name"
    else
        grep -vP '^#\d+\t|NEW_FUNC' "$work/$name/log" | tail -n 80
        echo "not ok $name"
        failed=$((failed + 1))
    fi
done
echo "$((2 - failed)) passed, $failed failed"
[ "$failed" -eq 0 ]
