#include "analyze/model/quote.h"

#include "analyze/model/trail.h"
#include "analyze/symbols/frame_text.h"
#include "analyze/trace/call_text.h"

#include <inttypes.h>

struct quote quote_cause(const struct model *model, const struct call *call)
{
    struct quote quote = {.name = call->site->name,
                          .place = model_place(model, call),
                          .rank = model->process->rank,
                          .mark = {model->process, call->id, call->site->name}};
    g_autofree char *where = place_key(&quote.place);
    g_autofree char *cause = g_strdup_printf("%s %" PRId64 " %s", quote.name, call_result_kind(call), where);
    quote.cause = g_intern_string(cause);
    quote.trail = trail_of_site(model->reader, call->site);
    return quote;
}

struct quote quote_call(const struct model *model, const struct call *call)
{
    struct quote quote = quote_cause(model, call);
    g_autofree char *text = call_describe(call);
    quote.text = g_intern_string(text);
    return quote;
}
