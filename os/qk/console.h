/* The serial console. */
#ifndef QK_CONSOLE_H
#define QK_CONSOLE_H

#include "os/include/qk.h"

#define CONSOLE_LINE_BYTES 200

void console_start(void);

/* Writes "speaker: text" and a newline. Lines from different cores do not mix. */
void console_line(const char *speaker, const char *text, size_t length);

/* Frees the console from a core that has been stopped in mid-line. */
void console_seize(void);

__attribute__((format(printf, 1, 2))) void print(const char *pattern, ...);

#endif
