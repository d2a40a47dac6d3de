#include "tests/fuzz/harness.h"

#include "analyze/commands/command.h"
#include "include/hash.h"

#include <fcntl.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum {
    ROUNDS_PER_SEED = 4,
};

static const struct command *const commands[] = {
#define COMMAND(id) &id##_command,
#include "analyze/commands/commands.def"
#undef COMMAND
};

static uint64_t digest = HASH_SEED;

/* Two runs that print the same have tried the same inputs. */
__attribute__((destructor)) static void print_digest(void)
{
    fprintf(stderr, "digest of the inputs: %016" PRIx64 "\n", digest);
}

uint64_t harness_write(const char *name, const uint8_t *data, size_t size)
{
    int file = open(name, O_WRONLY | O_CREAT, 0600);
    g_assert_true(write(file, data, size) == (ssize_t)size && ftruncate(file, (off_t)size) == 0);
    close(file);
    uint64_t sum = crc32_z(0, data, size);
    digest = hash_bytes(digest, &sum, sizeof sum);
    return sum;
}

static int dispatch(char **argv)
{
    optind = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (g_str_equal(argv[0], commands[i]->name)) {
            return commands[i]->run(
                &(struct invocation){.command = commands[i], .argc = (int)g_strv_length(argv), .argv = argv});
        }
    }
    g_error("no command %s", argv[0]);
}

static void assert_plain(const char *words, const char *text, size_t size)
{
    static GRegex *steering;
    if (!steering) {
        steering = g_regex_new("[^\\P{Cc}\\n]|[\\p{Cf}\\p{Zl}\\p{Zp}]", G_REGEX_OPTIMIZE, 0, NULL);
    }
    if (!g_utf8_validate_len(text, size, NULL) || g_regex_match(steering, text, 0, NULL)) {
        g_error("'%s' printed something other than plain text", words);
    }
}

static void assert_json(const char *words, const char *text)
{
    json_error_t error;
    json_t *tree = json_loads(text, 0, &error);
    if (json_object_size(tree) == 0) {
        g_error("'%s' printed no JSON object: %s", words, error.text);
    }
    json_decref(tree);
}

int harness_run(const char *words)
{
    FILE **streams[] = {&stdout, &stderr};
    FILE *real[] = {stdout, stderr};
    char *texts[2] = {NULL};
    size_t sizes[2] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(streams); i++) {
        *streams[i] = open_memstream(&texts[i], &sizes[i]);
    }
    g_auto(GStrv) argv = g_strsplit(words, " ", -1);
    int status = dispatch(argv);
    for (size_t i = 0; i < G_N_ELEMENTS(streams); i++) {
        fclose(*streams[i]);
        *streams[i] = real[i];
    }
    if (sizes[0] > 0 && (strstr(words, "--json") || g_str_has_prefix(words, "export"))) {
        assert_json(words, texts[0]);
        /* JSON has no need to escape DEL, which terminals ignore. */
        g_strdelimit(texts[0], "\x7f", ' ');
    }
    assert_plain(words, texts[0], sizes[0]);
    assert_plain(words, texts[1], sizes[1]);
    if (status == STATUS_UNUSABLE && sizes[1] == 0) {
        g_error("'%s' failed without a word", words);
    }
    free(texts[0]);
    free(texts[1]);
    return status;
}

size_t pick(GRand *random, size_t end)
{
    return end ? g_rand_int(random) % end : 0;
}

int64_t mutate_number(GRand *random, int64_t old)
{
    static const int64_t edges[] = {0,          1,         -1,        2,         3,
                                    255,        4096,      INT32_MAX, INT32_MIN, INT32_MAX - 1,
                                    UINT32_MAX, 1LL << 40, 1LL << 62, INT64_MAX, INT64_MIN};
    switch (pick(random, 4)) {
    case 0:
        return (int64_t)((uint64_t)old + pick(random, 9) - 4);
    case 1:
        return (int64_t)((uint64_t)old ^ UINT64_C(1) << pick(random, 64));
    default:
        return PICK(random, edges);
    }
}

size_t mutate_like_a_disk(GRand *random, uint8_t *data, size_t size)
{
    size_t at = pick(random, size);
    size_t length = pick(random, MIN(size - at, 8192));
    switch (size ? pick(random, 5) : 0) {
    case 0:
        return at;
    case 1:
        memset(data + at, 0, length);
        return size;
    case 2:
        data[at] ^= (uint8_t)(1 << pick(random, 8));
        return size;
    case 3:
        memmove(data + at, data + pick(random, size - length), MIN(length, 32));
        return size;
    default:
        data[at] = (uint8_t)mutate_number(random, data[at]);
        return size;
    }
}

/* The seeds take turns, and each goes through a few rounds of changes. */
static size_t next_fixed_input(const char *seed_list, uint8_t *data, size_t most)
{
    static GStrv seeds;
    static uint8_t *input;
    static size_t size;
    static guint turn;
    if (!seeds) {
        seeds = g_strsplit(seed_list, ",", -1);
        input = g_malloc0(most);
    }
    if (turn % ROUNDS_PER_SEED == 0) {
        int file = open(seeds[turn / ROUNDS_PER_SEED % g_strv_length(seeds)], O_RDONLY);
        size = (size_t)read(file, input, most);
        g_assert_true(size <= most);
        close(file);
    }
    g_autoptr(GRand) random = g_rand_new_with_seed(turn++);
    size = mutate_input(random, input, size, most);
    memcpy(data, input, size);
    return size;
}

/* Coverage varies with addresses, timing and each edit of the code, so a fixed run must not follow it. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    const char *seed_list = g_getenv("FUZZ_FIXED");
    if (seed_list) {
        return next_fixed_input(seed_list, data, most);
    }
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    return mutate_input(random, data, size, most);
}
