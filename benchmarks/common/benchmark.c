#include "benchmark.h"

#include <mpi.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cores.h"

#define PAGE_BYTES    4096
#define MESSAGE_BYTES 256

struct place {
    char node[MPI_MAX_PROCESSOR_NAME];
    int core;
};

int world_rank, world_size;

static const struct benchmark *running;
static struct place *places;
static bool failed;

static _Noreturn void leave(int status)
{
    MPI_Finalize();
    exit(status);
}

bool benchmark_on_any_rank(bool condition)
{
    int here = condition;
    int anywhere = 0;
    MPI_Allreduce(&here, &anywhere, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
    return anywhere;
}

static void print_help(void)
{
    printf("usage: %s [options] %s\n\n%s\n\n", running->name,
           running->operands ? running->operands : "", running->summary);
    options_print_help(running->settings, running->selections);
}

char **benchmark_start(const struct benchmark *benchmark, int argc, char **argv)
{
    running = benchmark;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world_size);

    struct parsed_options parsed =
        options_parse(benchmark->settings, benchmark->selections, argv + 1);
    if (parsed.help) {
        if (world_rank == 0)
            print_help();
        leave(EXIT_SUCCESS);
    }
    if (parsed.error[0])
        benchmark_refuse("%s", parsed.error);
    if (parsed.operands[0] && !benchmark->operands)
        benchmark_refuse("unexpected argument '%s'", parsed.operands[0]);
    return parsed.operands;
}

void benchmark_refuse(const char *format, ...)
{
    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (world_rank == 0)
        fprintf(stderr, "%s: %s\n", running->name, message);
    leave(EXIT_USAGE);
}

void benchmark_print_header(void)
{
    struct place here = {.core = current_core()};
    int length = 0;
    MPI_Get_processor_name(here.node, &length);
    places = benchmark_allocate(world_rank == 0 ? world_size * sizeof here : 0);
    MPI_Gather(&here, sizeof here, MPI_BYTE, places, sizeof here, MPI_BYTE, 0, MPI_COMM_WORLD);
    if (world_rank != 0)
        return;

    printf("benchmark name=%s format=%d ranks=%d", running->name, running->format, world_size);
    options_print_values(running->settings, running->selections);
    printf("\n");
    for (int rank = 0; rank < world_size; rank++)
        printf("place rank=%d node=%s core=%d\n", rank, places[rank].node, places[rank].core);
    fflush(stdout);
}

bool benchmark_same_node(int first, int second)
{
    return strcmp(places[first].node, places[second].node) == 0;
}

void *benchmark_allocate(size_t bytes)
{
    size_t whole_pages = (bytes / PAGE_BYTES + 1) * PAGE_BYTES;
    void *memory = aligned_alloc(PAGE_BYTES, whole_pages);
    if (benchmark_on_any_rank(!memory) || !memory)
        benchmark_refuse("not enough memory for a buffer of %zu bytes", bytes);
    return memset(memory, 0, whole_pages);
}

void benchmark_fail(const char *format, ...)
{
    if (failed)
        return;
    failed = true;

    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s: rank %d: %s\n", running->name, world_rank, message);
}

int benchmark_finish(void)
{
    bool wrong = benchmark_on_any_rank(failed);
    if (world_rank == 0)
        printf("end check=%s\n", wrong ? "failed" : "passed");
    bool unwritten = fflush(stdout) != 0 || ferror(stdout);
    if (unwritten)
        fprintf(stderr, "%s: cannot write the results\n", running->name);
    free(places);
    MPI_Finalize();
    return wrong || unwritten ? EXIT_FAILURE : EXIT_SUCCESS;
}
