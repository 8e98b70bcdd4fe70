/* What every part of yod needs: its own messages, memory that cannot fail, and growing buffers. */
#ifndef YOD_SUPPORT_H
#define YOD_SUPPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#define STATUS_FAILED      1   /* the job ran, and failed through no rank's status */
#define STATUS_NOT_STARTED 2   /* no rank ever ran */
#define STATUS_TIMED_OUT   124 /* as timeout(1) has it */
#define STATUS_SIGNALED    128 /* plus the signal's number */

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(n)  __attribute__((format(printf, n, (n) + 1)))

static inline bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Prints one line on standard error. Control characters, as in a file's name, are shown as '?'. */
void complain(const char *message);

/* Complains, and exits with STATUS_NOT_STARTED. */
PRINTF_LIKE(1) _Noreturn void give_up(const char *format, ...);

/* These give up when memory runs out. The caller frees the result. */
void *allocate(size_t count, size_t size); /* zeroed */
void *resize(void *items, size_t count, size_t size);
PRINTF_LIKE(1) char *text_of(const char *format, ...);

/* Empty when zeroed. Once it has held anything, a NUL follows its bytes. */
struct buffer {
    char *bytes;
    size_t length;
    size_t capacity;
};

void buffer_append(struct buffer *buffer, const void *bytes, size_t length);
PRINTF_LIKE(2) void buffer_print(struct buffer *buffer, const char *format, ...);
void buffer_consume(struct buffer *buffer, size_t length); /* drops the first bytes */
void buffer_free(struct buffer *buffer);

/* Appends what one read(2) gives. Returns its length: 0 at the end of the file, or on an error. */
size_t buffer_read(struct buffer *buffer, int fd);

#endif
