#include "analyze/report/answer.h"

#include "analyze/base/text.h"
#include "analyze/output/check_text.h"
#include "analyze/output/diff_text.h"
#include "analyze/output/hang_report.h"
#include "analyze/symbols/frame_text.h"

/* In rising order of gravity. */
enum mood {
    MOOD_CLEAN,
    MOOD_NOTE,
    MOOD_UNKNOWN,
    MOOD_WARNING,
    MOOD_ERROR,
};

static const char *const moods[] = {[MOOD_CLEAN] = "clean",
                                    [MOOD_NOTE] = "note",
                                    [MOOD_UNKNOWN] = "unknown",
                                    [MOOD_WARNING] = "warning",
                                    [MOOD_ERROR] = "error"};

const char *run_prefix(const struct contents *contents, int run)
{
    return !contents->runs[1] ? "" : run ? "b-" : "a-";
}

const char *run_suffix(const struct contents *contents, int run)
{
    return !contents->runs[1] ? "" : run ? " in B" : " in A";
}

static enum mood mood_of_check(const struct dossier *dossier)
{
    const struct finding *lead = dossier_lead(dossier);
    if (lead && lead->severity > SEVERITY_NOTE) {
        return lead->severity == SEVERITY_ERROR ? MOOD_ERROR : MOOD_WARNING;
    }
    return report_verdict(dossier->report) == VERDICT_UNKNOWN ? MOOD_UNKNOWN : lead ? MOOD_NOTE : MOOD_CLEAN;
}

static enum mood mood_of_hang(const struct hang *hang)
{
    if (hang->verdict > HANG_UNKNOWN) {
        return hang->proved ? MOOD_ERROR : MOOD_WARNING;
    }
    return hang->verdict == HANG_UNKNOWN ? MOOD_UNKNOWN : MOOD_CLEAN;
}

int answer_leading_run(const struct contents *contents)
{
    return contents->runs[1] && mood_of_check(contents->runs[1]) >= mood_of_check(contents->runs[0]);
}

/* Of two runs, neither of which has more than notes, the answer is how they differ. */
static bool diff_leads(const struct contents *contents)
{
    return contents->diff && mood_of_check(contents->runs[answer_leading_run(contents)]) < MOOD_WARNING;
}

char *answer_headline(const struct contents *contents)
{
    const struct dossier *dossier = contents->runs[answer_leading_run(contents)];
    if (diff_leads(contents)) {
        const struct story *story = diff_lead(contents->diff);
        return story && story->first.kind ? g_strdup(story->first.message)
                                          : diff_describe_verdict(contents->diff);
    }
    return dossier_lead(dossier) ? g_strdup(dossier_lead(dossier)->entry.message)
                                 : report_describe_totals(dossier->report);
}

static void print_lead(struct html *html, const struct contents *contents)
{
    int run = answer_leading_run(contents);
    const struct finding *lead = diff_leads(contents) ? NULL : dossier_lead(contents->runs[run]);
    enum mood mood = mood_of_check(contents->runs[run]);
    bool differs = diff_leads(contents) && contents->diff->differences;
    html_print(html, "<div class=\"lead %s\"><p><span class=\"badge\">%s%s</span>",
               differs ? moods[MOOD_WARNING] : moods[mood],
               differs ? "different"
               : lead  ? severity_name(lead->severity)
                       : moods[mood],
               lead ? run_suffix(contents, run) : "");
    if (lead) {
        html_print(html, " <a href=\"#%sfinding-1\"><code>%s</code></a>", run_prefix(contents, run),
                   lead->rule);
    }
    html_print(html, "</p>\n");
    html_take(html, "h1", "headline", answer_headline(contents));
    if (lead) {
        g_autofree char *who = finding_describe_who(lead);
        g_autofree char *where = frame_describe(&lead->entry.place.frame);
        html_print(html, "<p class=\"place\">%s at <code>%s</code></p>\n", who, where);
    }
    html_print(html, "</div>\n");
}

static void print_verdict(struct html *html, const char *name, const char *suffix, enum mood mood, char *text)
{
    html_print(html, "<dt class=\"%s\">%s%s</dt>", moods[mood], name, suffix);
    html_take(html, "dd", name, text);
}

static void print_run(struct html *html, const struct contents *contents, int run)
{
    const struct dossier *dossier = contents->runs[run];
    const char *suffix = run_suffix(contents, run);
    guint omissions = dossier->report->omissions->len;
    print_verdict(html, "check", suffix, mood_of_check(dossier), report_describe_totals(dossier->report));
    print_verdict(html, "hang", suffix, mood_of_hang(dossier->hang), hang_describe_verdict(dossier->hang));
    if (omissions) {
        html_print(html,
                   "<dt class=\"unknown\">limits%s</dt><dd><a href=\"#%slimits\">Not checked in full, for %u "
                   "reason%s.</a></dd>\n",
                   suffix, run_prefix(contents, run), omissions, plural(omissions));
    }
}

void answer_print(struct html *html, const struct contents *contents)
{
    print_lead(html, contents);
    html_print(html, "<dl class=\"verdicts\">\n");
    if (contents->diff) {
        print_verdict(html, "diff", "", contents->diff->differences ? MOOD_WARNING : MOOD_CLEAN,
                      diff_describe_verdict(contents->diff));
    } else if (contents->runs[1]) {
        print_verdict(html, "diff", "", MOOD_UNKNOWN, g_strdup("One of the traces has no calls to compare."));
    }
    for (int run = 0; run < 2 && contents->runs[run]; run++) {
        print_run(html, contents, run);
    }
    html_print(html, "</dl>\n");
}
