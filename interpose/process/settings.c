#include "interpose/process/settings.h"

#include "include/array.h"
#include "interpose/base/say.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MEBIBYTE = 1 << 20,
    DEFAULT_MAX_BYTES = 64 * MEBIBYTE,
    DEFAULT_STALL_SECONDS = 10
};

/* An empty variable counts as unset, as job scripts often leave them. */
static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value != NULL && value[0] != '\0' ? value : NULL;
}

static const char *skip_space(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

/* Case and surrounding space, such as a Windows line end, do not matter. */
static bool is_word(const char *text, const char *word)
{
    text = skip_space(text);
    return strncasecmp(text, word, strlen(word)) == 0 && *skip_space(text + strlen(word)) == '\0';
}

/* Not strtod, which follows the program's locale and also takes nan and hexadecimal. Returns what follows. */
static const char *parse_decimal(const char *text, double *number)
{
    text = skip_space(text);
    if (!isdigit((unsigned char)text[text[0] == '.'])) {
        return NULL;
    }
    for (*number = 0; isdigit((unsigned char)*text); text++) {
        *number = *number * 10 + (*text - '0');
    }
    if (*text == '.') {
        double place = 1;
        for (text++; isdigit((unsigned char)*text); text++) {
            place /= 10;
            *number += place * (*text - '0');
        }
    }
    return skip_space(text);
}

bool settings_parse_size(const char *text, uint64_t *bytes)
{
    if (is_word(text, "unlimited")) {
        *bytes = SETTINGS_UNLIMITED;
        return true;
    }
    double size = 0;
    text = parse_decimal(text, &size);
    if (text == NULL) {
        return false;
    }
    static const char units[] = "KMGT";
    const char *unit = *text == '\0' ? NULL : strchr(units, toupper((unsigned char)*text));
    if (unit != NULL) {
        size *= (double)(UINT64_C(1) << 10 * (unit - units + 1));
        text++;
    }
    if (size >= (double)INT64_MAX ||
        !(is_word(text, "") || is_word(text, "B") || (unit && is_word(text, "iB")))) {
        return false;
    }
    *bytes = (uint64_t)size;
    return true;
}

static bool parse_max_size(const char *text, struct settings *settings)
{
    uint64_t bytes = 0;
    if (!settings_parse_size(text, &bytes) || bytes < MEBIBYTE) {
        return false;
    }
    settings->max_bytes = bytes;
    return true;
}

static bool parse_stall(const char *text, struct settings *settings)
{
    double seconds = 0;
    text = parse_decimal(text, &seconds);
    if (text == NULL || !(is_word(text, "") || is_word(text, "s"))) {
        return false;
    }
    settings->stall_seconds = seconds;
    return true;
}

static bool parse_cupti(const char *text, struct settings *settings)
{
    static const char *const modes[] = {[CUPTI_AUTO] = "auto", [CUPTI_ON] = "on", [CUPTI_OFF] = "off"};
    for (size_t mode = 0; mode < ARRAY_LENGTH(modes); mode++) {
        if (is_word(text, modes[mode])) {
            settings->cupti = (enum cupti_mode)mode;
            return true;
        }
    }
    if (strchr(text, '/') == NULL || access(text, R_OK) != 0) {
        return false;
    }
    settings->cupti = CUPTI_ON;
    settings->cupti_path = text;
    return true;
}

static bool parse_device_queries(const char *text, struct settings *settings)
{
    settings->omits_device_queries = is_word(text, "off");
    return settings->omits_device_queries || is_word(text, "on");
}

static bool parse_launch(const char *text, struct settings *settings)
{
    if (strchr(text, '/') != NULL || text[0] == '.' || strlen(text) > NAME_MAX) {
        return false;
    }
    settings->launch = text;
    return true;
}

static const struct {
    const char *name;
    bool (*parse)(const char *text, struct settings *settings);
    const char *advice;
} checked[] = {
    {"P2PTRACE_MAX_SIZE", parse_max_size,
     "a size of at least 1M, such as 64M or 2G, or unlimited; using 64M"},
    {"P2PTRACE_STALL", parse_stall, "a number of seconds; using 10"},
    {"P2PTRACE_CUPTI", parse_cupti, "auto, on, off or the path of a readable libcupti; using auto"},
    {"P2PTRACE_DEVICE_QUERIES", parse_device_queries, "on or off; using on"},
    {"P2PTRACE_LAUNCH", parse_launch,
     "a folder's name, with no slash or leading dot; using the launcher's id"},
};

struct settings settings_read(bool complain)
{
    const char *directory = variable("P2PTRACE_DIR");
    const char *quiet = variable("P2PTRACE_QUIET");
    struct settings settings = {
        .directory = directory != NULL ? directory : "p2ptrace-out",
        .spool = variable("P2PTRACE_SPOOL"),
        .max_bytes = DEFAULT_MAX_BYTES,
        .stall_seconds = DEFAULT_STALL_SECONDS,
        .quiet = quiet != NULL && !is_word(quiet, "0") && !is_word(quiet, "off"),
    };
    for (size_t i = 0; i < ARRAY_LENGTH(checked); i++) {
        const char *text = variable(checked[i].name);
        if (text != NULL && !checked[i].parse(text, &settings) && complain) {
            say("%s=%.200s is not %s", checked[i].name, text, checked[i].advice);
        }
    }
    return settings;
}
