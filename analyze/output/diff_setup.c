#include "analyze/output/diff_setup.h"

#include "analyze/base/text.h"

#include <string.h>

/* What a screen has room for. */
enum {
    ROWS_A_TOPIC = 4,
    LINES_A_VALUE = 2,
    LIBRARIES_NAMED = 4,
};

char *diff_ranks_suffix(const struct diff *diff, const struct ranks *ranks)
{
    guint count = ranks_range_count(ranks);
    bool is_all = count == 0 || (count == ranks_range_count(&diff->compared) &&
                                 memcmp(ranks->ranges->data, diff->compared.ranges->data,
                                        count * sizeof(struct rank_range)) == 0);
    g_autofree char *who = is_all ? NULL : ranks_describe(ranks);
    return is_all ? g_strdup("") : g_strdup_printf(" (%s)", who);
}

/* Of a list such as a search path, the entries that the other side lacks. The whole, if only the order
 * differs. */
static char *abridge(const char *value, const char *other)
{
    if (!value || !other || !strchr(value, ':')) {
        return g_strdup(value ? value : "(none)");
    }
    g_auto(GStrv) entries = g_strsplit(value, ":", -1);
    g_auto(GStrv) others = g_strsplit(other, ":", -1);
    GString *text = g_string_new(NULL);
    bool is_in_gap = false;
    for (char **entry = entries; *entry; entry++) {
        bool is_shared = g_strv_contains((const char *const *)others, *entry);
        if (!is_shared || !is_in_gap) {
            g_string_append_printf(text, "%s%s", entry == entries ? "" : ":", is_shared ? "..." : *entry);
        }
        is_in_gap = is_shared;
    }
    if (strcmp(text->str, "...") == 0) {
        g_string_assign(text, value);
    }
    return g_string_free(text, FALSE);
}

static void print_change(const struct columns *columns, const struct diff *diff,
                         const struct setup_change *change, int label_width)
{
    bool is_list = change->topic == TOPIC_SETTING && !diff->options.everything;
    g_autofree char *suffix = diff_ranks_suffix(diff, &change->ranks);
    g_autofree char *label = g_strconcat(change->name, suffix, NULL);
    g_autofree char *left = abridge(change->values[SIDE_A], is_list ? change->values[SIDE_B] : NULL);
    g_autofree char *right = abridge(change->values[SIDE_B], is_list ? change->values[SIDE_A] : NULL);
    columns_print(columns, (struct cells){label, label_width, left, right, '|', TONE_CONTRAST,
                                          diff->options.everything ? 0 : LINES_A_VALUE});
}

static char *list_libraries_only_in(const struct diff *diff, enum side side)
{
    GString *text = g_string_new(NULL);
    const char *previous = NULL;
    int count = 0;
    for (guint i = 0; i < diff->setup->len; i++) {
        const struct setup_change *change = diff->setup->pdata[i];
        if (setup_change_is_presence(change) && change->values[side] && change->name != previous) {
            previous = change->name;
            if (++count <= LIBRARIES_NAMED) {
                g_string_append_printf(text, "%s%s", count > 1 ? ", " : "", change->name);
            }
        }
    }
    if (count > LIBRARIES_NAMED) {
        g_string_append_printf(text, " and %d more", count - LIBRARIES_NAMED);
    }
    return g_string_free(text, FALSE);
}

/* Returns how many it leaves out. */
static guint choose(const struct diff *diff, GPtrArray *chosen)
{
    int rows[TOPICS] = {0};
    guint left_out = 0;
    for (guint i = 0; i < diff->setup->len; i++) {
        struct setup_change *change = diff->setup->pdata[i];
        if (diff->options.everything ||
            (!setup_change_is_presence(change) && rows[change->topic]++ < ROWS_A_TOPIC)) {
            g_ptr_array_add(chosen, change);
        } else {
            left_out += !setup_change_is_presence(change);
        }
    }
    return left_out;
}

void diff_print_setup(const struct columns *columns, const struct diff *diff)
{
    static const char presence[] = "only it loads";
    columns_print_across(columns, TONE_HEADING, 0, diff->setup->len ? "Set-up:" : "Set-up: nothing differs.");
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    guint left_out = choose(diff, chosen);
    size_t label_width = strlen(presence);
    for (guint i = 0; i < chosen->len; i++) {
        const struct setup_change *change = chosen->pdata[i];
        g_autofree char *suffix = diff_ranks_suffix(diff, &change->ranks);
        label_width = MAX(label_width, strlen(change->name) + strlen(suffix));
    }
    for (guint i = 0; i < chosen->len; i++) {
        print_change(columns, diff, chosen->pdata[i], (int)label_width);
    }
    g_autofree char *left = list_libraries_only_in(diff, SIDE_A);
    g_autofree char *right = list_libraries_only_in(diff, SIDE_B);
    if (!diff->options.everything && (*left || *right)) {
        columns_print(columns, (struct cells){presence, (int)label_width, left, right, '|', TONE_CONTRAST,
                                              LINES_A_VALUE});
    }
    if (left_out) {
        columns_print_across(columns, TONE_PLAIN, 2, "... and %u more; --all shows them", left_out);
    }
}
