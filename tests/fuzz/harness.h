/* What the fuzzers share. An input is an ordinary trace file, so a crash can be repeated with p2ptrace
 * itself. */
#ifndef P2PTRACE_FUZZ_HARNESS_H
#define P2PTRACE_FUZZ_HARNESS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* libFuzzer's interface. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);

/* Each fuzzer has its own. Returns the new size. */
size_t mutate_input(GRand *random, uint8_t *data, size_t size, size_t most);

/* Writes a file in the current folder, and returns a checksum by which to choose a command. */
uint64_t harness_write(const char *name, const uint8_t *data, size_t size);

/* Runs p2ptrace with these words, and aborts if it prints anything but plain text or, with --json, JSON. */
int harness_run(const char *words);

/* A number below `end`. */
size_t pick(GRand *random, size_t end);
#define PICK(random, array) (array)[pick(random, G_N_ELEMENTS(array))]

/* One near the old number, or at an edge. */
int64_t mutate_number(GRand *random, int64_t old);

/* Cuts the file short, blanks a stretch or changes a few bytes, and returns the new size. */
size_t mutate_like_a_disk(GRand *random, uint8_t *data, size_t size);

#endif
