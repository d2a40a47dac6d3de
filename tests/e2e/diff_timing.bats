#!/usr/bin/env bats
# p2ptrace diff lets pass what timing decides, and nothing beside it.

load helpers
load ../programs/diff/helpers

setup() {
    common_setup
}

@test "a poll that is made once may find the work done or not" {
    local words="cuda fill:0 query:0 count sync:0 fill:1 query:1 fill:2"
    play ready "$words"
    P2PSIM_PENDING=5 play busy "$words"
    assert_same ready busy
    assert_same busy ready
    play first "cuda fill:0 query:0 fill:0"
    P2PSIM_PENDING=5 play free "cuda fill:0 query:0 query:1 fill:1"
    assert_same first free

    assert_played_same "mpi post:0 deliver:0 test:0 send:1 wait:0 end" "mpi post:0 test:0 send:1 deliver:0 wait:0 end"
    assert_played_same "mpi post:0 post:1 deliver:0 test:0 barrier deliver:1 wait:1 end" \
        "mpi post:0 post:1 test:0 barrier deliver:0 deliver:1 wait:0 wait:1 end"
    assert_played_same "mpi post:0 deliver:0 test:0 send:1 send:1 send:1 end" \
        "mpi post:0 test:0 send:1 test:0 send:1 deliver:0 test:0 send:1 end"
}

@test "polls hide no missing wait, wrong stream or other order" {
    export P2PSIM_PENDING=5
    local start="cuda fill:0 query:0"
    assert_equal "$(played '.first_divergence | [.a.name, .b.name]' "$start sync:0" "$start")" \
        '["cudaStreamSynchronize",null]'
    assert_equal "$(played '[.differences, .first_divergence.fields[0].name]' "$start fill:1 sync:1" \
        "$start fill:1 sync:2")" '[1,"stream"]'
    assert_equal "$(played .same "$start job:1 fill:1 sync:1 job:2" "$start job:1 sync:1 fill:1 job:2")" false
    assert_equal "$(P2PSIM_PENDING=0 played .first_divergence.a.name "$start job:1" "cuda fill:0 job:1")" \
        '"cudaStreamQuery"'
}

@test "calls follow the order of completion, but only across a choice" {
    local start="mpi cuda post:0 post:1"
    local zero="deliver:0 any fill:0 send:0" one="deliver:1 any fill:1 send:1"
    assert_played_same "$start $zero $one sync:0 send:5 end" "$start $one $zero sync:0 send:5 end"
    assert_equal "$(played '.first_divergence | [.a.line, .b.line]' "$start $zero $one sync:0 send:5 end" \
        "$start $one $zero send:5 sync:0 end")" "[$(player_line SYNC),$(player_line SEND)]"
    assert_equal "$(played '[.differences, .first_divergence.b.line]' "$start $zero $one sync:0 fill:0 end" \
        "$start $one $zero sync:0 fill:1 end")" "[1,$(player_line FILL)]"

    assert_played_same "$start $zero ibarrier job:1 job:2 $one end" "$start $one ibarrier job:1 job:2 $zero end"
    start="mpi post-any:0 post-any:1 barrier"
    assert_played_same "$start deliver:1 deliver:2 wait:0 send:1 wait:1 send:2 end" \
        "$start deliver:2 deliver:1 wait:0 send:2 wait:1 send:1 end"
}

@test "threads may share out work in any way, but not take another stream" {
    local jobs=(job:{1..8}" sync:0 sync:0")
    assert_played_same "cuda ${jobs[*]:0:3} thread ${jobs[*]:3} join" \
        "cuda ${jobs[*]:2:3} thread ${jobs[*]:0:2} ${jobs[*]:5} join"
    local first="thread fill:1 sync:1 join" second="thread fill:2 sync:2 join"
    assert_played_same "cuda $first $second" "cuda $second $first"
    assert_played_same "cuda $first" "cuda $second"
    assert_equal "$(played '[.differences, .first_divergence.b.line]' "cuda $first $second" \
        "cuda $first thread fill:2 sync:1 join")" "[1,$(player_line SYNC)]"
}
