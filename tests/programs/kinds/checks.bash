# Shared by the tests of buffer kinds on the simulator and on a real GPU.

# assert_kinds_follow_the_driver PREFIX: for PREFIX-static and PREFIX-shared, on each route.
assert_kinds_follow_the_driver() {
    local route ending
    for route in static:auto shared:auto static:off; do
        echo "on $route"
        # A static runtime's reset makes no driver call.
        [ "$route" = static:off ] && ending='exit' || ending='reset'
        P2PTRACE_CUPTI=${route#*:} traced "$1-${route%:*}" "$ending" >expected
        assert_equal "$(sort -u expected | xargs)" "device host managed pinned"
        sql "SELECT kind FROM buffers JOIN calls ON call = id
            WHERE name = 'cuPointerGetAttributes' AND module LIKE '%kinds-%' AND depth = 0 ORDER BY id" >recorded
        diff recorded expected
    done
}
