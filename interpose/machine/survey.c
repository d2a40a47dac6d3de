#include "interpose/machine/survey.h"

#include <stdio.h>

enum {
    LONGEST_NAME = 64
};

void survey_put_gpu(const struct survey *survey, int device, const char *fact, const char *value)
{
    char name[LONGEST_NAME];
    snprintf(name, sizeof name, SURVEY_GPU_FACT, device, fact);
    survey->put(name, value != NULL ? value : SURVEY_UNKNOWN);
}

void survey_put_pair(const struct survey *survey, int from, int to, const char *fact, const char *value)
{
    char name[LONGEST_NAME];
    snprintf(name, sizeof name, SURVEY_PAIR_FACT, from, to, fact);
    survey->put(name, value != NULL ? value : SURVEY_UNKNOWN);
}
