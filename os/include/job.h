/*
 * The job image: everything that a node needs to start its ranks, as one block of bytes. yod builds
 * one for each of a job's programs, and it reaches that program's nodes unchanged. Nothing else on
 * a node grows with the job. Offsets count from the start of the image.
 */
#ifndef OS_JOB_H
#define OS_JOB_H

#include <stdint.h>

#define JOB_MAGIC      0x32424f4a574e43ULL /* "CNWJOB2". It changes with the layout. */
#define JOB_FILE_ALIGN 4096
#define JOB_PMI_FD     3 /* each rank finds yod's PMI service open on this descriptor */

/* Where an array lies, aligned for its type. For strings, `count` of them back to back. */
struct job_array {
    uint64_t offset;
    uint64_t count;
};

/* A file that travels with the job: the program, its loader, a library, the loader's cache. */
struct job_file {
    uint64_t path;   /* a string: the absolute path, spelled as the loader will spell it */
    uint64_t offset; /* of the contents; aligned, and padded with zeros, to JOB_FILE_ALIGN */
    uint64_t size;
    int64_t modified;       /* seconds since 1970 */
    uint64_t device, inode; /* on the service node; 0 for a file that only the job has */
    uint32_t mode, links, uid, gid;
};

/* A node runs the ranks in `first_slot` to `first_slot + ranks - 1` of the image's rank list. */
struct job_node {
    uint32_t nid;
    uint32_t first_slot;
    uint32_t ranks;
};

#define JOB_ACCELERATED     0x1 /* the ranks' Portals is AP */
#define JOB_INPUT_ON_DEMAND 0x2 /* a node must not ask for input before a rank does */
#define JOB_SMALL_PAGES     0x4
#define JOB_CORE_FILES      0x8 /* a rank that a fault ends leaves core.RANK in the job's directory */
#define JOB_STATS           0x10 /* Linux counts only when asked, since that costs it time */

#define JOB_TMP_HOST UINT64_MAX /* all of /tmp is the service node's */

#define JOB_NOISE_SOURCES 2

/* Detours to inject on the cores of the ranks `first`, `first + step` and so on up to `last`. */
struct job_noise {
    uint64_t period_ns; /* 0 for none */
    uint64_t duration_ns;
    uint32_t first, last, step;
    uint32_t is_aligned; /* else each rank has a phase of its own, drawn from the seed */
};

#define JOB_KEY_BYTES   64
#define JOB_VALUE_BYTES 1024

/* What the ranks had put with PMI at their last barrier, or as much of it as fits. */
struct job_keys {
    uint32_t count;
    uint32_t pairs[]; /* in order: where, from here, a key lies with its value after it */
};

struct job_image {
    uint64_t magic;
    uint64_t size; /* of the whole image, a multiple of JOB_FILE_ALIGN */
    uint32_t flags;
    uint32_t uid, gid, umask;
    uint64_t stack_bytes;
    uint64_t heap_bytes;    /* 0 for all that is left */
    uint64_t tmp_bytes;     /* of each node's /tmp: 0 for the usual share, or JOB_TMP_HOST */
    uint64_t pool_bytes;    /* on CNW, of the memory that a node's ranks share */
    uint64_t program_bytes; /* the address space that the program and its libraries take */
    uint64_t seed;          /* of the ranks' random bytes */
    uint64_t directory;     /* a string: the working directory */
    uint32_t terminals;     /* bit n is set if yod's descriptor n, of 0 to 2, is a terminal */
    uint32_t depth;         /* cores for each rank */
    uint64_t job_nodes;     /* those of the job's other programs too */
    struct job_noise noise[JOB_NOISE_SOURCES];
    struct job_array arguments;   /* strings */
    struct job_array environment; /* strings; the node adds PMI_RANK and PTL_MY_RID */
    struct job_array files;       /* struct job_file; the first is the program, by its real path */
    struct job_array nodes;       /* struct job_node, in the order of the fan-out tree */
    struct job_array ranks;       /* uint32_t */
    struct job_array keys;        /* bytes of room for a struct job_keys, which starts empty */
};

static inline const void *job_at(const struct job_image *job, uint64_t offset)
{
    return (const char *)job + offset;
}

/* A node's ranks take its highest cores, in order, `depth` each. */
static inline uint32_t job_first_core(const struct job_image *job, const struct job_node *node,
                                      uint32_t cores, uint32_t place)
{
    return cores - (node->ranks - place) * job->depth;
}

#endif
