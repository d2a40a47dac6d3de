/* The parts of the page. */
#ifndef P2PTRACE_ANALYZE_SECTIONS_H
#define P2PTRACE_ANALYZE_SECTIONS_H

#include "analyze/report/dossier.h"
#include "analyze/report/html.h"

struct diff;
struct scene;

struct page {
    struct html html;
    const char *source_root; /* as source_root_resolve gives it; null for no excerpts */
    const char *prefix;      /* of the ids in the run being printed */
};

/* Each fills a section, below its heading. */
void print_findings(struct page *page, const struct dossier *dossier);
void print_hang(struct page *page, const struct dossier *dossier);
void print_limits(struct page *page, const struct dossier *dossier);
void print_placement(struct page *page, const struct dossier *dossier);
void print_peers(struct page *page, const struct dossier *dossier);
void print_traffic(struct page *page, const struct dossier *dossier);
void print_diff(struct page *page, const struct diff *diff);

/* Whether the section of that name has anything to say. */
bool has_peers(const struct dossier *dossier);
guint count_limits(const struct dossier *dossier);

/* Each of these prints nothing if it has nothing to show. */
void print_wait_graph(struct page *page, struct hang *hang);
void print_source(struct page *page, const struct frame *frame);
void print_stack(struct html *html, const char *title, const GArray *frames, const struct frame *own);

/* The stack of a scene, and the calls that lead up to it. */
void print_scene_stack(struct html *html, const struct scene *scene, const struct frame *own);
void print_scene_calls(struct html *html, const struct scene *scene, const struct trace *trace, bool open);

/* A call in words with its line, after the sentence that introduces it. */
void print_quoted_call(struct html *html, const char *sentence, const char *call, const struct frame *frame);
void print_advice(struct html *html, const char *advice);

#endif
