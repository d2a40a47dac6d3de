# What the end-to-end tests share. BUILD is the absolute path of the build folder.
# A failure inside "$(...)" fails no test, and silence could pass for an answer. So a helper that is used there prints
# a word in capitals when it has none.

bats_require_minimum_version 1.5.0

BUILD=${BUILD:-$BATS_TEST_DIRNAME/../../build}

common_setup() {
    cd "$BATS_TEST_TMPDIR" || return
    unset "${!P2PTRACE_@}" "${!P2PSIM_@}" "${!SLURM_@}" "${!PMIX_@}" CUDA_VISIBLE_DEVICES
    export LD_LIBRARY_PATH=$BUILD/sim PATH=$BUILD:$PATH
    # Files run side by side, and one Open MPI launcher can remove the temporary folder that another is about to use.
    export TMPDIR=$BATS_FILE_TMPDIR
}

traced() {
    LD_PRELOAD=$BUILD/libp2ptrace.so "$@"
}

no_answer() {
    echo "$1"
    return 1
}

# Queries the newest launch in the default folder, with its symbols resolved. Tests poll with it, so it fails in
# silence while there is no trace.
sql() {
    rm -f "$BATS_TEST_TMPDIR/merged.db"
    p2ptrace merge -o "$BATS_TEST_TMPDIR/merged.db" >/dev/null 2>&1 || return
    sqlite3 "$BATS_TEST_TMPDIR/merged.db" "$1" || no_answer QUERY-FAILED
}

line_of() {
    grep -n -w -m 1 -- "$2" "$1" | cut -d: -f1 | grep . || no_answer NO-SUCH-MARK
}

assert_equal() {
    [ "$1" = "$2" ] || {
        printf 'got:\n%s\nexpected:\n%s\n' "$1" "$2" >&2
        return 1
    }
}

assert_contains() {
    [[ -n $2 && $1 == *"$2"* ]] || {
        printf 'missing: %s\nfrom:\n%s\n' "$2" "$1" >&2
        return 1
    }
}

refute_contains() {
    [[ $1 != *"$2"* ]] || {
        printf 'unexpected: %s\nin:\n%s\n' "$2" "$1" >&2
        return 1
    }
}

# are_stopped PID...: a signal takes effect only once its receiver has had a turn.
are_stopped() {
    local states
    states=$(ps -L -o state= -p "$*") && ! grep -qv T <<<"$states"
}

# on_mpi openmpi|mpich RANKS COMMAND...: a real launch, on shared memory and loopback alone.
on_mpi() {
    local mpi=$1 ranks=$2
    shift 2
    case $mpi in
    openmpi)
        OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader \
            OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_mpi_yield_when_idle=1 \
            mpirun.openmpi --oversubscribe -n "$ranks" "$@"
        ;;
    mpich)
        # Its input never ends: passing the end on to ranks that have already gone would kill it with SIGPIPE.
        UCX_TLS=self,sm mpirun.mpich -launcher fork -hosts 127.0.0.1 -iface lo -n "$ranks" "$@" <> <(:) || {
            local code=$?
            # After an abort, this launcher returns while its ranks are still being killed.
            while [ "$(p2ptrace hang --json 2>/dev/null | jq .running)" = true ]; do sleep 0.02; done
            return "$code"
        }
        ;;
    *) no_answer "no such MPI: $mpi" ;;
    esac
}

# report FILTER [ARGUMENT]...: a part of check's JSON.
report() {
    p2ptrace check --json "${@:2}" | jq -rn "input | ($1)" || no_answer NO-REPORT
}

# findings [TRACE]: each finding as rule:line, on one line.
findings() {
    report '[.findings[] | "\(.rule):\(.line)"] | join(" ")' "$@"
}
