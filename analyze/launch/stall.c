#include "analyze/launch/stall.h"

#include "analyze/base/duration.h"
#include "analyze/trace/folder.h"
#include "interpose/store/store.h"

/* For the stacks of a stall to be saved, and for a journal on another node to show them. */
static const int64_t grace_ns = 30 * SECOND_NS;

void stall_watch_start(struct stall_watch *watch, const char *folder, int64_t limit_ns)
{
    int64_t now_us = g_get_monotonic_time();
    *watch = (struct stall_watch){
        .folder = folder, .limit_ns = limit_ns, .changed_us = now_us, .checked_us = now_us};
}

struct survey {
    int64_t fingerprint; /* changes with any progress, and as processes come and go */
    bool unseen;         /* some journal is still in a spool on another node, so it has not stalled */
    bool unsampled;
};

static struct survey survey_launch(const struct stall_watch *watch)
{
    struct survey survey = {0};
    g_autoptr(GPtrArray) stems = folder_list_stems(watch->folder, NULL);
    for (guint i = 0; stems && i < stems->len; i++) {
        g_autofree char *journal = g_strconcat(stems->pdata[i], STORE_JOURNAL_SUFFIX, NULL);
        g_autofree char *elsewhere = folder_describe_absent_spool(journal);
        struct store_pulse pulse = {0};
        bool alive = store_read_pulse(journal, &pulse) && !pulse.exited;
        survey.fingerprint = (int64_t)((uint64_t)survey.fingerprint * 31 + 1 + (uint64_t)pulse.progress_ns);
        survey.unseen |= elsewhere != NULL;
        survey.unsampled |= alive && (!pulse.sampled || pulse.stalled_ns < watch->limit_ns);
    }
    return survey;
}

bool stall_watch_expired(struct stall_watch *watch)
{
    /* We are asked several times a second, unless we were suspended, and then the job was too. */
    int64_t pause_us = g_get_monotonic_time() - watch->checked_us;
    watch->changed_us += pause_us > G_USEC_PER_SEC ? pause_us : 0;
    struct survey survey = survey_launch(watch);
    int64_t now_us = watch->checked_us = g_get_monotonic_time();
    if (survey.fingerprint != watch->fingerprint || survey.unseen) {
        watch->fingerprint = survey.fingerprint;
        watch->changed_us = now_us;
    }
    /* A process that was killed never saves its stacks, and must not keep the job going. */
    int64_t beyond_ns = (now_us - watch->changed_us) * 1000 - watch->limit_ns;
    return beyond_ns >= (survey.unsampled ? grace_ns : 0);
}
