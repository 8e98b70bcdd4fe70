#ifndef IOBUF_TRANSFERS_H
#define IOBUF_TRANSFERS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/uio.h>

/* The descriptor of this thread's latest write. */
extern _Thread_local int last_written;

/* Reads or writes through the buffers, as the C library would. False leaves it to the kernel. */
bool transfer(int fd, bool writes, const struct iovec *pieces, int count, int64_t offset,
              ssize_t *result);

#endif
