/* The parts that every command's JSON shares. */
#ifndef P2PTRACE_ANALYZE_JSON_H
#define P2PTRACE_ANALYZE_JSON_H

#include "analyze/base/ranks.h"
#include "analyze/symbols/place.h"

#include <jansson.h>
#include <stdio.h>

json_t *text_or_null(const char *text);
json_t *list_of(const GPtrArray *items, json_t *(*convert)(const void *item));
json_t *list_of_texts(const GPtrArray *texts);
json_t *list_of_ranks(const struct ranks *ranks);

/* Each adds its keys to the object, and returns that. */
json_t *with_frame(json_t *object, const struct frame *frame);
json_t *with_place(json_t *object, const struct place *place);

/* Prints `version` and then the object's members, and releases it. */
void print_json(FILE *out, json_t *object);

#endif
