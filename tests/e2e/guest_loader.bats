#!/usr/bin/env bats
# The dynamic loader serves a traced program as it would an untraced one.
# shellcheck disable=SC2317 # each_api calls the functions that it is given

# shellcheck source=../programs/guest/helpers.bash
source "$BATS_TEST_DIRNAME/../programs/guest/helpers.bash"

HOST=$BUILD/tests/recorder-no-cuda

@test "a pending dlerror, and the text of an earlier one, outlast first calls" {
    need_glibc 34 "it keeps the error out of reach"
    check() {
        local error
        for error in pending given; do
            unharmed 0 "$PROGRAM" keeps_its_loader_error "$error" "$@"
            assert_equal "${output%%:*} $(counts)" "./missing.so 1"
        done
    }
    each_api nccl check
    each_api "cuda mpich" check started
}

@test "RTLD_DEFAULT from a private plugin finds the driver that only it has, and leaves no error" {
    unharmed 0 "$HOST" "$GUEST/plugin-a.so"
    assert_equal "$(sql "SELECT name, route FROM site ORDER BY name" | xargs)" "cuDeviceGetCount|symbol cuDriverGetVersion|symbol cuInit|lookup"
}

@test "a plugin is really unloaded, and its calls are its own when it or another comes to the same place" {
    unharmed 0 "$PROGRAM" visits "$GUEST"/plugin-{a,b,a}.so
    assert_equal "${lines[*]}" "1 1 1"
    assert_equal "$(sql "SELECT substr(module, -4, 1) FROM calls" | xargs)" "a a a b b b a a a"
}

@test "threads load and unload plugins that make calls, while others make theirs" {
    check() {
        unharmed 0 "$PROGRAM" loads_among_callers "$GUEST"/plugin-{a,b}.so
        assert_equal "$(sql "SELECT count(*), count(DISTINCT thread) FROM calls WHERE name = 'cuInit' AND depth = 0")" "200|2"
        # A search can be the last to close a plugin, and the destructor's call is then only counted.
        assert_equal "$(sql "SELECT sum(name = 'cuDriverGetVersion') - sum(name = 'cuDeviceGetCount') - dropped_calls
            FROM calls, process WHERE depth = 0")" 0
    }
    each_api "cuda nccl" check
}

@test "a child that is forked while another thread walks the list of libraries records its calls" {
    use_api nccl
    unharmed 0 "$PROGRAM" forks_while_the_list_is_walked 0
    assert_equal "$output $(counts)" "0x300 1"
    unharmed 0 "$PROGRAM" forks_while_the_list_is_walked 2
    assert_equal "$output $(counts)" "0x300 2 1"
}

@test "a library can keep driver functions in variables of the same names, opened late or loaded at the start" {
    unharmed 0 "$HOST" "$GUEST/libvariables.so"
    assert_equal "${lines[*]} $(sql "SELECT name FROM calls" | xargs)" "1 0 0 1 cuInit cuDriverGetVersion"
    rm -r p2ptrace-out
    run -0 env LD_PRELOAD="$BUILD/libp2ptrace.so $GUEST/libvariables.so" "$HOST" "$GUEST/libvariables.so"
    assert_equal "${lines[*]} $(sql "SELECT name FROM calls" | xargs)" "1 0 0 1 cuInit cuDriverGetVersion"
}

@test "without libunwind each call has its caller alone, and without SQLite the journal stays" {
    mkdir no-unwind no-sqlite
    touch no-unwind/libunwind-x86_64.so.8 no-sqlite/libsqlite3.so.0
    behaves 0 env LD_LIBRARY_PATH="no-unwind:$LD_LIBRARY_PATH" "$PROGRAM" calls 2
    said_once "each call is recorded with its caller alone"
    assert_equal "$(sql "SELECT function FROM frames JOIN calls ON id = call WHERE name = '$CALL'; SELECT layer FROM blind_spot" | xargs)" \
        "api_call api_call stacks"
    behaves 0 env LD_LIBRARY_PATH="no-sqlite:$LD_LIBRARY_PATH" "$PROGRAM" calls 2
    said_once "p2ptrace reads the journal instead"
    assert_equal "$(counts)" 2
}
