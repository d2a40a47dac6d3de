#!/usr/bin/env bats
# What CI users ask of check: chosen rules, a threshold, and suppressions.
# shellcheck disable=SC2154 # bats sets status and output

load helpers
load ../programs/rules/checks

# The trace has copy-kind-mismatch, a warning, twice through legacy/upload.c and once not; and use-after-free.
setup_file() {
    export MISTAKES=$BATS_FILE_TMPDIR/mistakes.db
    LD_LIBRARY_PATH=$BUILD/sim P2PTRACE_DIR=$BATS_FILE_TMPDIR/raw traced "$BUILD/tests/memory-shared" several_mistakes
    "$BUILD/p2ptrace" merge "$BATS_FILE_TMPDIR/raw" -o "$MISTAKES"
}

setup() {
    common_setup
}

# outcome OPTION...: the exit code, the verdict, each finding with its count, and the numbers left out.
outcome() {
    local code=0
    p2ptrace check --json "$@" >report.json || code=$?
    jq -r --arg code "$code" '[$code, .verdict, (.findings[] | "\(.rule)*\(.count)"), "\(.suppressed)/\(.ignored)"] |
        join(" ")' report.json
}

# assert_suppressing LINE OUTCOME
assert_suppressing() {
    echo "$1" >known.txt
    assert_equal "$(outcome --suppressions known.txt "$MISTAKES")" "$2"
}

BOTH="1 findings use-after-free*1 copy-kind-mismatch*3 0/0"
NOT_LEGACY="1 findings use-after-free*1 copy-kind-mismatch*1 1/0"

@test "--rule and --ignore take lists and globs, and add up" {
    assert_equal "$(outcome "$MISTAKES")" "$BOTH"
    assert_equal "$(outcome --rule use-after-free "$MISTAKES")" "1 findings use-after-free*1 0/1"
    assert_equal "$(outcome --rule 'out-of-bounds, use-after-free' --rule 'copy-*' "$MISTAKES")" "$BOTH"
    assert_equal "$(outcome --rule 'use-*,copy-*' --ignore use-after-free "$MISTAKES")" "1 findings copy-kind-mismatch*3 0/1"
    assert_equal "$(outcome --ignore use-after-free --ignore copy-kind-mismatch "$MISTAKES")" "0 clean 0/2"
}

@test "a hidden finding does not come back as failed-call" {
    assert_equal "$(outcome --rule failed-call "$MISTAKES")" "0 clean 0/2"
    assert_suppressing "rule=use-after-free" "1 findings copy-kind-mismatch*3 1/0"
}

@test "--fail-on moves the threshold, and milder findings are still shown" {
    assert_equal "$(outcome --fail-on error "$MISTAKES")" "$BOTH"
    assert_equal "$(outcome --fail-on error --ignore use-after-free "$MISTAKES")" "0 clean copy-kind-mismatch*3 0/1"
    P2PSIM_DEVICES=0 scenario look_for_gpu
    assert_equal "$(outcome --fail-on warning)" "0 clean failed-call*1 0/0"
    assert_equal "$(outcome --fail-on note)" "1 findings failed-call*1 0/0"
}

@test "a run that did not finish is not made clean by any option" {
    scenario killed_between_calls
    run -3 p2ptrace check --rule use-after-free --fail-on error
}

@test "a hidden crash leaves the run unfinished, and does not come back as another finding" {
    run ! traced on_mpi mpich 1 "$BUILD/tests/memory-mpich" send_freed
    echo function=send_freed >known.txt
    assert_equal "$(outcome --suppressions known.txt)" "3 unknown 1/0"
}

@test "a hang is suppressed by its rule or by the stack of the call that waits" {
    run ! traced on_mpi mpich 2 "$BUILD/tests/gpu-mpi/shared-mpich" leave_a_rank_waiting
    assert_equal "$(outcome)" "1 findings hang*1 0/0"
    local line
    for line in rule=hang function=leave_a_rank_waiting path=exchange.c; do
        echo "$line" >known.txt
        assert_equal "$line $(outcome --suppressions known.txt)" "$line 3 unknown 1/0"
    done
    echo function=MPI_Barrier >known.txt
    assert_equal "$(outcome --suppressions known.txt)" "1 findings hang*1 0/0"
}

@test "an unknown rule or severity is refused with the nearest name" {
    assert_refused "no rule 'use-after-fre' (the nearest is 'use-after-free')" check --rule failed-call,use-after-fre
    assert_refused "the nearest is 'stale-last-error'" check --ignore stale
    assert_refused "the nearest is 'out-of-bounds'" check --ignore OUT_OF_BOUNDS
    assert_refused "no rule 'frob*'" check --rule 'frob*'
    assert_refused "name is missing" check --rule ,
    assert_refused "not 'warn' (the nearest is 'warning')" check --fail-on warn
    assert_refused "leaves no rule" check --rule failed-call --ignore 'failed-*'
}

