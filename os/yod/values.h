/* Numbers as users write them. Each of these takes the whole word, or returns false. */
#ifndef YOD_VALUES_H
#define YOD_VALUES_H

#include <stdbool.h>
#include <stdint.h>

bool parse_whole(const char *word, uint64_t most, uint64_t *number);

/* From 1 to INT32_MAX. */
bool parse_count(const char *word, uint32_t *count);

/* A positive number of bytes, or of K, M, G or T, which may be spelled as in 2G, 2GB or 2GiB. */
bool parse_size(const char *word, uint64_t *bytes);

#endif
