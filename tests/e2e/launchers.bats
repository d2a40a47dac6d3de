#!/usr/bin/env bats
# p2ptrace run reaches ranks that the real launchers start through ssh, for which a script stands in.
# shellcheck disable=SC2030,SC2031,SC2154 # each test is a process of its own; checks.bash sets variables

load helpers
load ../programs/launch/checks

setup() {
    launch_setup
    OPEN_MPI=(mpirun.openmpi --allow-run-as-root --mca oob_tcp_if_include lo --mca plm_rsh_agent "$PROGRAMS/ssh.sh"
        --bind-to none --host 127.0.0.2:2)
    HYDRA=(mpirun.mpich -launcher ssh -launcher-exec "$PROGRAMS/ssh.sh" -iface lo -hosts 127.0.0.2)
    # An input that never ends, as in on_mpi.
    exec <> <(:)
}

# assert_open_mpi_forwards SSH COMMAND...: that ends with mpirun's options.
assert_open_mpi_forwards() {
    run "${@:2}" -n 1 "${RANK[@]}" : -n 1 "${RANK[@]}"
    assert_reached "$1"
    run "${@:2}" -x LD_PRELOAD=libm.so.6 -x OTHER -n 2 "${RANK[@]}"
    assert_reached "$1" libm.so.6
    assert_contains "$output" other=kept
    run "${@:2}" -n 1 "${RANK[@]}" : -x LD_PRELOAD=libm.so.6 -n 1 "${RANK[@]}"
    assert_contains "$output" "preload=libm.so.6:$LIBRARY "
    assert_contains "$output" "ranks 0-1 at"
    run "${@:2}" --mca mca_base_env_list 'OTHER=set;LD_PRELOAD=libm.so.6' -n 2 "${RANK[@]}"
    assert_reached "$1" libm.so.6
    assert_contains "$output" other=set
}

@test "left alone, Open MPI gives the remote ranks nothing" {
    run -0 traced "${OPEN_MPI[@]}" -n 1 "${RANK[@]}"
    assert_contains "$output" "ssh=yes preload= size= other= "
}

@test "Open MPI, with the user's own -x or list" {
    assert_open_mpi_forwards yes p2ptrace run "${OPEN_MPI[@]}"
}

# Its remote daemons refuse the loopback, so these ranks are local.
@test "Open MPI 5 takes the same options" {
    local mpirun=${OPENMPI5:-$BUILD/matrix/openmpi}/bin/mpirun
    [ -x "$mpirun" ] || skip "needs OPENMPI5=PREFIX, or an earlier make matrix"
    unshare --map-root-user --net ip link set lo up || skip "needs a network namespace to stay on the loopback"
    assert_open_mpi_forwards no unshare --map-root-user --net sh -c 'ip link set lo up && exec "$@"' sh \
        p2ptrace run "$mpirun" --allow-run-as-root --oversubscribe --bind-to none
}

@test "a launcher behind env and timeout, and env before the program" {
    run p2ptrace run env -u B -C . A=1 LD_PRELOAD=libm.so.6 timeout 100 "${OPEN_MPI[@]}" -n 2 "${RANK[@]}"
    assert_reached yes libm.so.6
    run p2ptrace run "${HYDRA[@]}" -n 2 env LD_PRELOAD=libm.so.6 "${RANK[@]}" LD_PRELOAD=text
    assert_reached yes libm.so.6
    assert_contains "$output" $'last=LD_PRELOAD=text\n'
}

@test "a program's arguments are not taken for a launcher" {
    run -0 p2ptrace run echo mpirun.openmpi mpirun.mpich -x LD_PRELOAD=a
    assert_equal "${lines[0]}" "mpirun.openmpi mpirun.mpich -x LD_PRELOAD=a"
}

@test "Hydra, told to pass on all, some or no variables" {
    LD_PRELOAD=libm.so.6 run p2ptrace run "${HYDRA[@]}" -n 2 "${RANK[@]}"
    assert_reached yes libm.so.6
    assert_contains "$output" other=kept
    for options in -genvnone -envnone "-genvlist HOME" "-envlist HOME"; do
        read -ra words <<<"$options"
        run p2ptrace run "${HYDRA[@]}" "${words[@]}" -n 2 "${RANK[@]}"
        assert_reached yes
        refute_contains "$output" other=kept
    done
}

@test "Hydra, with the user's own LD_PRELOAD" {
    for options in "-genv LD_PRELOAD libm.so.6" "-genv LD_PRELOAD=libm.so.6" "-env LD_PRELOAD libm.so.6"; do
        read -ra words <<<"$options"
        run p2ptrace run "${HYDRA[@]}" "${words[@]}" -n 2 "${RANK[@]}"
        assert_reached yes libm.so.6
    done
}

@test "srun's command line is changed up to the program, and no further" {
    ln -s "$(type -P echo)" srun
    local list
    # shellcheck disable=SC2016 # the inner shell expands it
    list=$(SLURM_EXPORT_ENV=NONE p2ptrace run sh -c 'echo "$SLURM_EXPORT_ENV"' 2>/dev/null)
    assert_equal "$(tr , '\n' <<<"$list" | sort | xargs)" \
        "LD_PRELOAD P2PTRACE_DIR P2PTRACE_LAUNCH P2PTRACE_MAX_SIZE P2PTRACE_QUIET"
    run -0 p2ptrace run ./srun -J test -N 2 --export NONE -l true --export=csv : --export=ALL -N2 absent --export x
    assert_equal "${lines[0]}" "-J test -N 2 --export $list -l true --export=csv : --export=ALL -N2 absent --export x"
}
