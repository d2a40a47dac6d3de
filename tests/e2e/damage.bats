#!/usr/bin/env bats
# Kills, and files that are damaged, stray, too new or too large.

load helpers
load ../damage/damage

setup() {
    common_setup
}

CALLS="SELECT thread, start_ns, end_ns, name, args FROM calls"

# assert_salvaged RANK LEAST: at least so many of its calls are left, each as it was, and all of the other rank's.
assert_salvaged() {
    ask sound "$CALLS WHERE rank = $1" | sort >before
    ask trace "$CALLS WHERE rank = $1" | sort >after
    assert_equal "$(comm -13 before after)" ""
    [ "$(wc -l <after)" -ge "$2" ]
    [ "$(wc -l <after)" -lt "$(wc -l <before)" ]
    assert_equal "$(ask trace "$CALLS WHERE rank <> $1" | cksum)" "$(ask sound "$CALLS WHERE rank <> $1" | cksum)"
}

# leaf_of FILE TABLE N: the page, from 0, of its Nth leaf.
leaf_of() {
    sqlite3 "$1" "SELECT pageno - 1 FROM dbstat WHERE name = '$2' AND pagetype = 'leaf' LIMIT 1 OFFSET $3"
}

@test "kills at start-up, at a wrap, among polls and during the database's writing lose no call" {
    run -0 "$BATS_TEST_DIRNAME/../damage/kills.py" "$BUILD" 24
    # A kill that misses its phase counts for another, so there is no most.
    local six='([6-9]|[0-9]{2,})'
    [[ $output =~ \ $six\ start,\ $six\ wrap,\ $six\ polls,\ $six\ exit ]]
}

@test "a database that is cut short gives up the calls before the cut" {
    recording halo-direct
    local page
    page=$(leaf_of "${FILES[1]}" call 8)
    truncate -s $((page * 4096 + 100)) "${FILES[1]}"
    each_reader goes_on_and_says trace "the trace of rank 1 (pid 1253 on vm) is damaged"
    assert_equal "$(ask trace "SELECT count(*) > 500 FROM calls WHERE rank = 1 AND args IS NOT NULL")" 1
    run -3 p2ptrace check "${FILES[1]}"
}

@test "a blank page in a database costs only its own rows" {
    recording halo-direct
    blank "${FILES[0]}" "$(leaf_of "${FILES[0]}" call 5)" 1
    each_reader goes_on_and_says trace "the trace of rank 0 (pid 1252 on vm) is damaged"
    assert_salvaged 0 1100
    assert_equal "$(p2ptrace hang out.db 2>&1 | grep -c "is damaged; what is left")" 1
}

@test "a journal that is cut short, or has a blank block, gives up the rest" {
    recording hang-nccl-first
    truncate -s 150000 "${FILES[0]}"
    each_reader goes_on_and_says trace "the trace of rank 0 (pid 939 on vm) is damaged"
    assert_salvaged 0 100
    recording hang-nccl-first
    blank "${FILES[1]}" 24 8
    each_reader goes_on_and_says trace "the trace of rank 1 (pid 940 on vm) is damaged"
    assert_salvaged 1 100
}

@test "flipped bits stop no command, and cost the other rank nothing" {
    local name round file calls
    for name in mpi-device halo-restarted; do
        recording "$name"
        calls=$(p2ptrace show "${FILES[0]}" | tail -n 1 | cut -c 20-)
        file=${FILES[1]}
        for round in 1 2 3; do
            python3 -c 'import random, sys
random.seed(sys.argv[2])
with open(sys.argv[1], "r+b") as file:
    data = bytearray(file.read())
    for at in random.sample([at for at, byte in enumerate(data) if byte], 4 ** int(sys.argv[2])):
        data[at] ^= 1 << random.randrange(8)
    file.seek(0)
    file.write(data)' "$file" "$round"
            each_reader goes_on trace
            p2ptrace show trace 2>/dev/null | grep -cF -- "$calls"
        done
    done
}

