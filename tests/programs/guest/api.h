/* The few calls that the scenarios make, so that each can be built for CUDA, NCCL or MPI. */
#ifndef P2PTRACE_TEST_GUEST_API_H
#define P2PTRACE_TEST_GUEST_API_H

#ifdef __cplusplus
extern "C" {
#endif

/* A question that only MPI needs api_start for. */
void api_call(void);

void api_start(void);
void api_end(void);

/* Makes a traced call, from inside which the library calls the function. */
void api_call_back(void (*function)(void));

#ifdef __cplusplus
}
#endif

#endif
