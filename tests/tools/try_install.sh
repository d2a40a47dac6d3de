#!/usr/bin/env bash
# Clones the last commit, installs it and packs it, deletes the clone, and traces a program with each result.
set -euo pipefail
top=$(cd "$(dirname "$0")/../.." && pwd)

# shellcheck source=../programs/launch/installed.bash
. "$top/tests/programs/launch/installed.bash"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset BUILD DESTDIR

git clone -q "file://$top" clone
make -s -C clone install PREFIX="$work/installed"
make -s -C clone dist
make -s -C clone -j"$(nproc)" build/tests/peer-enable-static
cp -r clone/build/sim clone/build/tests/peer-enable-static .
tar -xzf clone/build/p2ptrace-*.tar.gz
mv p2ptrace-*-linux-* unpacked
rm -rf clone

for place in installed unpacked; do
    assert_traces "$place/bin/p2ptrace" >/dev/null
    echo "The $place copy traced a program and reported on it."
done
