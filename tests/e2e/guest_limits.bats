#!/usr/bin/env bats
# When there is no room to record, the program goes on, one line says so, and what was recorded can be read.
# shellcheck disable=SC2317 # each_api calls the functions that it is given

# shellcheck source=../programs/guest/helpers.bash
source "$BATS_TEST_DIRNAME/../programs/guest/helpers.bash"

# on_disk SIZE COMMAND...: the trace goes to a file system of that size, and is then copied to the usual place.
on_disk() {
    mkdir -p disk
    # shellcheck disable=SC2016 # for the inner shell
    P2PTRACE_DIR=disk/out unshare --map-root-user --mount sh -c '
        mount -t tmpfs -o "size=$0" none disk && "$@"
        status=$?
        [ ! -d disk/out ] || cp -a disk/out p2ptrace-out
        exit $status' "$@"
}

FILL='cat /dev/zero >disk/rest 2>/dev/null || true'

total() {
    sql "SELECT sum(calls) FROM site WHERE name = '$CALL'"
}

@test "a disk that is full at the start" {
    need_namespaces
    LAUNCH=(on_disk 64k)
    behaves 0 "$PROGRAM" calls 2
    said_once "not recording: cannot write a journal in disk/out (No space left on device)"
    assert_equal "$(find p2ptrace-out -type f)" ""
}

@test "a disk that fills midway" {
    need_namespaces
    LAUNCH=(on_disk 8m)
    behaves 0 "$PROGRAM" is_disturbed 20000 "$FILL" 50000
    said_once "cannot grow (No space left on device)"
    assert_equal "$(total) $(sql "SELECT name FROM calls WHERE depth = 0 ORDER BY id DESC LIMIT 1")" "70000 cudaDeviceReset"
}

@test "a disk that is full at exit" {
    need_namespaces
    LAUNCH=(on_disk 8m)
    behaves 0 "$PROGRAM" is_disturbed 10 "$FILL" 10
    said_once "p2ptrace reads the journal instead"
    assert_equal "$(counts) $(find p2ptrace-out -type f | sed 's/.*\.//')" "20 journal"
}

@test "a disk that is full when a stall's copy is due leaves the spooled journal in its place" {
    need_namespaces
    LAUNCH=(on_disk 32k)
    P2PTRACE_STALL=0.05 P2PTRACE_SPOOL=$PWD/node run -0 "${LAUNCH[@]}" env LD_PRELOAD="$BUILD/libp2ptrace.so" \
        "$BUILD/tests/watchdog-O2" many_threads 1 3
    said=$output said_once "p2ptrace reads the journal instead: $PWD/node/"
    assert_equal "$(find p2ptrace-out -mindepth 2 -printf '%y') $(sql "SELECT count(*) FROM sample WHERE reason = 'stall'")" "l 2"
}

@test "a kill in the middle of a stall's copy leaves the spooled journal readable" {
    P2PTRACE_STALL=0.05 P2PTRACE_SPOOL=$PWD/node run -137 env LD_PRELOAD="$BUILD/libp2ptrace.so $GUEST/fatal_copy.so" \
        "$BUILD/tests/watchdog-O2" polls_a_stream
    [ -s "$(find p2ptrace-out -name '*.journal.new')" ]
    assert_equal "$(sql "SELECT count(*), damaged_records, (SELECT count(*) FROM sample) FROM process")" "1|0|1"
    # Not any one call: on a busy machine the first can be slow enough to be the stall.
    local kept="SELECT count(*), (SELECT count(*) FROM sample) FROM calls" before
    before=$(sql "$kept")
    p2ptrace recover
    assert_equal "$(sqlite3 p2ptrace-out/*/*.db "$kept")" "$before"
}

@test "a limit on file size, below the first blocks or above them" {
    LAUNCH=(prlimit --fsize=4096)
    behaves 0 "$PROGRAM" calls 2
    said_once "not recording: cannot write a journal in p2ptrace-out (File too large)"
    LAUNCH=(prlimit --fsize=$((1 << 20)))
    behaves 0 "$PROGRAM" calls 50000
    said_once "cannot grow (File too large)"
    assert_equal "$(total)" 50000
}

@test "a read-only file system" {
    need_namespaces
    LAUNCH=(on_disk "1m,ro")
    behaves 0 "$PROGRAM" calls 2
    said_once "(Read-only file system); set P2PTRACE_DIR to another folder"
}

@test "a folder that is removed while the program runs" {
    local later
    for later in 10 20000; do
        behaves 0 "$PROGRAM" is_disturbed 10 'rm -rf p2ptrace-out' $later
        said_once "the trace is lost"
        [ ! -e p2ptrace-out ]
    done
}

@test "with a spool, a folder that is removed leaves the journal on the node" {
    P2PTRACE_SPOOL=node behaves 0 "$PROGRAM" is_disturbed 10 'rm -rf p2ptrace-out' 10
    said_once "p2ptrace reads the journal instead: $PWD/node/"
    assert_equal "$(P2PTRACE_DIR=node counts)" 20
}

@test "a journal that is truncated while it is mapped kills nobody, whatever handles SIGBUS" {
    local cut='find . -name "*.journal" -exec truncate -s 0 {} +' flags
    check() {
        behaves 0 "$PROGRAM" is_disturbed 10 "$cut" 20000
        said_once "the trace is lost"
    }
    each_api "cuda openmpi mpich" check
    use_api cuda
    # None, and SA_RESETHAND.
    for flags in 0 0x80000000; do
        behaves 0 "$PROGRAM" handles_bus_errors $flags "$cut"
        said_once "the trace is lost"
    done
    # The heartbeat meets it first: the command waits until that has been said.
    traced "$PROGRAM" is_disturbed 10 "$cut; until [ -s errors ]; do sleep 0.05; done" 10 2>errors
    said=$(cat errors) said_once "the trace is lost"
}

@test "a journal that loses its end while it is mapped keeps its start" {
    behaves 0 "$PROGRAM" is_disturbed 20000 'find . -name "*.journal" -exec truncate -s 256K {} +' 20000
    said_once "cut short"
    assert_equal "$(sql "SELECT name FROM calls ORDER BY id LIMIT 1; SELECT damaged_records > 0 FROM process" | xargs)" "cudaSetDevice 1"
}

@test "limits on memory, at the first call or later" {
    local kibibytes before
    for before in 0 1; do
        for kibibytes in 0 400 1600 3200 6400; do
            echo "$kibibytes KiB after $before calls:"
            behaves 0 "$PROGRAM" is_limited memory $kibibytes $before
            [ -n "$said" ] || assert_equal "$(total)" $((20000 + before))
            [ "$before" = 0 ] || [ "$(total)" -ge 1 ]
        done
    done
}

@test "no descriptor to spare, at the first call or later" {
    behaves 0 "$PROGRAM" is_limited files 3 0
    said_once "(Too many open files)"
    behaves 0 "$PROGRAM" is_limited files 3 1
    said_once "(Too many open files)"
    assert_equal "$(total)" 20001
}

@test "no thread to spare" {
    [ "$EUID" -ne 0 ] || LAUNCH=(setpriv --bounding-set "-sys_resource,-sys_admin")
    behaves 0 "$PROGRAM" is_limited threads 0 0
    said_once "cannot start the watchdog"
    assert_equal "$(counts) $(sql "SELECT layer FROM blind_spot")" "20000 watchdog"
}
