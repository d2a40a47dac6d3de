#include "tests/fuzz/values.h"

#include "tests/fuzz/harness.h"

#include <inttypes.h>
#include <jansson.h>
#include <string.h>

static char *mutate_text(GRand *random, const char *old)
{
    /* clang-format off */
    static const char *const texts[] = {
        "", "?", "0", "-1", "0x0", "0xffffffffffffffff", "2147483647", "99999999999999999999", "0-2147483647",
        "5-1", "0-9:0", "1,,2", "arg0", "arg4294967295+4294967295", "MPI_ANY_SOURCE", "MPI_ANY_TAG", "MPI_PROC_NULL",
        "MPI_ROOT", "MPI_IN_PLACE", "...", "_Z1fPKi", "%s%n", "'\"\\<", "\033[2J\n", "\xc2\x9b\xe2\x80\x8f", "\xff\xe2",
    };
    /* clang-format on */
    g_autofree char *head = g_strndup(old, pick(random, strlen(old) + 1));
    const char *digits = strpbrk(old + strlen(head), "0123456789");
    if (g_str_has_prefix(old, "0x") && pick(random, 2)) {
        return g_strdup_printf("0x%" PRIx64, mutate_number(random, (int64_t)g_ascii_strtoull(old, NULL, 16)));
    }
    if (digits && pick(random, 2)) {
        char *rest = NULL;
        int64_t number = mutate_number(random, g_ascii_strtoll(digits, &rest, 10));
        return g_strdup_printf("%.*s%" PRId64 "%s", (int)(digits - old), old, number, rest);
    }
    const char *const heads[] = {"", head, old};
    return g_strconcat(PICK(random, heads), PICK(random, texts), NULL);
}

static json_t *mutate_json(GRand *random, json_t *old);

/* NOLINTNEXTLINE(misc-no-recursion): jansson limits the depth */
static void mutate_member(GRand *random, json_t *object)
{
    void *member = json_object_iter(object);
    for (size_t skip = pick(random, json_object_size(object)); skip > 0; skip--) {
        member = json_object_iter_next(object, member);
    }
    if (pick(random, 8) == 0) {
        json_object_del(object, json_object_iter_key(member));
    } else {
        json_object_iter_set_new(object, member, mutate_json(random, json_object_iter_value(member)));
    }
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void mutate_element(GRand *random, json_t *array)
{
    size_t index = pick(random, json_array_size(array));
    json_t *element = mutate_json(random, json_array_get(array, index));
    if (pick(random, 2)) {
        json_array_remove(array, index);
    }
    if (pick(random, 4)) {
        json_array_insert(array, index, element);
    }
    json_decref(element);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static json_t *mutate_json(GRand *random, json_t *old)
{
    static const char *const strangers[] = {"null", "true", "1e308", "[]", "{}", "[null,[1],-1]", "\"x\""};
    if (pick(random, 16) == 0) {
        return json_loads(PICK(random, strangers), JSON_DECODE_ANY, NULL);
    }
    if (json_object_size(old) > 0) {
        mutate_member(random, old);
        return json_incref(old);
    }
    if (json_array_size(old) > 0) {
        mutate_element(random, old);
        return json_incref(old);
    }
    if (json_is_string(old) && pick(random, 4)) {
        g_autofree char *text = mutate_text(random, json_string_value(old));
        g_autofree char *valid = g_utf8_make_valid(text, -1);
        return json_string(valid);
    }
    return json_integer(mutate_number(random, json_integer_value(old)));
}

static char *mutate_text_or_json(GRand *random, const char *old)
{
    json_t *tree = pick(random, 32) ? json_loads(old, 0, NULL) : NULL;
    if (!tree) {
        return mutate_text(random, old);
    }
    json_t *changed = mutate_json(random, tree);
    char *text = json_dumps(changed, JSON_COMPACT | JSON_ENCODE_ANY);
    json_decref(changed);
    json_decref(tree);
    return text;
}

static void mutated(sqlite3_context *result, int count __attribute__((unused)), sqlite3_value **values)
{
    guint32 seed = (guint32)sqlite3_value_int64(values[2]);
    g_autoptr(GRand) own = seed ? g_rand_new_with_seed(seed) : NULL;
    GRand *random = own ? own : sqlite3_user_data(result);
    size_t way = pick(random, 16);
    if (way == 0) {
        sqlite3_result_null(result);
    } else if (way < 4) {
        sqlite3_result_value(result, values[1]);
    } else if ((sqlite3_value_type(values[0]) == SQLITE_TEXT) == (way != 4)) {
        const char *old = (const char *)sqlite3_value_text(values[0]);
        sqlite3_result_text(result, mutate_text_or_json(random, old ? old : ""), -1, g_free);
    } else {
        sqlite3_result_int64(result, mutate_number(random, sqlite3_value_int64(values[0])));
    }
}

void values_add_function(sqlite3 *db, GRand *random)
{
    sqlite3_create_function(db, "mutated", 3, SQLITE_UTF8, random, mutated, NULL, NULL);
}
