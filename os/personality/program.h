/* Loading the job's program, and the stack that it starts on. */
#ifndef PERSONALITY_PROGRAM_H
#define PERSONALITY_PROGRAM_H

#include "os/personality/personality.h"

#include <sys/uio.h>

/* The auxiliary vector, where the program was given it. */
extern struct iovec auxiliary_vector;

struct program {
    uint64_t entry;
    uint64_t headers, header_count;
    uint64_t loader_base; /* 0 for a static program */
    uint64_t first_instruction;
};

/* Maps the program, and its loader if it has one, or ends the rank with a message. */
void program_load(struct program *program);

/* Lays out the arguments, environment and auxiliary vector. Returns the stack pointer. */
uint64_t program_fill_stack(const struct program *program, uint64_t stack_top);

#endif
