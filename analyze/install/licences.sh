#!/usr/bin/env bash
# Usage: licences.sh FOLDER LIBRARY... Writes there each library's licence, and in SOURCES where its source is.
set -euo pipefail

folder=$1
shift

# A conda package holds its recipe, which has the source's address and checksum, and any patches.
from_conda() {
    local record cache
    [[ -n ${CONDA_PREFIX-} ]] && local prefix && prefix=$(realpath "$CONDA_PREFIX") && [[ $1 == "$prefix"/* ]] &&
        record=$(grep -lF "\"${1#"$prefix"/}\"" "$prefix"/conda-meta/*.json) || return 1
    package=$(basename "$record" .json)
    cache=$(field extracted_package_dir "$record")
    source="$(field url "$record"), built from the source that $package/recipe/ names"
    mkdir -p "$folder/$package"
    cp -r "$cache/info/recipe" "$folder/$package/" || exit
    # SQLite is in the public domain, and has no such file.
    [[ $package == libsqlite-* && ! -d $cache/info/licenses ]] || cp -r "$cache/info/licenses/." "$folder/$package/" || exit
}

field() {
    sed -n "s/^ *\"$1\": \"\(.*\)\",\?\$/\1/p" "$2" | head -n 1
}

# dpkg knows some files of /usr/lib as being in /lib.
from_dpkg() {
    local owner text
    owner=$(dpkg-query -S "$1" 2>/dev/null || dpkg-query -S "${1#/usr}" 2>/dev/null) || return 1
    owner=${owner%%: *}
    package=${owner%:*}
    # shellcheck disable=SC1091,SC2016 # the system's file; dpkg expands them
    source="$(. /etc/os-release && echo "$PRETTY_NAME"): apt-get source $(dpkg-query -W -f '${source:Package}=${source:Version}' "$owner")"
    install -D -m 644 "/usr/share/doc/$package/copyright" "$folder/$package/copyright" || exit
    for text in /usr/share/common-licenses/*; do
        if grep -qE "$text([^-.]|\.?\$|\.[^0-9])" "$folder/$package/copyright"; then
            cp "$text" "$folder/$package/" || exit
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
    from_conda "$real" || from_dpkg "$real" || {
        echo "The licence of $library is unknown, as it is neither Debian's nor conda's. See docs/install.md." >&2
        exit 1
    }
    printf '\n%s\n    package: %s\n    source:  %s\n' "${library##*/}" "$package" "$source" >>"$folder/SOURCES"
done
