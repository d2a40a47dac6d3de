#include "analyze/output/check_text.h"

#include "analyze/base/text.h"
#include "analyze/rules/rule.h"
#include "analyze/rules/suppressions.h"
#include "analyze/symbols/frame_text.h"

#include <inttypes.h>
#include <string.h>

enum {
    FINDINGS_IN_FULL = 3,
    LATER_FAILURES_LISTED = 2,
    RULES_LISTED = 3,
    ENTRIES_LISTED = 6
};

struct printer {
    FILE *out;
    bool everything;
    const struct policy *policy;
};

static guint shown(const struct printer *printer, const GPtrArray *list, guint limit)
{
    return printer->everything ? list->len : MIN(list->len, limit);
}

static void print_rest(const struct printer *printer, const GPtrArray *list, guint printed)
{
    if (printed < list->len) {
        print_line(printer->out, "  and %u more; 'p2ptrace check --all' prints them", list->len - printed);
    }
}

char *entry_describe_who(const struct entry *entry)
{
    g_autofree char *ranks = ranks_describe(&entry->ranks);
    return g_strconcat(ranks, entry->job ? " of job " : NULL, entry->job, NULL);
}

char *finding_describe_who(const struct finding *finding)
{
    g_autofree char *who = entry_describe_who(&finding->entry);
    return finding_is_scattered(finding) ? g_strdup_printf("%s, with rank %d", who, finding->evidence_rank)
                                         : g_steal_pointer(&who);
}

/* A quoted call gets its line, unless that is the finding's own. */
static void print_evidence(FILE *out, const struct evidence *evidence, const char *own_position)
{
    g_autofree char *position = frame_position(&evidence->place.frame);
    if (!evidence->call) {
        print_wrapped(out, 4, "  - %s", evidence->text);
        return;
    }
    bool elsewhere = strcmp(position, own_position) != 0;
    print_wrapped(out, 4, "  - %s%s%s:", evidence->text, elsewhere ? ", at " : "", elsewhere ? position : "");
    print_wrapped(out, 10, "      %s", evidence->call);
}

/* The last of the later failures is never cut: it may be the one that ended the process. */
static void print_all_evidence(const struct printer *printer, const struct finding *finding)
{
    g_autofree char *position = frame_position(&finding->entry.place.frame);
    guint later = 0;
    guint cut = 0;
    for (guint i = 0; i < finding->evidence->len; i++) {
        const struct evidence *evidence = finding->evidence->pdata[i];
        bool last = i + 1 == finding->evidence->len;
        if (evidence->later && ++later > LATER_FAILURES_LISTED && !last && !printer->everything) {
            cut++;
            continue;
        }
        if (last && cut) {
            print_line(printer->out, "  - %u more failure%s, which 'p2ptrace check --all' prints", cut,
                       plural(cut));
        }
        print_evidence(printer->out, evidence, position);
    }
}

static void print_others(const struct printer *printer, const GPtrArray *others)
{
    g_autoptr(GString) list = g_string_new(NULL);
    guint count = shown(printer, others, ENTRIES_LISTED);
    for (guint i = 0; i < count; i++) {
        g_string_append_printf(list, "%s%s", i ? ", " : "", (const char *)others->pdata[i]);
    }
    if (count < others->len) {
        g_string_append_printf(list, " and %u more", others->len - count);
    }
    if (count > 0) {
        print_wrapped(printer->out, 4, "  - likewise: %s", list->str);
    }
}

char *finding_describe_extent(const struct finding *finding)
{
    return finding->entry.count > 1
               ? g_strdup_printf(" (%" PRId64 " calls; the evidence is from rank %d's first)",
                                 finding->entry.count, finding->evidence_rank)
               : g_strdup("");
}

static void print_finding(const struct printer *printer, const struct finding *finding, bool in_full)
{
    FILE *out = printer->out;
    const struct entry *entry = &finding->entry;
    g_autofree char *who = finding_describe_who(finding);
    g_autofree char *where = frame_describe(&entry->place.frame);
    g_autofree char *extent = finding_describe_extent(finding);
    print_line(out, "%s[%s]: %s", severity_name(finding->severity), finding->rule, entry->message);
    print_line(out, "  %s at %s%s", who, where, in_full ? extent : "");
    if (!in_full) {
        return;
    }
    g_autofree char *note = place_note(&entry->place);
    if (note) {
        print_line(out, "  (%s)", note);
    }
    print_all_evidence(printer, finding);
    print_others(printer, finding->others);
    print_wrapped(out, 7, "  try: %s", finding->advice);
    fputc('\n', out);
}

static void print_findings(const struct printer *printer, const GPtrArray *findings)
{
    guint in_full = shown(printer, findings, FINDINGS_IN_FULL);
    guint count = shown(printer, findings, ENTRIES_LISTED);
    for (guint i = 0; i < count; i++) {
        print_finding(printer, findings->pdata[i], i < in_full);
    }
    if (in_full < findings->len) {
        print_line(printer->out, "'p2ptrace check --all' prints all %u findings in full.", findings->len);
        fputc('\n', printer->out);
    }
}

