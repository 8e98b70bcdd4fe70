#ifndef IOBUF_REDIRECT_H
#define IOBUF_REDIRECT_H

#include <stdbool.h>

/* Sends stdio's system calls through iobuf. False if this C library does not allow it. */
bool stdio_redirect(void);

#endif
