#ifndef P2PTRACE_DOCTOR_PRINT_H
#define P2PTRACE_DOCTOR_PRINT_H

#include "analyze/doctor/diagnosis.h"

#include <stdio.h>

/* The verdict in a sentence, to be freed. */
char *diagnosis_summary(const struct diagnosis *diagnosis);

void diagnosis_print_text(FILE *out, const struct diagnosis *diagnosis);
void diagnosis_print_json(FILE *out, const struct diagnosis *diagnosis);

#endif
