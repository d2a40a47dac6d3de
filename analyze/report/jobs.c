#include "analyze/report/jobs.h"

enum {
    JOBS_SHOWN = 20
};

void print_jobs(struct html *html, const struct dossier *dossier, job_printer *print)
{
    guint shown = 0;
    for (; html_fits(html, shown, dossier->summaries->len, JOBS_SHOWN); shown++) {
        const struct summary *summary = dossier->summaries->pdata[shown];
        html_take(html, "h3", "job", summary->job ? summary_describe_job(summary) : NULL);
        print(html, dossier, summary);
    }
    html_admit(html, shown, dossier->summaries->len, "job", "summary --all");
}
