/* The two shortcuts around JSON, each against the library that it stands in for. */
#include "analyze/trace/trees.h"
#include "interpose/store/json_text.h"
#include "tests/unit/analyze_test.h"

#include <math.h>

static const char *const texts[] = {
    "{}",
    "{\"a\":1}",
    "{\"a\":-9223372036854775808}",
    "{\"a\":999999999999999999}",
    "{\"a\":1.5}",
    "{\"a\":null}",
    "{\"a\":true}",
    "{\"a\":\"0x7f\"}",
    "{\"a\":\"tab\\t\xc3\xa9\"}",
    "{\"a\\\"\":1}",
    "{\"a\":[]}",
    "{\"a\":{}}",
    "{\"a\":1,\"a\":2}",
    "{\"a\":[1,\"x\",null],\"b\":{\"c\":-7,\"d\":\"\"}}",
    "{\"a\":[\"y\",20,3],\"b\":{\"c\":null,\"d\":\"text\"}}",
};

static void assert_as_parsed(const char *before, const char *text)
{
    struct tree *tree = tree_of(before, texts);
    tree_member(tree, "a");
    tree_release(tree);
    tree = tree_of(text, texts);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    json_t *parsed = json_loads(valid, 0, NULL);
    if (!json_equal(tree_root(tree), json_is_object(parsed) ? parsed : json_null())) {
        fail_msg("%s after %s", text, before);
    }
    assert_ptr_equal(tree_member(tree, "a"), json_object_get(tree_root(tree), "a"));
    json_decref(parsed);
    tree_release(tree);
}

TEST(a_reused_tree_is_what_parsing_gives)
{
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        for (size_t j = 0; j < G_N_ELEMENTS(texts); j++) {
            assert_as_parsed(texts[i], texts[j]);
        }
    }
}

TEST(and_so_it_is_with_any_byte_changed)
{
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        for (size_t at = 0; texts[i][at]; at++) {
            g_autofree char *text = g_strdup(texts[i]);
            for (int byte = 0; byte <= UCHAR_MAX; byte++) {
                text[at] = (char)byte;
                assert_as_parsed(texts[i], text);
            }
        }
    }
}

TEST(a_tree_is_reused_but_not_what_somebody_keeps)
{
    static const char kind;
    struct tree *first = tree_of("{\"a\":1}", &kind);
    json_t *root = tree_root(first);
    tree_release(first);
    struct tree *second = tree_of("{\"a\":2}", &kind);
    assert_ptr_equal(tree_root(second), root);
    json_t *kept = json_incref(tree_member(second, "a"));
    tree_release(second);
    tree_release(tree_of("{\"a\":3}", &kind));
    assert_int_equal(json_integer_value(kept), 2);
    json_decref(kept);
}

TEST(a_key_may_change_at_its_address)
{
    char key[] = "a";
    struct tree *tree = tree_of("{\"a\":1,\"b\":2}", texts);
    assert_int_equal(json_integer_value(tree_member(tree, key)), 1);
    key[0] = 'b';
    assert_int_equal(json_integer_value(tree_member(tree, key)), 2);
    tree_release(tree);
}

static void assert_as_quoted(sqlite3_stmt *quote, struct json_text *json)
{
    assert_int_equal(sqlite3_step(quote), SQLITE_ROW);
    assert_string_equal(json_text_take(json), (const char *)sqlite3_column_text(quote, 0));
    sqlite3_reset(quote);
}

TEST(values_are_written_as_sqlite_writes_them)
{
    static const int64_t integers[] = {0, -1, 10, INT64_MAX, INT64_MIN};
    static const double reals[] = {0, 1, -0.125, 0.1F, 1e20, 1e-20, NAN};
    sqlite3 *db = NULL;
    sqlite3_stmt *quote = NULL;
    sqlite3_open(":memory:", &db);
    assert_int_equal(sqlite3_prepare_v2(db, "SELECT json_quote(?)", -1, &quote, NULL), SQLITE_OK);
    struct json_text json = {.output = &(struct output){0}};
    for (int byte = 0; byte <= UCHAR_MAX; byte++) {
        const char text[] = {'a', (char)byte, (char)byte, 'z', '\0'};
        sqlite3_bind_text(quote, 1, text, -1, SQLITE_STATIC);
        json_text_add_string(&json, text);
        assert_as_quoted(quote, &json);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(integers); i++) {
        sqlite3_bind_int64(quote, 1, integers[i]);
        json_text_add_integer(&json, integers[i]);
        assert_as_quoted(quote, &json);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(reals); i++) {
        sqlite3_bind_double(quote, 1, reals[i]);
        json_text_add_real(&json, reals[i]);
        assert_as_quoted(quote, &json);
    }
    sqlite3_free(json.bytes);
    sqlite3_finalize(quote);
    sqlite3_close(db);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reused_tree_is_what_parsing_gives),
        cmocka_unit_test(and_so_it_is_with_any_byte_changed),
        cmocka_unit_test(a_tree_is_reused_but_not_what_somebody_keeps),
        cmocka_unit_test(a_key_may_change_at_its_address),
        cmocka_unit_test(values_are_written_as_sqlite_writes_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
