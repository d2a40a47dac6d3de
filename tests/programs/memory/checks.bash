# For the tests of the rules about memory, on simulated and on real GPUs. They load helpers first.

PROGRAMS=$(cd "${BASH_SOURCE[0]%/*}" && pwd -P)

# assert_memory_findings [SEVERITY:RULE:MARK]...: these findings and no others, each at the line with that mark.
assert_memory_findings() {
    local finding expected=()
    for finding in "$@"; do
        expected+=("${finding%:*}:$(place_with "${finding##*:}")")
    done
    p2ptrace check --json >report.json || [ $? -eq 1 ]
    assert_equal "$(jq -r '.findings[] | "\(.severity):\(.rule):\(.file | split("/") | last):\(.line)"' report.json | sort)" \
        "$(printf '%s\n' "${expected[@]}" | sort)"
}

# place_with MARK: the file and the line whose comment is that mark.
place_with() {
    (cd "$PROGRAMS" && grep -nF -- "/* $1 */" *.[ch] | cut -d: -f1,2 | grep .) || no_answer NO-SUCH-MARK
}

# finding_at MARK: from the last assert_memory_findings, its message, evidence with places, and advice.
finding_at() {
    local place
    place=$(place_with "$1")
    jq -r --argjson line "${place#*:}" '.findings[] | select(.line == $line) |
        .message, (.evidence[] | "\(.text) \(.file // "/" | split("/") | last):\(.line)"), .advice' report.json
}

assert_wrong_directions() {
    assert_memory_findings error:copy-kind-mismatch:{SWAPPED,HOST_AS_GPU,PITCHED_SWAP,BOX_SWAP} \
        warning:copy-kind-mismatch:GPU_AS_HOST
    assert_contains "$(finding_at SWAPPED)" "swap the pointers"
    assert_contains "$(finding_at HOST_AS_GPU)" "source is host memory"
    assert_contains "$(finding_at GPU_AS_HOST)" "CUDA returned success"
    assert_equal "$(jq '.findings[-1].count' report.json)" 3
}

assert_use_freed() {
    assert_memory_findings error:use-after-free:{LATE_COPY,LATE_FILL,SECOND_FREE}
    assert_contains "$(finding_at LATE_COPY)" "offset 8 of this allocation of 1024 bytes $(place_with ON_GPU)"
    assert_contains "$(finding_at LATE_COPY)" "freed it $(place_with FIRST_FREE)"
    assert_contains "$(finding_at SECOND_FREE)" "free it once"
}

assert_overrun() {
    assert_memory_findings error:out-of-bounds:{LONG_COPY,LONG_FILL,EXTRA_ROW,PAST_THE_END,PAST_MAPPINGS}
    assert_contains "$(finding_at LONG_COPY)" "writes up to 24 bytes past the end"
    assert_contains "$(finding_at LONG_COPY)" "offset 24 of this allocation of 1024 bytes $(place_with ON_GPU)"
    assert_contains "$(finding_at EXTRA_ROW)" "reads up to 32 bytes past the end"
    assert_contains "$(finding_at PAST_MAPPINGS)" "reads up to 8 bytes past the end"
}

assert_launch_blamed() {
    assert_memory_findings error:stale-last-error:FIRST_CHECK
    assert_contains "$(finding_at FIRST_CHECK)" "comes from this call $(place_with PLAIN_FAILURE)"
}

assert_two_contexts() {
    assert_memory_findings error:handle-wrong-context:{OTHER_CONTEXT,OTHER_CLOCK,ENDED_CONTEXT}
    assert_contains "$(finding_at OTHER_CONTEXT)" "its event belongs to context 0x"
    assert_contains "$(finding_at ENDED_CONTEXT)" "the stream was made $(place_with OWN_STREAM)"
}
