# What the tests on a real GPU share.

# As common_setup, but with the real libraries and the first visible GPU alone.
gpu_setup() {
    local libraries=${LD_LIBRARY_PATH-} visible=${CUDA_VISIBLE_DEVICES:-0}
    common_setup
    export LD_LIBRARY_PATH=$libraries CUDA_VISIBLE_DEVICES=${visible%%,*} P2PTRACE_QUIET=1
    nvidia-smi -L >/dev/null
}

# With RECORDINGS set to a folder, saves the trace there as it was written and merged, for tests/recordings/.
keep_recording() {
    [ -n "${RECORDINGS-}" ] || return 0
    mkdir -p "$1/raw" "$RECORDINGS"
    cp p2ptrace-out/*/* "$1/raw"
    p2ptrace merge -o "$1/merged.db" >/dev/null
    tar -C "$1" -czf "$RECORDINGS/$1.tar.gz" raw merged.db
}

assert_nothing_to_report() {
    assert_equal "$(p2ptrace check --json | jq -c '[.verdict, .findings, .not_checked]')" '["clean",[],[]]'
}

# on_cuda_aware_mpi ob1|ucx COMMAND...: traces two ranks of the Open MPI 5 in OPENMPI5.
on_cuda_aware_mpi() {
    local transport=(--mca pml ob1 --mca btl "self,sm,smcuda")
    if [ "$1" = ucx ]; then
        transport=(--mca pml ucx --mca pml_ucx_tls any --mca pml_ucx_devices any -x "UCX_TLS=self,sm,cuda_copy,cuda_ipc")
    fi
    # Its launcher takes the loopback interface only where there is no other.
    unshare --map-root-user --net sh -c 'ip link set lo up && exec "$@"' sh \
        p2ptrace run "$OPENMPI5/bin/mpirun" --allow-run-as-root --oversubscribe -n 2 \
        --mca opal_cuda_support 1 --mca coll ^ucc "${transport[@]}" "${@:2}"
}

# Each warning or error as severity:rule:line, on one line.
alarms() {
    report '[.findings[] | select(.severity != "note") | "\(.severity):\(.rule):\(.line)"] | join(" ")'
}
