#include "analyze/symbols/names.h"
#include "analyze/symbols/place.h"

#include "tests/unit/analyze_test.h"

/* clang-format off */
#define IN(path, name, source, number) {.module = (path), .function = (name), .file = (source), .line = (number)}
/* clang-format on */
#define APP(name, source, number) IN("/home/app", name, source, number)
#define PLACE_OF(frames) place_of_stack(frames, G_N_ELEMENTS(frames))
#define STUB_FILE "/tmp/tmpxft_00001518_00000000-6_k.cudafe1.stub.c"

/* The frames are those that nvcc 13.0 gives for ns::fill<<<1, 1>>>(). */
TEST(a_launch_belongs_to_the_line_with_the_chevrons)
{
    const struct frame frames[] = {
        APP(NULL, NULL, 0),
        APP("__cudaLaunchKernel", NULL, 0),
        APP("__cudaLaunchKernel_helper", "/usr/local/cuda/include/crt/device_functions.h", 2963),
        APP("__device_stub__ZN2ns4fillIiEEvPT_i", STUB_FILE, 1),
        APP("ns::__wrapper__device_stub_fill<int>", STUB_FILE, 3),
        APP("ns::fill<int>", "k.cu", 2),
        APP("main", "k.cu", 12),
    };
    assert_int_equal(PLACE_OF(frames).frame.line, 12);
}

TEST(the_caller_of_a_stub_is_kept_when_a_tail_call_removed_the_kernels_function)
{
    const struct frame frames[] = {APP("__device_stub__Z5plainPi", STUB_FILE, 15), APP("step", "k.cu", 30),
                                   APP("main", "k.cu", 40)};
    assert_int_equal(PLACE_OF(frames).frame.line, 30);
}

TEST(system_libraries_are_passed_over_even_with_lines)
{
    const struct frame frames[] = {IN("/lib/libgomp-plugin-nvptx.so.1", "nvptx_alloc", "plugin.c", 900),
                                   IN("/lib/libgomp.so.1", "GOMP_target_ext", "target.c", 2000),
                                   IN("/home/libmpihelpers.so", "offload", "helpers.c", 7)};
    assert_int_equal(PLACE_OF(frames).frame.line, 7);
}

TEST(without_lines_the_place_is_the_first_function_past_the_runtime)
{
    const struct frame frames[] = {APP(NULL, NULL, 0), APP("cudaMalloc", NULL, 0), APP("setup", NULL, 0),
                                   IN("/lib/libc.so.6", "__libc_start_main", "libc-start.c", 360)};
    assert_string_equal(PLACE_OF(frames).frame.function, "setup");
    assert_int_equal(PLACE_OF(frames).frame.line, 0);
}

TEST(a_programs_function_may_be_named_like_the_runtimes)
{
    const struct frame frames[] = {APP("cudaSetup", "a.c", 5), APP("main", "a.c", 9)};
    assert_int_equal(PLACE_OF(frames).frame.line, 5);
}

TEST(the_entry_point_is_not_the_programs)
{
    const struct frame frames[] = {APP("main", "/usr/include/c++/12/bits/unique_ptr.h", 396),
                                   APP("_start", NULL, 0)};
    assert_string_equal(PLACE_OF(frames).frame.function, "main");
}

TEST(names_are_given_as_written)
{
    assert_string_equal(name_demangle("_ZN2ns4fillIiEEvPT_i"), "ns::fill<int>");
    assert_string_equal(name_demangle("__halo_MOD_exchange"), "halo::exchange");
    assert_string_equal(name_demangle("MAIN__"), "main program");
    assert_string_equal(name_demangle("_Znonsense"), "_Znonsense");
    assert_string_equal(name_demangle("i"), "i");
}

TEST(pointers_to_const_are_told_from_the_others)
{
    /* mix<pair<int, int const*> >(pair<int, int const*>, float const*, float*, int const**) */
    const char *mix = "_Z3mixI4pairIiPKiEEvT_PKfPfPS2_";
    for (int parameter = -1; parameter < 6; parameter++) {
        assert_int_equal(name_has_const_pointer(mix, parameter), parameter == 1);
    }
    assert_true(name_has_const_pointer("_ZN12_GLOBAL__N_14readEPKi", 0));
    assert_false(name_has_const_pointer("plain_c", 0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_launch_belongs_to_the_line_with_the_chevrons),
        cmocka_unit_test(the_caller_of_a_stub_is_kept_when_a_tail_call_removed_the_kernels_function),
        cmocka_unit_test(system_libraries_are_passed_over_even_with_lines),
        cmocka_unit_test(without_lines_the_place_is_the_first_function_past_the_runtime),
        cmocka_unit_test(a_programs_function_may_be_named_like_the_runtimes),
        cmocka_unit_test(the_entry_point_is_not_the_programs),
        cmocka_unit_test(names_are_given_as_written),
        cmocka_unit_test(pointers_to_const_are_told_from_the_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
