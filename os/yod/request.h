/*
 * The whole of what a user asks for: the command line, in yod's spelling or mpiexec's; a load file;
 * and the defaults from xt.conf and YOD_TIME_LIMIT.
 */
#ifndef YOD_REQUEST_H
#define YOD_REQUEST_H

#include "os/yod/options.h"
#include "os/yod/text_file.h"

struct request {
    struct options options;
    /* What their strings lie in. */
    struct text_file load_file;
    void **blocks;
    size_t block_count;
};

/*
 * `words` begins with the name that yod was run by. Returns NULL, or a complaint that the caller
 * frees. Afterwards every part has its `ranks_per_node`, and its `ranks` unless it takes all.
 */
char *request_read(struct request *request, char *const *words);
void request_free(struct request *request);

#endif
