#!/usr/bin/env bats
# The help texts, and the man pages and completion that come from them. Every command is covered by itself.
# shellcheck disable=SC2030,SC2031,SC2154 # each test is a process of its own; bats sets variables

load helpers

setup() {
    common_setup
    TOP=$BATS_TEST_DIRNAME/../..
    mapfile -t COMMANDS < <(sed -n 's/^COMMAND(\(.*\))$/\1/p' "$TOP/analyze/commands/commands.def")
    [ "${#COMMANDS[@]}" -ge 10 ]
}

# offers WORD...: what Tab offers at the end of the last, sorted, on one line.
offers() {
    # shellcheck disable=SC1091 # checked by itself
    . "$TOP/analyze/install/completion.bash"
    COMP_WORDS=(p2ptrace "$@")
    COMP_CWORD=$#
    local typed=${!#}
    _p2ptrace p2ptrace "${typed#=}"
    printf '%s\n' "${COMPREPLY[@]}" | LC_ALL=C sort | paste -sd' '
}

words() {
    tr -s '[:space:]' '\n' | LC_ALL=C sort -u
}

@test "the help and the manual list every command, and each has examples" {
    for command in "${COMMANDS[@]}"; do
        assert_contains "$(p2ptrace --help)" "  $command "
        assert_contains "$(p2ptrace "$command" --help | sed -n '/^Examples:$/,$p')" "p2ptrace $command"
        assert_equal "$(p2ptrace help "$command")" "$(p2ptrace "$command" -h)"
        grep -qE "^\| \[?\`${command}[\` ]" "$TOP/docs/commands.md"
    done
}

@test "the version names the format that is written" {
    traced "$BUILD/tests/rules-shared" healthy
    local format
    format=$(sqlite3 p2ptrace-out/*/*.db "PRAGMA user_version")
    [[ $(p2ptrace --version) =~ ^p2ptrace\ [0-9.]+\ \(reads\ journal\ .*\ database\ formats\ 1-$format\)$ ]]
}

@test "the man pages format without a warning, and hold every word of the help" {
    "$TOP/docs/man/generate.sh" "$BUILD/p2ptrace" man
    for command in "" "${COMMANDS[@]}"; do
        LC_ALL=C.UTF-8 MANWIDTH=120 man --warnings=w -M man "p2ptrace${command:+-$command}" >page 2>warnings
        assert_equal "$(<warnings)" ""
        assert_equal "$(LC_ALL=C comm -23 <(p2ptrace ${command:+"$command"} --help | words) \
            <(sed 's/p2ptrace-\([a-z]*\)(1)/\1/; $a Usage: or: Commands: Examples:' page | words))" ""
    done
}

@test "the library's man page has every variable that it reads" {
    "$TOP/docs/man/generate.sh" "$BUILD/p2ptrace" man
    LC_ALL=C.UTF-8 man --warnings=w -M man 7 libp2ptrace >page 2>warnings
    assert_equal "$(<warnings)" ""
    assert_equal "$(grep -xE ' +P2PTRACE_\w+' page | words | xargs)" \
        "$(grep -rhoE '"P2PTRACE_[A-Z_]+"' "$TOP/interpose" | words | xargs)"
}

@test "Tab offers the commands, and each one's options" {
    assert_equal "$(offers "")" "$(printf '%s\n' "${COMMANDS[@]}" | words | xargs)"
    assert_equal "$(offers help su)" summary
    assert_equal "$(offers --)" "--help --library --version"
    for command in "${COMMANDS[@]}"; do
        assert_equal "$(offers "$command" -)" \
            "$(p2ptrace "$command" --help | grep -oE '^  (-., |    )--[a-z-]+' | cut -c7- | cat - <(echo --help) |
                words | paste -sd' ')"
    done
}

@test "Tab offers rules, levels, files and the program to run" {
    mkdir traces
    touch trace.db "trace two.db"
    assert_equal "$(offers explain peer-enable-c)" peer-enable-contradiction
    assert_equal "$(offers check --rule hang,failed-)" hang,failed-call
    assert_equal "$(offers check --ignore = failed-)" failed-call
    assert_equal "$(offers check --fail-on =)" "error note warning"
    assert_equal "$(offers check --json tr)" "trace two.db trace.db traces"
    assert_equal "$(offers merge -o trace.)" trace.db
    assert_equal "$(offers check --suppressions trace.)" trace.db
    assert_equal "$(offers show --rank "")" ""
    assert_equal "$(offers report --launch "")" ""
    assert_equal "$(offers report --source-root tr)" traces
    assert_equal "$(offers doctor "")" ""
    assert_equal "$(offers run -o tr)" traces
    assert_equal "$(offers run -o traces --timeout = 5 -- mpirun.openm | words)" mpirun.openmpi
    assert_equal "$(offers run ./app -o trace.)" trace.db
}
