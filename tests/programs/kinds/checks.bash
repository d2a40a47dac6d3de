# Shared by the tests of buffer kinds on the simulator and on a real GPU.

# assert_kinds_follow_the_driver PREFIX: for PREFIX-static and PREFIX-shared, on each route.
assert_kinds_follow_the_driver() {
    local route
    for route in static:auto shared:auto static:off; do
        echo "on $route"
        P2PTRACE_CUPTI=${route#*:} traced "$1-${route%:*}" >expected
        assert_equal "$(sort -u expected | xargs)" "device host managed pinned"
        sql "SELECT kind FROM buffers JOIN calls ON call = id
            WHERE name = 'cuPointerGetAttributes' AND module LIKE '%kinds-%' AND depth = 0 ORDER BY id" >recorded
        diff recorded expected
    done
}
