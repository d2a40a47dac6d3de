#include "analyze/rules/messages/citations.h"

#include "analyze/base/table.h"

enum {
    VARIANTS_PER_SITE = 16
};

struct cited_site {
    const struct payload *payloads[VARIANTS_PER_SITE];
    const struct quote *quotes[VARIANTS_PER_SITE];
    int count;
    const struct quote *brief;
};

void citations_init(struct citations *citations)
{
    *citations = (struct citations){g_ptr_array_new_with_free_func(g_free), table_new(g_free)};
}

void citations_clear(struct citations *citations)
{
    g_hash_table_unref(citations->sites);
    g_ptr_array_unref(citations->quotes);
}

void citations_hand_over(struct citations *citations, GPtrArray *quotes)
{
    g_ptr_array_extend_and_steal(quotes, g_ptr_array_ref(citations->quotes));
}

static const struct quote *keep(struct citations *citations, struct quote quote)
{
    struct quote *kept = g_memdup2(&quote, sizeof quote);
    g_ptr_array_add(citations->quotes, kept);
    return kept;
}

const struct quote *citations_add_whole(struct citations *citations, const struct model *model,
                                        const struct call *call)
{
    return keep(citations, quote_call(model, call));
}

const struct quote *citations_add(struct citations *citations, const struct model *model,
                                  const struct call *call)
{
    struct cited_site *site = table_claim(citations->sites, call->site->id, sizeof *site);
    for (int i = 0; i < site->count && call->finished; i++) {
        if (site->payloads[i] == call->payload) {
            return site->quotes[i];
        }
    }
    if (call->finished && site->count < VARIANTS_PER_SITE) {
        site->payloads[site->count] = call->payload;
        return site->quotes[site->count++] = citations_add_whole(citations, model, call);
    }
    if (!call_succeeded(call)) {
        return citations_add_whole(citations, model, call);
    }
    if (!site->brief) {
        struct quote quote = quote_cause(model, call);
        g_autofree char *text = g_strconcat(quote.name, "(...)", NULL);
        quote.text = g_intern_string(text);
        site->brief = keep(citations, quote);
    }
    return site->brief;
}
