#include "analyze/output/check_json.h"

#include "analyze/output/json.h"
#include "analyze/rules/suppressions.h"

static json_t *with_ranks(json_t *object, const struct entry *entry)
{
    json_object_set_new(object, "ranks", list_of_ranks(&entry->ranks));
    json_object_set_new(object, "job", text_or_null(entry->job));
    return object;
}

static json_t *convert_evidence(const void *item)
{
    const struct evidence *evidence = item;
    return with_place(
        json_pack("{so so}", "text", text_or_null(evidence->text), "call", text_or_null(evidence->call)),
        &evidence->place);
}

static json_t *convert_finding(const void *item)
{
    const struct finding *finding = item;
    const struct entry *entry = &finding->entry;
    json_t *object = json_pack("{ss ss so}", "rule", finding->rule, "severity",
                               severity_name(finding->severity), "message", text_or_null(entry->message));
    with_place(with_ranks(object, entry), &entry->place);
    json_object_set_new(object, "scattered", json_boolean(finding_is_scattered(finding)));
    json_object_update_new(object, json_pack("{sI si so so so}", "count", (json_int_t)entry->count,
                                             "evidence_rank", finding->evidence_rank, "evidence",
                                             list_of(finding->evidence, convert_evidence), "likewise",
                                             list_of_texts(finding->others), "advice",
                                             text_or_null(finding->advice)));
    return object;
}

static json_t *convert_stop(const void *item)
{
    const struct stop *stop = item;
    json_t *object =
        json_pack("{so so}", "message", text_or_null(stop->entry.message), "call", text_or_null(stop->call));
    return with_place(with_ranks(object, &stop->entry), &stop->entry.place);
}

static json_t *convert_omissions(const GPtrArray *omissions)
{
    json_t *list = json_array();
    for (guint i = 0; i < omissions->len; i++) {
        const struct omission *omission = omissions->pdata[i];
        const struct entry *entry = &omission->entry;
        for (guint j = 0; j < omission->rules->len; j++) {
            json_t *object = json_pack("{ss so so}", "rule", omission->rules->pdata[j], "reason",
                                       text_or_null(entry->message), "count",
                                       entry->count ? json_integer(entry->count) : json_null());
            json_array_append_new(list, with_ranks(object, entry));
        }
    }
    return list;
}

static json_t *convert_suppression(const void *item)
{
    const struct suppression *suppression = item;
    return json_pack("{so si so}", "file", text_or_null(suppression->file), "line", suppression->line, "text",
                     text_or_null(suppression->text));
}

void report_print_json(FILE *out, const struct report *report, const char *trace_path)
{
    static const char *const verdicts[] = {
        [VERDICT_CLEAN] = "clean", [VERDICT_FINDINGS] = "findings", [VERDICT_UNKNOWN] = "unknown"};
    json_t *object = json_pack(
        "{so ss sI sI so so so}", "trace", text_or_null(trace_path), "verdict",
        verdicts[report_verdict(report)], "processes", (json_int_t)report->process_count, "calls",
        (json_int_t)report->call_count, "findings", list_of(report->findings, convert_finding), "unfinished",
        list_of(report->stops, convert_stop), "not_checked", convert_omissions(report->omissions));
    json_object_update_new(object, json_pack("{si si so}", "suppressed", report->suppressed_count, "ignored",
                                             report->ignored_count, "unused_suppressions",
                                             list_of(report->unused_suppressions, convert_suppression)));
    print_json(out, object);
}
