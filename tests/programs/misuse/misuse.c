/*
 * Calls each function that list.c names, over and over, with one argument at a time made bad. It prints the
 * result or the signal, and goes on after a crash.
 */
#include "misuse.h"

#include "tests/programs/recorder/scenarios.h"

#include <dlfcn.h>
#include <regex.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MOST_WORDS = 24,
    PAGE_BYTES = 4096,
    WILD = 0x7654320, /* as an address, a handle or a count */
    PATIENCE_SECONDS = 20,
};

enum flaw {
    NO_FLAW,
    ZERO,
    WILD_VALUE,
    NEGATIVE,
    AT_THE_EDGE, /* one word can be read */
    HOLDS_ZEROS,
    HOLDS_WILD_VALUES,
    FLAWS,
};

static const char *const flaw_names[FLAWS] = {"sound", "zero",        "wild",      "negative",
                                              "edge",  "holds-zeros", "holds-wild"};

struct row {
    char symbol[96];
    void *function;
    size_t count;
    struct argument arguments[MOST_WORDS];
};

struct stack_words {
    uint64_t words[MOST_WORDS - 6];
};

static unsigned char *pages; /* one for each argument, between unreadable ones */
static regex_t left_out;
static sigjmp_buf escape;

static unsigned char *page_of(const struct argument *argument)
{
    return pages + (2 * argument->word + 1) * PAGE_BYTES;
}

static void fill(const struct argument *argument, uint64_t value, size_t bytes)
{
    uint64_t *words = (uint64_t *)page_of(argument);
    for (size_t i = 0; i < PAGE_BYTES / sizeof *words; i++) {
        words[i] = bytes == sizeof value ? value : (value & UINT32_MAX) * (UINT64_C(1) << 32 | 1);
    }
}

static bool is_address(const struct argument *argument)
{
    return argument->type == TYPE_POINTER || argument->type == TYPE_STRING ||
           (argument->type >= TYPE_KERNEL && argument->type <= TYPE_MPI_STATUSES);
}

static bool points_to_something(const struct argument *argument)
{
    return argument->passing != PASS_VALUE || is_address(argument);
}

static uint64_t sound_word(const struct row *row, const struct argument *argument)
{
    size_t bytes =
        is_address(argument) || argument->type == TYPE_INT64 || argument->type == TYPE_UINT64 ? 8 : 4;
    const uint64_t page = (uintptr_t)page_of(argument);
    uint64_t value = library_value(row->symbol, argument, is_address(argument) ? page : 1, &bytes);
    bool is_input = argument->passing == PASS_IN && argument->type != TYPE_STRUCT;
    fill(argument, is_input ? value : 0, bytes);
    return argument->passing == PASS_VALUE ? value : page;
}

static uint64_t flawed_word(const struct argument *argument, enum flaw flaw)
{
    switch (flaw) {
    case ZERO:
        return 0;
    case WILD_VALUE:
        return WILD;
    case NEGATIVE:
        return (uint64_t)-WILD;
    case AT_THE_EDGE:
        return (uintptr_t)page_of(argument) + PAGE_BYTES - sizeof(uint64_t);
    default:
        fill(argument, flaw == HOLDS_ZEROS ? 0 : WILD, sizeof(uint64_t));
        return (uintptr_t)page_of(argument);
    }
}

static void survive(int signal)
{
    siglongjmp(escape, signal);
}

/* MPICH ends the process when one of its assertions fails. */
void exit(int status)
{
    if (pages != NULL) {
        survive(SIGABRT);
    }
    _exit(status);
}

static void attempt(const struct row *row, const struct argument *flawed, enum flaw flaw)
{
    char title[256];
    snprintf(title, sizeof title, "%s %s %s", row->symbol, flawed == NULL ? "all" : flawed->name,
             flaw_names[flaw]);
    if (regexec(&left_out, title, 0, NULL, 0) == 0) {
        return;
    }
    uint64_t w[MOST_WORDS] = {0};
    for (const struct argument *each = row->arguments; each < row->arguments + row->count; each++) {
        w[each->word] = sound_word(row, each);
        w[each->word] = each == flawed ? flawed_word(each, flaw) : w[each->word];
    }
    struct stack_words rest;
    memcpy(&rest, &w[6], sizeof rest);
    printf("= %s: ", title);
    fflush(stdout);
    alarm(PATIENCE_SECONDS);
    int signal = sigsetjmp(escape, 0);
    if (signal != 0) {
        printf("%s\n", strsignal(signal));
        library_recover();
        return;
    }
    int (*function)(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, struct stack_words) =
        row->function;
    printf("%d\n", library_result(function(w[0], w[1], w[2], w[3], w[4], w[5], rest)));
    library_recover();
}

static void misuse(const struct row *row)
{
    attempt(row, NULL, NO_FLAW);
    for (const struct argument *each = row->arguments; each < row->arguments + row->count; each++) {
        enum flaw end = !points_to_something(each)  ? AT_THE_EDGE
                        : each->passing == PASS_OUT ? HOLDS_ZEROS
                                                    : FLAWS;
        for (enum flaw flaw = ZERO; flaw < end; flaw++) {
            attempt(row, each, flaw);
        }
    }
}

static long next_number(void)
{
    return number(strtok(NULL, " \n"));
}

static void read_row(char *line, struct row *row)
{
    strtok(line, " ");
    snprintf(row->symbol, sizeof row->symbol, "%s", strtok(NULL, " "));
    const char *version = strtok(NULL, " \n");
    row->function =
        version[0] == '-' ? dlsym(RTLD_DEFAULT, row->symbol) : dlvsym(RTLD_DEFAULT, row->symbol, version);
    row->count = 0;
    for (const char *name = NULL; (name = strtok(NULL, " \n")) != NULL;) {
        struct argument *argument = &row->arguments[row->count++];
        snprintf(argument->name, sizeof argument->name, "%s", name);
        argument->word = (size_t)next_number();
        argument->type = (enum value_type)next_number();
        argument->passing = (enum passing)next_number();
    }
}

static void prepare(void)
{
    /* So that no wild displacement leads to memory that happens to be there. */
    const size_t moat = (size_t)WILD * 64 * 128;
    pages = (unsigned char *)mmap(NULL, 2 * moat, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + moat;
    for (size_t i = 0; i < MOST_WORDS; i++) {
        OK(mprotect(page_of(&(struct argument){.word = i}), PAGE_BYTES, PROT_READ | PROT_WRITE));
    }
    const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGABRT};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
        OK(sigaction(signals[i], &(struct sigaction){.sa_handler = survive, .sa_flags = SA_NODEFER}, NULL));
    }
}

/* ROWS LEFT_OUT: the second is a pattern for "symbol parameter flaw". */
int main(int count, char **arguments)
{
    FILE *rows = count == 3 ? fopen(arguments[1], "r") : NULL;
    REQUIRE(rows != NULL);
    OK(regcomp(&left_out, arguments[2], REG_EXTENDED | REG_NOSUB));
    library_start();
    prepare();
    char line[2048];
    while (fgets(line, sizeof line, rows) != NULL) {
        struct row row;
        read_row(line, &row);
        if (row.function != NULL) {
            misuse(&row);
        }
    }
    /* The library is in no state to be shut down. */
    printf("end\n");
    fflush(stdout);
    _exit(0);
}
