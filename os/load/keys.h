/*
 * Answers a rank's PMI gets on its own node, from the job image's table of keys. Each of N ranks
 * asks for N keys as MPI starts, which would be too much for yod.
 */
#ifndef OS_LOAD_KEYS_H
#define OS_LOAD_KEYS_H

#include "os/include/job.h"

#include <stddef.h>

#define KEYS_ANSWER_BYTES (JOB_VALUE_BYTES + 64)

/*
 * If the bytes are one whole get of a key that the table has, writes the reply and returns its
 * length. Otherwise returns 0, and they should go to yod.
 */
size_t keys_answer(const struct job_image *image, const char *request, size_t length,
                   char answer[KEYS_ANSWER_BYTES]);

#endif
