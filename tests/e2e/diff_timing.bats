#!/usr/bin/env bats
# p2ptrace diff lets pass what timing decides, and nothing beside it.

load helpers
load ../programs/diff/helpers

setup() {
    common_setup
}

# rounds SEED [WORDS]: a loop that handles three requests in a random order. The words end its 20th round.
rounds() {
    local round request orders=(012 021 102 120 201 210) handlers=("fill:0 sync:0" "fill:1 job:1 fill:1 sync:1" send:2)
    RANDOM=$1
    printf 'mpi cuda '
    for round in {1..40}; do
        printf 'post:0 post:1 post:2 '
        local order=${orders[RANDOM % 6]}
        for request in "${order:0:1}" "${order:1:1}" "${order:2}"; do
            printf 'deliver:%d any %s ' "$request" "${handlers[request]}"
        done
        [ "$round" = 20 ] && [ -n "${2-}" ] && printf '%s ' "$2" || printf 'job:2 sync:0 send:5 '
    done
    echo end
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
    assert_played_same "mpi post:0 post:1 test:1 deliver:0 test:0 count deliver:1 test:1 send:1 end" \
        "mpi post:0 post:1 test:0 deliver:1 test:1 send:1 deliver:0 test:0 count end"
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

@test "in a loop whose every round has its own order, one change is one difference" {
    local filter='[.differences, (.first_divergence | .a.line, .b.line)]' sync send
    sync=$(player_line SYNC) send=$(player_line SEND)
    assert_played_same "$(rounds 1)" "$(rounds 2)"
    play b "$(rounds 3 'job:2 sync:0 send:6')"
    assert_equal "$(compared "$filter" a b)" "[1,$send,$send]"
    play b "$(rounds 4 'job:2 send:5 sync:0')"
    assert_equal "$(compared "$filter" a b)" "[2,$sync,$send]"
}

@test "batches of any size are the same, and a hang among the requests leads" {
    local start="mpi cuda post:0 post:1 post:2"
    assert_played_same "$start deliver:0 deliver:1 deliver:2 some send:0 send:1 send:2 job:1 end" \
        "$start deliver:1 some send:1 deliver:0 deliver:2 some send:0 send:2 job:1 end"
    assert_played_same "$start deliver:0 deliver:1 deliver:2 some sync:0 send:1 sync:1 job:1 fill:0 end" \
        "$start deliver:0 deliver:2 some sync:0 sync:1 job:1 deliver:1 some send:1 fill:0 end"
    assert_equal "$(played '[.differences, .first_divergence.kind]' \
        "$start deliver:0 any send:0 deliver:1 any send:1 deliver:2 any send:2 end" \
        "$start deliver:1 any send:1 alarm:200 any")" '[1,"never-returned"]'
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