static void print_stop(const struct printer *printer, const void *item)
{
    FILE *out = printer->out;
    const struct stop *stop = item;
    g_autofree char *who = entry_describe_who(&stop->entry);
    print_line(out, "  %s: %s", who, stop->entry.message);
    if (stop->call) {
        g_autofree char *where = frame_describe(&stop->entry.place.frame);
        print_line(out, "      at %s", where);
        print_wrapped(out, 10, "      %s", stop->call);
    }
}

static GString *describe_rules(const GPtrArray *rules, const struct policy *policy, bool everything)
{
    if (!all_rules[rules->len]) {
        return g_string_new("every rule");
    }
    GHashTable *chosen = policy->rules;
    if (chosen && rules->len == g_hash_table_size(chosen) && rules->len > RULES_LISTED) {
        return g_string_new("every chosen rule");
    }
    GString *text = g_string_new(NULL);
    if (rules->len > RULES_LISTED && !everything) {
        g_string_printf(text, "%u rules (see --all)", rules->len);
        return text;
    }
    for (guint i = 0; i < rules->len; i++) {
        g_string_append_printf(text, "%s%s", i ? ", " : "", (const char *)rules->pdata[i]);
    }
    return text;
}

char *omission_describe(const struct omission *omission, const struct policy *policy, bool everything)
{
    GString *line = describe_rules(omission->rules, policy, everything);
    if (ranks_range_count(&omission->entry.ranks) > 0) {
        g_autofree char *who = entry_describe_who(&omission->entry);
        g_string_append_printf(line, ", on %s", who);
    }
    g_string_append(line, ": ");
    if (omission->entry.count) {
        g_string_append_printf(line, "%" PRId64 " ", omission->entry.count);
    }
    g_string_append(line, omission->entry.message);
    return g_string_free(line, FALSE);
}

static void print_omission(const struct printer *printer, const void *item)
{
    g_autofree char *text = omission_describe(item, printer->policy, printer->everything);
    print_wrapped(printer->out, 4, "  %s", text);
}

static void print_suppression(const struct printer *printer, const void *item)
{
    const struct suppression *suppression = item;
    print_line(printer->out, "  %s:%d: %s", suppression->file, suppression->line, suppression->text);
}

static void print_section(const struct printer *printer, const char *title, const GPtrArray *items,
                          void (*print_item)(const struct printer *printer, const void *item))
{
    if (items->len == 0) {
        return;
    }
    print_line(printer->out, "%s", title);
    guint count = shown(printer, items, ENTRIES_LISTED);
    for (guint i = 0; i < count; i++) {
        print_item(printer, items->pdata[i]);
    }
    print_rest(printer, items, count);
    fputc('\n', printer->out);
}

static char *describe_left_out(const struct report *report)
{
    int suppressed = report->suppressed_count;
    int ignored = report->ignored_count;
    if (suppressed && ignored) {
        return g_strdup_printf(" (%d suppressed, %d ignored)", suppressed, ignored);
    }
    return suppressed || ignored
               ? g_strdup_printf(" (%d %s)", suppressed + ignored, suppressed ? "suppressed" : "ignored")
               : g_strdup("");
}

char *report_describe_totals(const struct report *report)
{
    g_autoptr(GString) counts = g_string_new(NULL);
    for (int severity = SEVERITY_ERROR; severity >= SEVERITY_NOTE; severity--) {
        int count = report_count(report, (enum severity)severity);
        if (count) {
            g_string_append_printf(counts, "%s%d %s%s", counts->len ? ", " : "", count,
                                   severity_name((enum severity)severity), plural(count));
        }
    }
    g_autofree char *left_out = describe_left_out(report);
    return g_strdup_printf(
        "%s%s in %" PRId64 " call%s of %" PRId64 " process%s%s.", counts->len ? counts->str : "No findings",
        left_out, report->call_count, plural(report->call_count), report->process_count,
        report->process_count == 1 ? "" : "es",
        report_verdict(report) == VERDICT_UNKNOWN ? "; too little evidence to call the run healthy" : "");
}

/* Of a trace's only job. Where each rank stood is then in that finding, or of no interest. */
static bool explains_end(const GPtrArray *findings)
{
    for (guint i = 0; i < findings->len; i++) {
        const struct finding *finding = findings->pdata[i];
        if (finding->explains_end && !finding->entry.job) {
            return true;
        }
    }
    return false;
}

void report_print_text(FILE *out, const struct report *report, bool everything)
{
    struct printer printer = {out, everything, report->policy};
    print_findings(&printer, report->findings);
    if (everything || !explains_end(report->findings)) {
        print_section(&printer, "Did not finish:", report->stops, print_stop);
    }
    print_section(&printer, "Not checked in full:", report->omissions, print_omission);
    print_section(&printer, "Suppressions that matched nothing:", report->unused_suppressions,
                  print_suppression);
    g_autofree char *totals = report_describe_totals(report);
    print_line(out, "%s", totals);
}
