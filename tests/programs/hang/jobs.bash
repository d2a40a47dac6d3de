# Starts, watches and ends the jobs of the hang tests, which load helpers first.
# shellcheck disable=SC2119,SC2120 # only the tests pass the optional arguments

SOURCES=$(cd "$BATS_TEST_DIRNAME/../programs/hang" && pwd -P)
PROGRAMS=$BUILD/tests/hang
MPIS=(openmpi mpich)
ENDINGS=(kill-ranks terminate interrupt kill-launcher)
PATIENCE=90
job=

setup() {
    common_setup
    prepare_for_jobs
}

prepare_for_jobs() {
    ulimit -c 0
    export P2PTRACE_QUIET=1 P2PTRACE_STALL=0.3 P2PSIM_DEVICES=4
    # A killed job cannot remove its files.
    export TMPDIR=$PWD OMPI_MCA_btl_vader_backing_directory=$PWD OMPI_MCA_osc_sm_backing_directory=$PWD \
        OMPI_MCA_osc_rdma_backing_directory=$PWD
}

teardown() {
    destroy_job
}

in_new_folder() {
    cd "$(mktemp -d "$BATS_TEST_TMPDIR/job.XXXX")" || return
}

# in_turn COMMAND...: runs it with `mpi` and `ending` set. Successive tests take the pairs in turn. With
# HANG_ALL_WAYS set, each takes all eight.
in_turn() {
    local turn turns=("$BATS_TEST_NUMBER")
    [ -z "${HANG_ALL_WAYS-}" ] || turns=({0..7})
    for turn in "${turns[@]}"; do
        take_turn "$turn"
        "$@"
    done
}

take_turn() {
    mpi=${ONLY_MPI:-${MPIS[$1 % 2]}} ending=${ENDINGS[$1 / 2 % 4]}
    echo "on $mpi, ended by $ending:"
    in_new_folder
}

# Open MPI waits a second before each signal that it sends.
hurry_launcher() {
    [ -n "${HANG_ALL_WAYS-}" ] || export OMPI_MCA_odls_base_sigkill_timeout=0
}

# await COMMAND...: repeats it until it succeeds.
await() {
    local deadline=$((SECONDS + PATIENCE))
    until "$@"; do
        ((SECONDS < deadline)) || {
            echo "gave up waiting for: $*" >&2
            return 1
        }
        sleep "${PAUSE:-0.02}"
    done
}

is_ready_or_over() {
    "$@" || are_gone "$job"
}

# The same, but fails as soon as the job has ended.
await_in_job() {
    await is_ready_or_over "$@"
    ! are_gone "$job" || {
        cat printed >&2
        return 1
    }
}

# in_background COMMAND...: makes it the job, with its output in the file `printed`.
in_background() {
    : >pids
    "$@" </dev/null >printed 2>&1 3>&- &
    job=$!
}

# start_job RANKS COMMAND...: every rank but UNTRACED is traced.
start_job() {
    size=$1
    in_background on_mpi "$mpi" "$1" "$SOURCES/rank.sh" "$BUILD/libp2ptrace.so" "${@:2}"
}

rank_pids() {
    xargs <pids
}

family_of() {
    local child
    echo "$1"
    for child in $(pgrep -P "$1"); do
        family_of "$child"
    done
}

# Nobody may be there to reap an orphan, and a main thread can be gone long before one that closes a GPU.
are_gone() {
    ! ps -L -o state= -p "$*" | grep -qv Z
}

# shellcheck disable=SC2046 # the words are process ids
destroy_job() {
    [ -n "$job" ] || return 0
    kill -KILL $(family_of "$job") $(rank_pids) 2>/dev/null || true
    await_end
}

# Sets job_status.
# shellcheck disable=SC2046,SC2034 # the words are process ids; the tests read the status
await_end() {
    await are_gone "$job"
    await are_gone $(rank_pids)
    job_status=0
    wait "$job" 2>/dev/null || job_status=$?
    job=
}

# shellcheck disable=SC2046 # the words are process ids
end_job() {
    local launcher
    launcher=$(pgrep -P "$job")
    case $ending in
    # The launcher may end the others as soon as the first has gone.
    kill-ranks) kill -KILL $(rank_pids) 2>/dev/null || true ;;
    kill-launcher) kill -KILL "$launcher" ;;
    terminate) kill -TERM "$launcher" ;;
    interrupt) kill -INT "$launcher" ;;
    esac
    await_ranks_gone
}

have_started() {
    [ "$(wc -l <pids)" = "$size" ]
}

# shellcheck disable=SC2046 # the words are process ids
await_ranks_gone() {
    await are_gone $(rank_pids)
    # Open MPI's launcher can outlive its ranks for ever.
    destroy_job
}

