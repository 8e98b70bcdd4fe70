/*
 * The frame of every benchmark: start, memory, verdict and the lines that open and close its
 * output. Output is one record a line, "kind key=value ...", and only rank 0 prints.
 */
#ifndef BENCHMARKS_BENCHMARK_H
#define BENCHMARKS_BENCHMARK_H

#include <stdbool.h>
#include <stddef.h>

#include "options.h"

#define EXIT_USAGE 2

struct benchmark {
    const char *name;
    int format; /* the version of its output */
    const char *summary;
    const char *operands; /* for the usage line; NULL if it takes none */
    const struct setting *settings;
    const struct selection *selections;
};

/* This process's place in MPI_COMM_WORLD. */
extern int world_rank, world_size;

/*
 * Starts MPI and reads the options into their settings. Returns the operands, ended by NULL.
 * After --help or a bad option it ends the program.
 */
char **benchmark_start(const struct benchmark *benchmark, int argc, char **argv);

/* Ends the program with one line from rank 0. Every rank must call it. */
_Noreturn void benchmark_refuse(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Prints the format, the settings, and each rank's node and core. Collective. */
void benchmark_print_header(void);

/* Whether two ranks share a node. Valid on rank 0, after the header. */
bool benchmark_same_node(int first, int second);

/* Collective. */
bool benchmark_on_any_rank(bool condition);

/* Returns zeroed memory whose every page has been touched, or ends the program. Collective. */
void *benchmark_allocate(size_t bytes);

/* Notes that this rank found wrong data. The first such note goes to standard error. */
void benchmark_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Prints the verdict of all ranks, stops MPI and returns the exit status. Collective. */
int benchmark_finish(void);

#endif
