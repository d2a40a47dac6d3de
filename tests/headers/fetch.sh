#!/bin/sh
# Installs the CUDA headers and runtime libraries that the call tables are checked against.
# Usage: BUILD=FOLDER tests/headers/fetch.sh
set -eu

headers=${BUILD:-build}/headers
mkdir -p "$headers"
headers=$(cd "$headers" && pwd)

for version in 12.9 13.2; do
    prefix=$headers/cuda-${version%.*}
    # Written last, so that an interrupted install is redone and never tested against.
    stamp=$prefix/installed
    if [ -f "$stamp" ] && [ "$(cat "$stamp")" = "$version" ]; then
        continue
    fi
    rm -rf "$prefix"
    micromamba create -y --quiet --no-deps -p "$prefix" -c conda-forge \
        "cuda-cudart-dev_linux-64=$version" "cuda-cudart_linux-64=$version" \
        "cuda-crt-dev_linux-64=$version" "cuda-cupti-dev=$version" "cuda-nvml-dev=$version"
    echo "$version" >"$stamp"
done
