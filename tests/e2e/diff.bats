#!/usr/bin/env bats
# p2ptrace diff: what compares equal, what does not, and how it is shown.

load helpers
load ../programs/diff/helpers

setup() {
    common_setup
}

scene_line() {
    line_of "$SOURCES/scenes.c" "$1"
}

@test "one change planted in a long trace is found, and nothing else" {
    local calls=10000 seed change position
    # An odd seed and an even one. The kind, what differs, and how many calls after the position it lies.
    local -A expected=([argument]='"argument","count",0' [buffer]='"buffer","src",0' [stream]='"argument","stream",0'
        [other-call]='"other-call",null,0' [insertion]='"one-sided",null,1' [removal]='"one-sided",null,0')
    for seed in 1 2; do
        RANDOM=$seed
        position=$((RANDOM % calls))
        record plain "$PROGRAMS/seeded" "$seed" "$calls" none "$position"
        for change in "${!expected[@]}"; do
            record changed "$PROGRAMS/seeded" "$seed" "$calls" "$change" "$position"
            echo "seed $seed: $change at $position"
            assert_equal "$(compared "[.differences, (.first_divergence | .kind, .fields[0].name),
                (.groups[0].calls | .[:map(.relation == \"equal\") | index(false)] | map(.count) | add - 5 - $position)]" \
                plain changed)" "[1,${expected[$change]}]"
        done
    done
    record again "$PROGRAMS/seeded" "$seed" "$calls" none "$position"
    assert_same plain again
    assert_equal "$(compared '[.setup, .compared]' plain again)" "[[],$((calls + 7))]"

    P2PSIM_FAIL=cuStreamSynchronize:1:777 record failing "$PROGRAMS/seeded" "$seed" "$calls" none "$position"
    assert_equal "$(compared '[.differences, (.first_divergence | .kind, .b.name)]' plain failing)" \
        '[1,"result","cudaStreamSynchronize"]'
}

@test "a killed run is compared as far as it got" {
    record whole "$PROGRAMS/seeded" 1 1000 none 600
    record killed "$PROGRAMS/seeded" 1 1000 kill 600
    record earlier "$PROGRAMS/seeded" 1 1000 kill 300
    assert_equal "$(compared '[.differences, .compared, .a.not_compared, (.first_divergence | .kind, .a.line)]' \
        whole killed)" "[1,605,402,\"ended\",$(line_of "$SOURCES/seeded.c" COPY)]"
    assert_same killed earlier
    run -0 p2ptrace diff killed earlier
    assert_contains "$output" "The same, as far as the evidence goes: 305 calls compared; 300 of A's not compared."
}

@test "with dropped calls, the start, the end and the totals are compared" {
    record whole "$PROGRAMS/seeded" 2 20000 none 10000
    export P2PTRACE_MAX_SIZE=1M
    record cut "$PROGRAMS/seeded" 2 20000 none 10000
    assert_same whole cut
    assert_equal "$(compared '[.complete, .compared > 1000, .b.not_compared > 10000]' whole cut)" '[false,true,true]'
    run -0 p2ptrace diff whole cut
    assert_contains "$output" "B dropped calls"

    record longer "$PROGRAMS/seeded" 2 20000 insertion 10000
    assert_equal "$(compared '.first_divergence | [.kind, .b.name]' cut longer)" '["total","cudaMemsetAsync"]'
    record killed "$PROGRAMS/seeded" 2 20000 kill 19000
    assert_equal "$(compared '[.differences, .first_divergence.kind]' whole killed)" '[1,"ended"]'
    local position
    for position in 50 19950; do
        record plain "$PROGRAMS/seeded" 2 20000 none "$position"
        record changed "$PROGRAMS/seeded" 2 20000 argument "$position"
        assert_equal "$(compared '[.differences, .first_divergence.kind]' plain changed)" '[1,"argument"]'
    done
}

@test "a language runtime's own calls are named, and hide no change" {
    scene plain allocations 2
    record through "$PROGRAMS/scenes-language" allocations 2
    assert_same plain through
    assert_equal "$(compared '[.added[] | .side, .library, .count]' plain through)" '["b","liblanguage",9]'
    run -0 p2ptrace diff plain through
    assert_contains "$output" "in B, liblanguage adds 9 calls: cudaGetDevice, cudaMalloc, cudaGetLastError"
    run -0 p2ptrace diff --all plain through
    assert_contains "$output" "liblanguage: cudaGetDevice(device=0)"

    record larger "$PROGRAMS/scenes-language" allocations 7
    assert_equal "$(compared '[.differences, (.first_divergence | .a.line, .fields[0].b)]' plain larger)" \
        "[1,$(scene_line ALLOCATION),\"7168\"]"
    assert_equal "$(compared '[.differences, .first_divergence.fields[0].b]' through larger)" '[1,"7168"]'
}

@test "poll counts compare equal, but polling for ever does not" {
    scene none polls 0
    P2PSIM_PENDING=50 scene many polls 0
    P2PSIM_PENDING=9 record static "$PROGRAMS/scenes-static" polls 0
    P2PSIM_PENDING=50 scene stuck polls 20
    assert_same none many
    assert_same many static
    assert_equal "$(compared '.first_divergence | [.kind, .b.line, .message]' none stuck)" \
        "[\"never-returned\",$(scene_line POLL),\"cudaStreamQuery never found anything in B, with the same arguments\"]"
}

@test "a stripped program's static runtime is not taken for the program" {
    strip -o stripped "$PROGRAMS/scenes-static"
    scene shared allocations 2
    record static ./stripped allocations 2
    assert_same shared static
    # The rules agree: it is no failure of the program's if the runtime asks in vain.
    p2ptrace merge static -o static.db
    sqlite3 static.db "UPDATE payload SET failed = 1, result = 1 WHERE args LIKE '%driverVersion%'; SELECT changes()" >count
    assert_equal "$(<count)" 1
    assert_equal "$(findings static.db)" ""
}

@test "threads are paired by what they do" {
    scene forwards threads 123
    scene backwards threads 321
    scene changed threads 521
    assert_same forwards backwards
    assert_equal "$(compared '[.differences, .first_divergence.b.line]' forwards changed)" "[1,$(scene_line WORKER)]"
    run -1 p2ptrace diff forwards changed
    [[ $output =~ thread\ [0-9]+\ +thread\ [0-9]+ ]]
}

@test "another current device is traced to the call that switched it" {
    P2PSIM_REFUSE_PEER=0-1 scene stays after-switch 1
    P2PSIM_SWITCH_CONTEXT=1 scene switches after-switch 1
    assert_equal "$(compared '.first_divergence | [.kind, .b.line, (.state[] | select(.name == "hidden switch") |
        .b | split(":")[-1] | tonumber)]' stays switches)" "[\"device\",$(scene_line SWITCHED),$(scene_line SWITCH)]"
}

@test "a kernel that is passed another kind of memory differs" {
    scene device launch 0
    scene managed launch 1
    assert_equal "$(compared '.first_divergence | [.kind, .fields[].a, .fields[].b]' device managed)" \
        '["buffer","<device 0>","<managed>"]'
}

@test "a mere question does not lead, and a later failure is pointed out" {
    scene good mishaps 0
    scene bad mishaps 1
    assert_equal "$(compared '[.differences, .first_divergence.b.line, .groups[0].first_failure.b.line]' good bad)" \
        "[3,$(scene_line LARGER),$(scene_line INVALID)]"
}

@test "unrelated runs fit a screen, and --all shows every difference" {
    record a "$PROGRAMS/seeded" 2 600
    record b "$PROGRAMS/seeded" 4 600
    run -1 p2ptrace diff a b
    [ "${#lines[@]}" -le 45 ]
    assert_contains "$output" "more differences; --all shows them"
    assert_equal "$(compared '.differences == ([.groups[0].calls[] | select(.relation != "equal")] | length)' \
        --all a b)" true
}

@test "the width follows COLUMNS, colour needs a terminal, and a trace's text stays text" {
    scene good mishaps 0
    UCX_TLS=$'\e[2J\xff\n'$(printf '界%.0s' {1..90}) scene bad mishaps 1
    local width
    for width in 40 72 150; do
        COLUMNS=$width run -1 p2ptrace diff --all good bad
        [ "$(LC_ALL=C.UTF-8 wc -L <<<"$output")" -le "$width" ]
        [ "$(LC_ALL=C.UTF-8 wc -L <<<"$output")" -ge $((width - 2)) ]
    done
    assert_contains "$output" '\x1b[2J\xff\x0a'
    refute_contains "$output" $'\e'

    local on_terminal=(python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' sh -c 'stty cols 60; p2ptrace diff good bad')
    run env -u NO_COLOR -u COLUMNS TERM=xterm "${on_terminal[@]}" </dev/null
    assert_contains "$output" $'\e[31m'
    run env -u COLUMNS NO_COLOR=1 TERM=xterm "${on_terminal[@]}" </dev/null
    assert_contains "$output" "First divergence"
    refute_contains "$output" $'\e'
    [ "$(tr -d '\r' <<<"$output" | LC_ALL=C.UTF-8 wc -L)" -le 60 ]
}

@test "trouble exits with 2, and a trace with no calls with 3" {
    scene good mishaps 0
    run -2 p2ptrace diff good
    assert_contains "$output" "two traces are needed"
    run -2 p2ptrace diff good absent
    assert_contains "$output" "absent"
    run -2 p2ptrace diff --ranks 1 good
    assert_contains "$output" "--ranks needs two ranks"
    run -2 p2ptrace diff --launch 1,2 good
    assert_contains "$output" "there is no launch 2"

    p2ptrace merge good -o odd.db
    cp odd.db empty.db
    sqlite3 empty.db "DELETE FROM call"
    run -3 p2ptrace diff good empty.db
    sqlite3 odd.db "UPDATE payload SET args = '[', details = '{\"comm_id\":7}' WHERE id % 2;
        UPDATE call SET thread = id % 3, parent = 9e18, end_ns = NULL; UPDATE site SET classes = -1"
    run -1 p2ptrace diff --all good odd.db
}
