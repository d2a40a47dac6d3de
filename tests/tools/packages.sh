#!/usr/bin/env bash
# Usage: packages.sh build|dist|demo|test|sanitize|threads|lint. Installs the missing Debian packages if it may, or prints the command that does.
set -euo pipefail

build=(gcc libc6-dev pkg-config libsqlite3-dev libunwind-dev libdw-dev libjansson-dev libglib2.0-dev libiberty-dev
    zlib1g-dev)
dist=("${build[@]}" patchelf)
demo=("${build[@]}" gfortran)
test=("${demo[@]}" g++ bats chromium jq sqlite3 python3 libcmocka-dev libopenmpi-dev openmpi-bin libmpich-dev mpich
    python3-mpi4py hpcc procps iproute2 patchelf man-db elfutils libdebuginfod1)
sanitize=("${test[@]}" clang libclang-rt-dev llvm)
threads=("${test[@]}" valgrind)
lint=("${threads[@]}" clang-format clang-tidy cppcheck shellcheck)

case ${1-} in
build) wanted=("${build[@]}") ;;
dist) wanted=("${dist[@]}") ;;
demo) wanted=("${demo[@]}") ;;
test) wanted=("${test[@]}") ;;
sanitize) wanted=("${sanitize[@]}") ;;
threads) wanted=("${threads[@]}") ;;
lint) wanted=("${lint[@]}") ;;
*) echo "usage: $0 build|dist|demo|test|sanitize|threads|lint" >&2 && exit 2 ;;
esac

if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu, so assuming that it has the equivalents of: ${wanted[*]}" >&2
    exit 0
fi

missing=()
for package in "${wanted[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
done
[ "${#missing[@]}" -gt 0 ] || exit 0

if [ "$EUID" -eq 0 ]; then
    as_root=(env)
elif sudo -n true 2>/dev/null; then
    as_root=(sudo -n env)
else
    echo "Packages are missing. Install them with:" >&2
    echo "    sudo apt-get update && sudo apt-get install --no-install-recommends ${missing[*]}" >&2
    exit 1
fi
echo "Installing ${missing[*]}"
"${as_root[@]}" apt-get -qq update
"${as_root[@]}" DEBIAN_FRONTEND=noninteractive apt-get -qq install -y --no-install-recommends "${missing[@]}" >/dev/null