@test "a function or a path matches any frame, and hides only the calls that came through it" {
    local line
    for line in function=legacy_upload 'function=legacy_*' path=upload.c path=legacy path=./memory/legacy/ \
        'path=/*/legacy/*.c' 'rule=copy-* function=main path=legacy'; do
        assert_suppressing "$line" "$NOT_LEGACY"
    done
    assert_equal "$(outcome --suppressions known.txt "$BATS_FILE_TMPDIR/raw")" "$NOT_LEGACY"
    assert_suppressing function=copy_sloppily "1 findings use-after-free*1 1/0"
    assert_suppressing function=cudaFree "1 findings copy-kind-mismatch*3 1/0"
    assert_suppressing path=callers.c "0 clean 2/0"
}

@test "a part of a name does not match, nor a line with one condition unmet" {
    local line
    for line in function=legacy path=load.c path=/legacy 'rule=use-after-free function=legacy_upload'; do
        assert_suppressing "$line" "$BOTH"
        assert_equal "$(jq -c .unused_suppressions report.json)" "[{\"file\":\"known.txt\",\"line\":1,\"text\":\"$line\"}]"
    done
}

@test "a suppressed failure does not take later ones with it" {
    run -1 traced "$BUILD/tests/memory-shared" two_failures
    assert_equal "$(outcome)" "1 findings failed-call*1 0/0"
    echo function=probe_flags >known.txt
    assert_equal "$(outcome --suppressions known.txt)" "1 findings failed-call*1 1/0"
    assert_contains "$(jq '.findings[0].message' report.json)" cudaEventCreate
}

@test "the text counts what is left out, and names unused suppressions of every file" {
    printf 'path=legacy\nfunction=new_upload\n' >first.txt
    printf 'rule=use-after-free\n  function=gone  # long ago\n' >second.txt
    run -0 p2ptrace check --suppressions first.txt --suppressions second.txt --ignore use-after-free "$MISTAKES"
    assert_equal "${lines[1]}|${lines[2]}" "Suppressions that matched nothing:|  second.txt:2: function=gone"
    assert_contains "${lines[3]}" "No findings (1 suppressed, 1 ignored) in"
}

@test "the file means the same however it was typed or saved" {
    local text=$'# Known\nrule=copy-kind-mismatch,failed-call path=legacy\n' file
    mkdir forms
    printf '%s' "${text//$'\n'/$'\r\n'}" >forms/crlf
    printf '%s' "${text//$'\n'/$'\r'}" >forms/cr
    printf '\xef\xbb\xbf%s' "${text#*$'\n'}" >forms/bom
    iconv -f UTF-8 -t UTF-16LE forms/bom >forms/utf-16le
    iconv -f UTF-8 -t UTF-16BE forms/bom >forms/utf-16be
    printf '# caf\xe9\n\n \t\n\trule=copy-kind-mismatch\tpath=legacy \t # why' >forms/blanks
    printf 'Rule: failed-call, Copy-Kind-Mismatch  PATH = "legacy"\n' >forms/loose
    printf 'rule=copy-*\xc2\xa0path=\xe2\x80\x9clegacy\xe2\x80\x9d\xc2\xa0\n' >forms/pasted
    for file in forms/*; do
        assert_equal "$file $(outcome --suppressions "$file" "$MISTAKES")" "$file $NOT_LEGACY"
        assert_equal "$(jq -c .unused_suppressions report.json)" "[]"
    done
    assert_suppressing "" "$BOTH"
}

# assert_line_refused LINE PART
assert_line_refused() {
    printf '# first\r\n\r\n%b\r\n' "$1" >known.txt
    assert_refused "known.txt:3: $2" check --suppressions known.txt "$MISTAKES"
}

@test "a mistake in the file is refused with its line" {
    assert_line_refused "rule=use-after-fee" "there is no rule 'use-after-fee' (the nearest is 'use-after-free')"
    assert_line_refused "fun=main" "there is no key 'fun' (the nearest is 'function')"
    assert_line_refused "use-after-free" "expected rule=NAME, function=GLOB or path=GLOB, not 'use-after-free'"
    assert_line_refused "function= path=legacy" "expected rule=NAME"
    assert_line_refused "function='main" "expected rule=NAME"
    assert_line_refused "function=''" "function has no value"
    assert_line_refused "path=a path=b" "path is given twice"
    assert_line_refused "function=a, path=b" "function takes one glob"
    assert_line_refused 'path=caf\xe9' "this is not text"
    assert_line_refused 'p\0a\0t\0h\0' "this is not text"
    printf '\xff\xfe\x00\xd8a\x00' >known.txt
    assert_refused "known.txt: damaged UTF-16" check --suppressions known.txt "$MISTAKES"
    assert_refused "absent.txt" check --suppressions absent.txt "$MISTAKES"
}

@test "what was not checked stays short in text, whole in JSON, and follows the choice of rules" {
    P2PTRACE_CUPTI=off scenario healthy static
    local count
    count=$(report '.not_checked | length')
    run -0 p2ptrace check
    assert_contains "$output" "  $count rules (see --all), on rank 0: the cuda-runtime layer"
    assert_contains "$(p2ptrace check --all)" stale-last-error
    assert_equal "$(report '.not_checked | length' --ignore stale-last-error)" $((count - 1))
    assert_contains "$(p2ptrace check --rule 'stale-*,failed-call')" "  stale-last-error, failed-call, on rank 0:"
    assert_contains "$(p2ptrace check --rule 'stale-*,peer-enable-*')" "  every chosen rule, on rank 0:"
    refute_contains "$(p2ptrace check --rule use-after-free)" "Not checked"
}
