#!/usr/bin/env bats
# Traces from a real GPU, which every later release must still read.

load helpers

setup() {
    common_setup
}

unpack() {
    mkdir "$1"
    tar -C "$1" -xzf "$BATS_TEST_DIRNAME/../recordings/$1.tar.gz"
}

# kind FILE: "journal" or "database", and its format.
kind() {
    case $1 in
    *.journal) echo journal "$(od -An -j8 -N4 -tu4 "$1" | xargs)" ;;
    *) echo database "$(sqlite3 "$1" "PRAGMA user_version")" ;;
    esac
}

@test "there is a recording of every format, and each gives all that its own release found in it" {
    local name file
    local everything="SELECT id, parent, depth, host, pid, rank, thread, api, name, args, result, result_name, device,
        gpu, repeats, start_ns, end_ns, module FROM calls; SELECT * FROM buffers; SELECT * FROM environment;
        SELECT * FROM counter; SELECT * FROM property WHERE process > 0; SELECT command, damaged_records FROM process"
    for name in mpi-device killed stalled hang-nccl-first; do
        unpack "$name"
        for file in "$name"/raw/*; do kind "$file"; done >>kinds
        p2ptrace merge "$name/raw" -o "$name/again.db"
        diff <(sqlite3 "$name/again.db" "$everything") <(sqlite3 "$name/merged.db" "$everything")
        diff <(p2ptrace show "$name/raw" | grep -o '^[^#].*) = ') <(p2ptrace show "$name/merged.db" | grep -o '^[^#].*) = ')
        assert_equal "$(p2ptrace check --json "$name/raw" | jq .calls)" "$(sqlite3 "$name/merged.db" "SELECT sum(repeats) FROM calls")"
    done
    local include=$BATS_TEST_DIRNAME/../../include
    assert_equal "$(sort -u kinds)" "$(seq -f 'database %g' "$(grep -oP 'SCHEMA_VERSION = \K\d+' "$include/schema.h")"
        seq -f 'journal %g' "$(grep -oP 'JOURNAL_VERSION = \K\d+' "$include/journal.h")")"
}

@test "every recorded file opens, and none is taken for damaged" {
    local archive file
    for archive in "$BATS_TEST_DIRNAME"/../recordings/*.tar.gz; do
        unpack "$(basename "$archive" .tar.gz)"
    done
    for file in */*.db */raw; do
        run p2ptrace check --all "$file"
        [[ $status = [013] ]]
        refute_contains "$output" damaged
    done
}

@test "healthy programs have no finding" {
    local name trace
    for name in workload-static offload nccl mpi-device cupy; do
        unpack "$name"
        for trace in "$name/raw" "$name/merged.db"; do
            run -0 p2ptrace check --json "$trace"
            assert_equal "$(jq -c '[.findings, .not_checked, .calls > 40]' <<<"$output")" "[[],[],true]"
        done
    done
}

@test "both mistakes are flagged with either runtime" {
    local name
    for name in mistakes-static mistakes-shared; do
        unpack "$name"
        assert_equal "$(findings "$name/merged.db")" "device-ordinal-out-of-range:11 peer-enable-wrong-device:10"
        assert_equal "$(findings "$name/raw")" "device-ordinal-out-of-range:null peer-enable-wrong-device:null"
    done
}

@test "without CUPTI one is flagged, and the other is said to be out of sight" {
    unpack mistakes-no-cupti
    assert_equal "$(findings mistakes-no-cupti/merged.db)" "peer-enable-wrong-device:10"
    run -1 p2ptrace check mistakes-no-cupti/merged.db
    assert_contains "$output" "P2PTRACE_CUPTI is off"
}

@test "a halo exchange over UCX, beside a kernel on the same array, has only a note" {
    unpack halo-direct
    run -0 p2ptrace check --json halo-direct/merged.db
    assert_equal "$(jq -c '[.findings[] | .severity, .rule], .not_checked' <<<"$output" | xargs)" \
        "[note,mpi-before-stream-sync] []"
}

@test "a halo exchange that sends too early, and one that resets the device under MPI" {
    unpack halo-hasty
    assert_equal "$(findings halo-hasty/merged.db)" mpi-before-stream-sync:94
    unpack halo-restarted
    assert_equal "$(findings halo-restarted/merged.db)" mpi-context-mismatch:96
}

@test "a launch is shown with its kernel, at the line of the <<<>>>" {
    unpack workload-static
    run -0 p2ptrace show --name cudaLaunchKernel workload-static/merged.db
    assert_contains "${lines[1]}" "cudaLaunchKernel(func=add, gridDim={x=2, y=1, z=1}, blockDim={x=128, y=1, z=1}"
    assert_contains "${lines[1]}" "on device 0 at workload.cu:90"
}

@test "a killed process's journal gives the call that it was in" {
    unpack killed
    run -3 p2ptrace check killed/raw
    assert_contains "$output" "cudaDeviceSynchronize"
}
