#!/usr/bin/env bats
# Remembered buffer kinds, against the driver's own answers.

load ../e2e/helpers
load helpers
load ../programs/kinds/checks

@test "a buffer's kind follows every allocation, registration, mapping, free and reset" {
    gpu_setup
    assert_kinds_follow_the_driver "$BUILD/gpu/kinds"
}
