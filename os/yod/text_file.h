/* The small text files that users give yod, however their editors saved them. */
#ifndef YOD_TEXT_FILE_H
#define YOD_TEXT_FILE_H

#include "os/yod/support.h"

struct text_file {
    const char *path;
    struct buffer text; /* in UTF-8, with no byte order mark; the caller frees it */
    char *rest;
    unsigned line_number; /* of the last line that was taken */
};

/* Returns NULL, or a complaint that the caller frees. */
char *text_file_read(struct text_file *file, const char *path, size_t most_mebibytes);

/* The next line that is neither blank nor a comment, without the space around it, or NULL. */
char *text_file_line(struct text_file *file);

/* Puts the file and line before a complaint, which it takes over. NULL stays NULL. */
char *text_file_blame(const struct text_file *file, char *complaint);

#endif
