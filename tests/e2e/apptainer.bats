#!/usr/bin/env bats
# The manual's recipes for Apptainer, on an image that has the programs, their libraries and no more.

load helpers

setup_file() {
    [[ -n ${TARBALL-} && $EUID -ne 0 ]] && command -v apptainer >/dev/null || return 0
    cd "$BATS_FILE_TMPDIR" || return
    mkdir -p p2ptrace files/{etc,usr/local/bin,usr/lib/x86_64-linux-gnu}
    tar -C p2ptrace --strip-components 1 -xf "$TARBALL"
    cp "$BUILD/tests/peer-enable-static" files/usr/local/bin/app
    cp "$BUILD/tests/hang/mpich/c" files/usr/local/bin/mpi-app
    cp -a "$BUILD"/sim/*.so* files/usr/lib/x86_64-linux-gnu
    LD_LIBRARY_PATH=$BUILD/sim ldd files/usr/local/bin/* | grep -o '/[^ ]*\.so[^ ]*' | grep -vF "$BUILD/" | sort -u |
        xargs cp -L --parents -t files /bin/sh /lib/x86_64-linux-gnu/ld-linux-x86-64.so.2
    touch files/etc/{passwd,group}
    # A folder, since mounting an image file takes FUSE.
    apptainer --silent build --sandbox image files
}

setup() {
    [ -d "$BATS_FILE_TMPDIR/image" ] || skip "needs apptainer, TARBALL from make dist, and a user other than root"
    common_setup
    INSIDE=(apptainer --silent exec --bind "$BATS_FILE_TMPDIR/p2ptrace:/opt/p2ptrace")
    IMAGE=$BATS_FILE_TMPDIR/image
}

merge_inside() {
    "${INSIDE[@]}" "$IMAGE" /opt/p2ptrace/bin/p2ptrace merge -o run.db
}

@test "run and merge inside the image give lines that can be read outside" {
    P2PSIM_REFUSE_PEER=1-0 run -1 "${INSIDE[@]}" "$IMAGE" /opt/p2ptrace/bin/p2ptrace run /usr/local/bin/app
    assert_contains "$output" "error[peer-enable-contradiction]"
    ls p2ptrace-out/*/*.db
    merge_inside
    assert_equal "$(report '.findings[] | "\(.rule) \(.file | sub(".*/"; ""))"' run.db)" \
        "peer-enable-contradiction peer_enable.c"
}

@test "a launcher outside, with a container for each rank, with and without pids of its own" {
    local own_pids
    # Otherwise UCX reaches a neighbour's memory through its pid.
    export UCX_TLS=self,posix,sysv UCX_POSIX_USE_PROC_LINK=n
    for own_pids in --pid=false --pid; do
        run -124 p2ptrace run --timeout 10 mpirun.mpich -launcher fork -hosts 127.0.0.1 -iface lo -n 3 \
            "${INSIDE[@]}" "$own_pids" --env LD_PRELOAD=/opt/p2ptrace/lib/libp2ptrace.so "$IMAGE" \
            /usr/local/bin/mpi-app late_for_collective
        assert_contains "$output" "missing-rank: the job waits for rank 1"
        rm -f run.db
        merge_inside
        run -1 p2ptrace hang run.db
        assert_contains "$output" "collectives.c:"
    done
}
