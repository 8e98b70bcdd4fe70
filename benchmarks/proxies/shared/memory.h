/* A proxy's arrays, which last until it ends. Together they are its working set. */
#ifndef PROXIES_MEMORY_H
#define PROXIES_MEMORY_H

#include <stddef.h>

/* Returns zeroed memory whose every page has been touched, or ends the job. */
void *memory_take(long count, size_t item_bytes);
#define NEW(type, count) ((type *)memory_take(count, sizeof(type)))

size_t memory_in_use(void);

/* Ends the job from any one rank, for a limit that the data have passed. */
_Noreturn void give_up(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
