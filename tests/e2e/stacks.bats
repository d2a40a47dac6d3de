#!/usr/bin/env bats
# Recorded stacks, against libgcc's unwinder.

load helpers

setup() {
    common_setup
    export P2PTRACE_QUIET=1
}

raw_sql() {
    sqlite3 p2ptrace-out/*/*.db "$1"
}

assert_stacks_as_expected() {
    raw_sql "SELECT group_concat(offset) FROM (SELECT * FROM frames WHERE level > 0 ORDER BY call, level) GROUP BY call" >recorded
    assert_equal "$(wc -l <expected)" "$1"
    diff recorded expected
}

@test "every stack is exact under recursion, alloca, realignment, signals and threads" {
    local variant
    for variant in shared unoptimised; do
        rm -rf p2ptrace-out
        traced "$BUILD/tests/recorder-$variant" stacks >expected
        assert_stacks_as_expected 328
        assert_equal "$(raw_sql "SELECT count(*) FROM site WHERE NOT stack_complete")" 1
    done
}

@test "a cached stack is not taken for one that differs in an outer frame, past a signal or a reloaded library" {
    local variant
    for variant in shared unoptimised; do
        rm -rf p2ptrace-out
        traced "$BUILD/tests/recorder-$variant" near_misses "$BUILD"/tests/recorder-reloaded-{a,b,a}.so >expected 2>places
        assert_stacks_as_expected 288
        assert_equal "$(sort -u expected | wc -l)" 48
        assert_equal "$(raw_sql "SELECT substr(module, -4) FROM frames WHERE level = 1 AND module LIKE '%reloaded%'
            ORDER BY call" | uniq -c | xargs)" "32 a.so 32 b.so 32 a.so"
        [ "$(uniq places | wc -l)" = 1 ] || skip "the loader chose another address for each library"
    done
}

@test "a stack is stored once" {
    traced "$BUILD/tests/recorder-shared" threads 3 4 50
    assert_equal "$(raw_sql "SELECT count(*), sum(calls) FROM site WHERE name = 'cudaMalloc'")" "1|600"
}

@test "a library loaded in another's place gets its own frames" {
    run -0 traced "$BUILD/tests/recorder-shared" reloads "$BUILD"/tests/recorder-reloaded-{a,b,a}.so
    [ "${lines[1]}" = "${lines[2]}" ] || skip "the loader chose another address for each library"
    assert_equal "$(sql "SELECT substr(c.module, -4), f.function FROM calls c JOIN frames f ON f.call = c.id AND f.level = 1" | xargs)" \
        "a.so|reloads b.so|reloads a.so|reloads"
}

@test "without libunwind each call keeps its caller, and the trace says so" {
    mkdir broken
    echo 'not a library' >"broken/libunwind-$(uname -m).so.8"
    LD_LIBRARY_PATH=broken:$LD_LIBRARY_PATH run -0 traced "$BUILD/tests/recorder-shared" many 2
    assert_equal "${#lines[@]}" 1
    assert_contains "$output" "cannot load libunwind"
    assert_equal "$(raw_sql "SELECT count(*), max(level) FROM frames; SELECT layer FROM blind_spot" | xargs)" "2|0 stacks"
}

@test "sixteen threads with more stacks than there is memory for stay within the bound, and every call is counted" {
    local untraced
    untraced=$("$BUILD/tests/recorder-shared" has_many_stacks 14)
    run -0 traced "$BUILD/tests/recorder-shared" has_many_stacks 14
    # Of 16 MiB, 2 are for the part of the threads' saved drafts that this program does not fill.
    [ $((output - untraced)) -lt $((14 * 1024)) ]
    assert_equal "$(raw_sql "SELECT sum(calls) FROM site")" $((16 << 14))
}

@test "code that lies between the segments of a file is not taken for that file's" {
    traced "$BUILD/tests/recorder-unoptimised" calls_from_between_segments
    assert_equal "$(raw_sql "SELECT ifnull(module LIKE '%recorder-unoptimised', 0) FROM calls ORDER BY id" | xargs)" "0 1"
}