# has_stalled PROCESSES [NANOSECONDS]: so many have returned from STARTED_BY, saved their stacks since their last
# progress, and lived on for so long. A rank that is stopped can keep an earlier stall's, with no beat to outdate them.
has_stalled() {
    [ "$(sql "SELECT count(DISTINCT process) FROM sample JOIN watch USING (process) JOIN process ON process.id = process
        WHERE reason = 'stall' AND time_ns > max(progress_ns, ifnull(resumed_ns, 0)) AND heartbeat_ns >= time_ns + ${2:-0}
        AND time_ns > (SELECT min(calls.end_ns) FROM call JOIN calls USING (id)
            WHERE call.process = sample.process AND name = '${STARTED_BY:-MPI_Comm_rank}')")" = "$1" ]
}

await_stall() {
    stalled=${1:-$size}
    # Nothing can be there before, and looking takes time from the ranks.
    sleep "$P2PTRACE_STALL"
    PAUSE=0.1 await_in_job has_stalled "$stalled"
}

# Reads the trace into verdict.json, and sets verdict_status.
read_verdict() {
    verdict_status=0
    p2ptrace hang --json "$@" >verdict.json || verdict_status=$?
}

told() {
    jq -r "$1" verdict.json
}

# group_of RANK FILTER
group_of() {
    told ".groups[] | select(.ranks | index($1)) | $2"
}

# assert_verdict VERDICT [CULPRIT]...: also the exit code, and that the culprits' groups are first.
assert_verdict() {
    local code=1
    case $1 in
    no-hang) code=0 ;;
    unknown) code=3 ;;
    esac
    assert_equal "$(told '([.verdict] + .culprits | join(" ")),
        ([.groups[] | select(.culprit) | .ranks[]] | unique | join(" ")),
        ([.groups[].culprit] | . == (sort | reverse))') $verdict_status" "$*"$'\n'"${*:2}"$'\n'"true $code" || {
        p2ptrace hang --all
        return 1
    }
}

# Prints "RANK FILE:LINE" for each of a scenario's marks.
marks_of() {
    awk -v wanted="$1" '
        /^SCENARIO\(|^ *case \(/ { inside = $0 ~ "[(\047]" wanted "[)\047]" }
        /^}/ { inside = 0 }
        inside && match($0, / AT( [0-9]+)+/) {
            count = split(substr($0, RSTART + 4, RLENGTH - 4), ranks)
            file = FILENAME
            sub(/.*\//, "", file)
            for (i = 1; i <= count; i++) print ranks[i], file ":" FNR
        }' "$SOURCES"/*.c "$SOURCES"/*.F90
}

# assert_places SCENARIO: each rank that it marks is reported at a marked line. A hyphen stands for no marks.
assert_places() {
    marks_of "$1" >marks
    [ "$1" = - ] || [ -s marks ] || return 1
    told '.groups[] | "\(.ranks[]) \(.file // "" | sub(".*/"; "")):\(.line)"' >places
    assert_equal "$(grep -Fxf marks places | cut -d' ' -f1 | sort -u)" "$(cut -d' ' -f1 marks | sort -u)" || {
        head marks places
        return 1
    }
}

# judge RUNNING SCENARIO VERDICT [CULPRIT]...
judge() {
    read_verdict
    assert_verdict "${@:3}" && assert_places "$2" && assert_equal "$(told .running)" "$1"
}

# judge_running SCENARIO VERDICT [CULPRIT]...: after await_stall.
judge_running() {
    # On a loaded machine, a job can stall on the way to its hang, and a loop that has ended can pass for a slow one.
    judge true "$@" || {
        PAUSE=0.2 await_in_job has_stalled "$stalled" 2e9
        judge true "$@"
    }
}

# The same, and again once the job has been ended.
judge_job() {
    judge_running "$@"
    end_job
    judge false "$@"
}

# hang_of RANKS SCENARIO VERDICT [CULPRIT]...: PROGRAM is `c`, or a Fortran binding.
hang_of() {
    hurry_launcher
    start_job "$1" "$PROGRAMS/$mpi/${PROGRAM:-c}" "$2"
    await_stall
    judge_job "${@:2}"
}

hangs() {
    in_turn hang_of "$@"
}

report_has() {
    local report part
    report=$(p2ptrace hang || true)
    for part in "$@"; do
        assert_contains "$report" "$part"
    done
}

# Each finding that is more than a note, as its severity, rule and ranks.
alarms() {
    report '.findings[] | select(.severity != "note") | [.severity, .rule] + .ranks | join(" ")' "$@"
}