@test "a file of zeros, an empty one and one of a newer format are named, and the other rank is read" {
    recording mpi-device
    blank "${FILES[1]}" 0 39
    each_reader goes_on_and_says trace "cannot read rank1.vm.771.db: not a p2ptrace trace, or a damaged one"
    cp sound/* trace
    edit "${FILES[1]}" "PRAGMA user_version = 3"
    each_reader goes_on_and_says trace "cannot read rank1.vm.771.db: written in format 3 by a newer p2ptrace"

    recording halo-restarted
    overwrite "${FILES[1]}" 8 '\3'
    each_reader goes_on_and_says trace "journal format 3 is newer than this p2ptrace"
    run -2 p2ptrace recover trace
    assert_contains "$output" "journal format 3 is newer"
    assert_contains "$output" "rank0.vm.1626.db: recovered"
    blank "${FILES[1]}" 0 64
    each_reader goes_on_and_says trace "cannot read rank1.vm.1630.journal: not a p2ptrace journal"
    : >"${FILES[1]}"
    each_reader goes_on_and_says trace "cannot read rank1.vm.1630.journal: the file is empty"
}

@test "a damaged database gives way to the journal beside it, and recover writes it anew" {
    recording halo-restarted
    p2ptrace recover trace
    blank trace/rank0*.db "$(leaf_of trace/rank0*.db call 2)" 1
    truncate -s 100000 trace/rank1*.db
    assert_equal "$(ask trace "$CALLS" | cksum)" "$(ask sound "$CALLS" | cksum)"
    p2ptrace recover trace
    rm trace/*.journal
    assert_equal "$(ask trace "$CALLS" | cksum)" "$(ask sound "$CALLS" | cksum)"
}

@test "strays that are named like traces are named, and never opened" {
    recording mpi-device
    local suffix
    for suffix in db journal; do
        mkfifo "trace/pipe-$suffix.$suffix"
        mkdir "trace/folder-$suffix.$suffix"
        ln -s absent "trace/dangling-$suffix.$suffix"
        ln -s "loop-$suffix.$suffix" "trace/loop-$suffix.$suffix"
        ln -s /dev/zero "trace/device-$suffix.$suffix"
    done
    mkfifo "${FILES[0]}"-{journal,wal}
    echo notes >trace/notes.txt
    each_reader goes_on_and_says trace "cannot read "
    run -3 p2ptrace check --json trace
    assert_equal "$(jq -c '[.calls, .findings, ([.not_checked[].reason] | unique | length)]' <<<"$output")" "[420,[],10]"
    assert_equal "$(jq -r '.not_checked[].reason' <<<"$output" | sort -u | grep -c "loop.*Too many levels")" 2
    run -2 p2ptrace recover trace
    assert_equal "${#lines[@]}" 5
}

@test "ranks and sizes past the limit are refused, and at the limit are read" {
    recording mpi-device
    local change
    for change in "world_size = 2147483647" "rank = -2" "rank = 4194305" "launcher_size = 1 << 30"; do
        cp sound/* trace
        edit "${FILES[1]}" "UPDATE process SET $change"
        run -2 capped check "${FILES[1]}"
        assert_contains "$output" "and the limits are"
    done
    each_reader goes_on_and_says trace "and the limits are"
    recording hang-nccl-first
    p2ptrace recover trace
    rm trace/*.journal
    edit trace/rank1*.db "UPDATE process SET world_size = 1 << 22, launcher_size = 1 << 22;
        UPDATE payload SET details = json_replace(details, '$.comm_size', 1 << 40, '$.new_size', 1 << 40)"
    each_reader goes_on_and_says trace "there is no trace of ranks 2-4194303"
}

@test "wild depths, parents that loop, deep JSON and long values cost little" {
    recording mpi-device
    edit "${FILES[1]}" "UPDATE call SET depth = 2147483647, parent = id + 1 - id % 2 * 2 WHERE id % 7 < 4;
        UPDATE call SET parent = id, repeats = 1 << 62 WHERE id % 7 = 5;
        UPDATE payload SET args = printf('{\"a\":%.*c', 100000, '[') WHERE id = 5"
    each_reader goes_on trace
    edit "${FILES[1]}" "UPDATE payload SET args = printf('%.*c', 17 << 20, 'x') WHERE id = 6"
    each_reader goes_on_and_says trace "rank1.vm.771.db: damaged: string or blob too big"
}

@test "a terabyte of holes after a file is not read" {
    recording halo-restarted
    truncate -s 1T "${FILES[1]}" || skip "this file system has no sparse files of that size"
    assert_equal "$(capped show trace | cksum)" "$(p2ptrace show sound | cksum)"
    overwrite "${FILES[1]}" 96 '\0\0\0\2' # its header now counts them all as in use
    each_reader goes_on_and_says trace "is damaged"
    run -0 capped recover trace
    recording mpi-device
    truncate -s 1T "${FILES[1]}"
    run -0 capped check trace
    overwrite "${FILES[1]}" 28 '\x10\0\0\0' # and so does this one
    each_reader goes_on trace
}

@test "a wild id in a large journal asks for no large table" {
    recording halo-restarted
    truncate -s 64M "${FILES[1]}"
    python3 -c 'import struct, sys
with open(sys.argv[1], "r+b") as file:
    file.seek(7 * 32768)
    file.write(struct.pack("<QIIHHI24x", 99, 1, 4, 4, 5, 4000000)) # a block of facts, with one signature' "${FILES[1]}"
    each_reader goes_on_and_says trace "the trace of rank 1 (pid 1630 on vm) is damaged"
}

@test "pages that lead to each other do not make a table endless" {
    recording mpi-device
    local table
    for table in process call; do
        cp sound/* trace
        "$BATS_TEST_DIRNAME/../damage/endless_table.py" "${FILES[1]}" "$table"
        each_reader goes_on_and_says trace "damaged"
    done
}

@test "a long text that every call of a journal repeats is cut short once it has cost enough" {
    recording killed
    "$BATS_TEST_DIRNAME/../damage/repeat_text.py" "${FILES[0]}"
    run capped check --json trace
    assert_equal "$(jq '.calls > 2400' <<<"$output")" true
    capped recover trace
    assert_equal "$(sqlite3 trace/*.db "SELECT length(args ->> 'p9002') AS bytes, count(*) > 50 FROM payload
        WHERE bytes GROUP BY bytes" | xargs)" "103|1 15999|1"
}
