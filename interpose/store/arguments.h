/* A call's values as two JSON objects: its parameters, and the details. */
#ifndef P2PTRACE_STORE_ARGUMENTS_H
#define P2PTRACE_STORE_ARGUMENTS_H

#include "interpose/store/constants.h"
#include "interpose/store/json_text.h"
#include "interpose/store/reader.h"

/* What is the same in one of the objects for all calls of a signature. */
struct arguments_format {
    const struct reader *reader;
    const struct journal_signature *signature;
    struct json_text keys; /* all that lies between the values, and after the last */
    bool is_brief;         /* long texts are then cut short */
    size_t count;
    struct arguments_member {
        size_t index;   /* of its value in the signature */
        size_t key_end; /* in `keys` */
        const struct constant_set *constants;
    } members[];
};

/* Null on failure. */
struct arguments_format *arguments_format_new(const struct reader *reader,
                                              const struct journal_signature *signature, bool details);
void arguments_format_free(struct arguments_format *format);

/* Adds the object's members, without its own braces. */
void arguments_add(struct json_text *json, const struct arguments_format *format,
                   const struct journal_call *call, bool has_results);

#endif
