/* IOBUF_PARAMS: entries parted by commas, each a pattern and then options after colons. */
#ifndef IOBUF_PARAMS_H
#define IOBUF_PARAMS_H

#include <stdbool.h>
#include <stddef.h>

#define PARAMS_VARIABLE "IOBUF_PARAMS"

struct settings {
    size_t size;     /* of a buffer */
    size_t count;    /* of buffers */
    size_t prefetch; /* buffers that a sequential read fills beyond its own; less than `count` */
    bool ignore, verbose, shared, noflush, eagerflush;
};

struct params {
    char *text; /* cut up into the patterns */
    size_t count;
    struct entry {
        const char *pattern;
        struct settings settings;
    } *entries;
    char complaint[256];
};

/* False if the text is bad, with a complaint. Either way, params_free follows. */
bool params_parse(struct params *params, const char *text);
void params_free(struct params *params);

/* The first entry that matches a file's name, or its last part, decides. NULL: do not buffer it. */
const struct settings *params_for_file(const struct params *params, const char *path);

/* The same for a standard stream, which only its own name matches. */
const struct settings *params_for_stream(const struct params *params, int fd);

const char *stream_name(int fd);

#endif
