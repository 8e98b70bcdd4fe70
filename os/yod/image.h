/* Lays a job out as the one block of bytes that os/include/job.h describes. */
#ifndef YOD_IMAGE_H
#define YOD_IMAGE_H

#include "os/include/job.h"
#include "os/yod/environment.h"
#include "os/yod/options.h"
#include "os/yod/program.h"

/* `nids` holds one node for each of nodes_needed(). The caller frees the image. */
struct job_image *image_build(const struct options *options, const struct program *program,
                              const struct environment *environment, const uint32_t *nids);

#endif
