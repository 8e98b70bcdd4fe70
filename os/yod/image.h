/* Packs one program of a job, as os/include/job.h lays it out. */
#ifndef YOD_IMAGE_H
#define YOD_IMAGE_H

#include "os/yod/placement.h"
#include "os/yod/program.h"

/* The caller frees it. */
struct job_image *image_build(const struct options *options, const struct placement *placement,
                              uint32_t part, const struct program *program,
                              const struct environment *environment);

#endif
