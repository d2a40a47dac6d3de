#!/usr/bin/env bash
# Usage: licences.sh FOLDER LIBRARY... Writes there each library's licence, and in SOURCES where its source is.
set -euo pipefail

folder=$1
shift

field() {
    sed -n "s/^ *\"$1\": \"\(.*\)\",\?\$/\1/p" "$2" | head -n 1
}

conda_record() {
    local prefix
    [ -n "${CONDA_PREFIX-}" ] && prefix=$(realpath "$CONDA_PREFIX") &&
        grep -lF "\"${1#"$prefix"/}\"" "$prefix"/conda-meta/*.json
}

# dpkg knows some files of /usr/lib as being in /lib.
dpkg_owner() {
    { dpkg-query -S "$1" || dpkg-query -S "${1#/usr}"; } 2>/dev/null | sed 's/: .*//'
}

# Each sets package and source. A conda package holds its recipe, with the source's address and any patches.
from_conda() {
    local info
    info=$(field extracted_package_dir "$1")/info
    package=$(basename "$1" .json)
    source="$(field url "$1") ($(field license "$1")), built as $package/recipe/ says"
    mkdir -p "$folder/$package"
    cp -r "$info/recipe" "$folder/$package/"
    # SQLite, in the public domain, has no such file. Nor has GCC, whose demangler may be linked without terms.
    if [[ $package != libsqlite-* && $package != gcc_impl* ]]; then
        cp -r "$info/licenses/." "$folder/$package/"
    fi
}

# shellcheck disable=SC1091,SC2016 # the system's file; dpkg expands them
from_dpkg() {
    local text
    package=${1%:*}
    source="$(. /etc/os-release && echo "$PRETTY_NAME"): "
    source+=$(dpkg-query -W -f 'apt-get source ${source:Package}=${source:Version}' "$1")
    install -D -m 644 "/usr/share/doc/$package/copyright" "$folder/$package/copyright"
    for text in /usr/share/common-licenses/*; do
        if grep -qE "$text([^-.]|\.?\$|\.[^0-9])" "$folder/$package/copyright"; then
            cp "$text" "$folder/$package/"
        fi
    done
}

mkdir -p "$folder"
cat >"$folder/SOURCES" <<'END'
The libraries in lib/p2ptrace/, and libiberty's demangler inside bin/p2ptrace, come from the packages below. Each has a
folder here with its licence. Their code is unchanged: they were stripped of debug information, and given other names
and search paths with patchelf. You may replace any of them with a build of your own, under the same file name.
END
for library in "$@"; do
    real=$(realpath "$library")
    if record=$(conda_record "$real"); then
        from_conda "$record"
    elif owner=$(dpkg_owner "$real"); then
        from_dpkg "$owner"
    else
        echo "The licence of $library is unknown, as it is neither Debian's nor conda's. See docs/install.md." >&2
        exit 1
    fi
    printf '\n%s\n    package: %s\n    source:  %s\n' "${library##*/}" "$package" "$source" >>"$folder/SOURCES"
done
