#!/usr/bin/env bash
# Usage: layers.sh LAYER... Fails if a source file includes a header from a later layer, or from none. A layer is a
# folder, or one file out of an earlier folder.
set -euo pipefail

git grep -E '^#include "[a-z]+/' -- "$@" | awk -v order="$*" '
    function layer_of(path) {
        for (layer = count; layer > 0 && index(path "/", layers[layer] "/") != 1; layer--) {}
        return layer
    }
    BEGIN { count = split(order, layers, " ") }
    {
        split($0, parts, /:#include "|"/)
        if (layer_of(parts[2]) == 0 || layer_of(parts[2]) > layer_of(parts[1])) {
            print parts[1] " may not include " parts[2]
            failed = 1
        }
    }
    END { exit failed }'
