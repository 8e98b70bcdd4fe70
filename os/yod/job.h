/* A job on its way from the user's words to the images that its nodes load. */
#ifndef YOD_JOB_H
#define YOD_JOB_H

#include "os/yod/lease.h"
#include "os/yod/placement.h"
#include "os/yod/program.h"

struct job {
    struct options *options;
    struct rank_order order;
    struct environment environments[MOST_PARTS];
    struct program programs[MOST_PARTS];
    struct placement placement;
    struct job_image *images[MOST_PARTS];
};

/* Does all that needs no nodes, or gives up. */
void job_gather(struct job *job, struct options *options);

/* Places the ranks and builds the images. Returns NULL, or a complaint that the caller frees. */
char *job_pack(struct job *job, const struct lease *lease);

void job_free(struct job *job);

#endif
