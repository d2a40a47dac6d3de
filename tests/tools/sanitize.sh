#!/usr/bin/env bash
# Usage: sanitize.sh BUILD SANITIZED TEST... Runs tests with the sanitized command in place of the ordinary one.
set -euo pipefail
source "$(dirname "$0")/sanitizers.bash"

build=$(realpath "$1")
sanitized=$(realpath "$2")
shift 2

# Traced programs and the library stay as they are. The command is copied, since it looks beside itself.
mixed=$sanitized/mixed
reports=$sanitized/reports
rm -rf "$mixed" "$reports"
mkdir "$mixed" "$reports"
find "$build" -mindepth 1 -maxdepth 1 ! -name p2ptrace ! -samefile "$sanitized" -exec ln -s {} "$mixed" \;
cp "$sanitized/p2ptrace" "$mixed"

# Reports go to files, because a test may expect the command to fail, or may not look at how it ended.
export ASAN_OPTIONS+=:log_path=$reports/report UBSAN_OPTIONS+=:log_path=$reports/report SANITIZED=1
results=$sanitized/results
"$(dirname "$0")/run_tests.sh" "$mixed" "$@" >"$results" || true

head -n -1 "$results"
find "$reports" -type f -exec cat {} +
tail -n 1 "$results" | awk -v reports="$(find "$reports" -type f | wc -l)" '{ $3 += reports; print; exit $3 > 0 || $1 == 0 }'
