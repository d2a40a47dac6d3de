/* Watches CUDA_VISIBLE_DEVICES, which the driver reads only when it starts. */
#ifndef P2PTRACE_VISIBLE_DEVICES_H
#define P2PTRACE_VISIBLE_DEVICES_H

void visible_devices_note_start(void);

/* Records the first change since then. It costs a few loads while the environment stays as it is. */
void visible_devices_look(void);

#endif
