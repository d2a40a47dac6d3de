# For the tests of damaged and hostile traces. They load helpers first.
# shellcheck disable=SC2154 # bats sets status and output

# Every way to read a trace, whose path follows. diff compares it with the folder `sound`.
READERS=("check --all" "check --json" "hang --all" "hang --json" "summary --all" "summary --json" "show --stack"
    "diff --all sound" "diff --json sound" "merge -o out.db" "export -o -" "report -o -" "report -o - sound")

# recording NAME: its raw files, in the folders `sound` and `trace`. FILES lists those in the second.
recording() {
    rm -rf raw sound trace
    tar -xzf "$BATS_TEST_DIRNAME/../recordings/$1.tar.gz"
    cp -r raw sound
    mv raw trace
    # shellcheck disable=SC2034 # the tests use it
    FILES=(trace/*)
}

# The command with 1 GiB of address space and 20 s of the processor. A sanitizer reserves terabytes.
capped() {
    (
        [ -n "${SANITIZED-}" ] || ulimit -v $((1 << 20))
        ulimit -t 20
        exec p2ptrace "$@"
    )
}

# each_reader CHECK TRACE [ARGUMENT]...: runs every reader, none of which may crash, and then CHECK on its output.
each_reader() {
    local reader words
    for reader in "${READERS[@]}"; do
        read -ra words <<<"$reader"
        echo "p2ptrace $reader $2"
        status=0
        capped "${words[@]}" "$2" >stdout 2>stderr || status=$?
        [ "$status" -le 3 ]
        "$1" "${@:3}"
    done
}

# Lines are wrapped, so white space does not count.
says() {
    cat stdout stderr | tr -s ' \n' ' ' | grep -qF -- "$1" || {
        printf 'missing: %s\nfrom:\n%s\n' "$1" "$(head -n 40 stdout stderr)" >&2
        return 1
    }
}

goes_on() {
    [ "$status" -ne 2 ]
}

goes_on_and_says() {
    goes_on
    says "$1"
}

# overwrite FILE OFFSET BYTES, the last with printf's escapes.
overwrite() {
    printf '%b' "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# blank FILE PAGE PAGES, of 4 KiB from 0.
blank() {
    dd if=/dev/zero of="$1" bs=4096 seek="$2" count="$3" conv=notrunc status=none
}

edit() {
    sqlite3 "$1" "PRAGMA synchronous = OFF; $2"
}

# ask TRACE SQL
ask() {
    rm -f asked.db
    p2ptrace merge "$1" -o asked.db 2>/dev/null
    sqlite3 asked.db "$2"
}
