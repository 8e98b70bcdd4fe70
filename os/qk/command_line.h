/* The words that the boot loader was given. docs/ethernet.md lists them. */
#ifndef QK_COMMAND_LINE_H
#define QK_COMMAND_LINE_H

#include <stdbool.h>

void command_line_keep(const char *text);
bool command_line_has(const char *word);

/* What follows "name=", up to a space or a NUL. NULL if it is absent or empty. */
const char *command_line_value(const char *name);

/* 0 if it is absent. */
unsigned command_line_number(const char *name);

#endif
