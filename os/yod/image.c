#include "os/yod/image.h"

#include <argz.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/yod/support.h"

/* Pads the image with zeros to a multiple of `alignment`, and returns its size. */
static uint64_t align(struct buffer *image, size_t alignment)
{
    static const char zeros[JOB_FILE_ALIGN];
    buffer_append(image, zeros, roundup(image->length, alignment) - image->length);
    return image->length;
}

static uint64_t put_string(struct buffer *image, const char *string)
{
    uint64_t offset = image->length;
    buffer_append(image, string, strlen(string) + 1);
    return offset;
}

static struct job_array put_arguments(struct buffer *image, char *const *words)
{
    struct job_array array = {.offset = image->length};
    for (; words[array.count]; array.count++)
        put_string(image, words[array.count]);
    return array;
}

static struct job_array put_environment(struct buffer *image, const struct environment *environment)
{
    struct job_array array = {image->length, argz_count(environment->strings, environment->length)};
    buffer_append(image, environment->strings, environment->length);
    return array;
}

static struct job_array put_nodes(struct buffer *image, const struct options *options,
                                  const uint32_t *nids)
{
    struct job_array array = {align(image, _Alignof(struct job_node)), nodes_needed(options)};
    for (uint32_t i = 0; i < array.count; i++) {
        struct job_node node = {.nid = nids[i], .first_slot = i * options->ranks_per_node};
        node.ranks = MIN(options->ranks_per_node, options->ranks - node.first_slot);
        buffer_append(image, &node, sizeof node);
    }
    return array;
}

static struct job_array put_ranks(struct buffer *image, const struct options *options)
{
    struct job_array array = {align(image, _Alignof(uint32_t)), options->ranks};
    for (uint32_t rank = 0; rank < options->ranks; rank++)
        buffer_append(image, &rank, sizeof rank);
    return array;
}

/* The paths come first and the contents last, with the table between them. */
static struct job_array put_files(struct buffer *image, const struct program *program)
{
    struct job_file *table = allocate(program->file_count, sizeof *table);
    size_t table_bytes = program->file_count * sizeof *table;
    for (size_t i = 0; i < program->file_count; i++)
        table[i].path = put_string(image, program->files[i].path);
    struct job_array array = {align(image, _Alignof(struct job_file)), program->file_count};
    buffer_append(image, table, table_bytes);
    for (size_t i = 0; i < program->file_count; i++) {
        const struct program_file *file = &program->files[i];
        table[i].offset = align(image, JOB_FILE_ALIGN);
        table[i].size = file->size;
        table[i].modified = file->modified;
        buffer_append(image, file->bytes, file->size);
    }
    memcpy(image->bytes + array.offset, table, table_bytes);
    free(table);
    return array;
}

/* What the ranks inherit from yod's process. */
static void describe_user(struct job_image *header)
{
    header->uid = geteuid();
    header->gid = getegid();
    header->umask = umask(0);
    umask(header->umask);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (isatty(fd))
            header->terminals |= 1U << fd;
}

struct job_image *image_build(const struct options *options, const struct program *program,
                              const struct environment *environment, const uint32_t *nids)
{
    struct job_image header = {
        .magic = JOB_MAGIC,
        .flags = (options->accelerated ? JOB_ACCELERATED : 0) |
                 (options->exact_clock ? JOB_INPUT_ON_DEMAND : 0) |
                 (options->small_pages ? JOB_SMALL_PAGES : 0) |
                 (options->core_files ? JOB_CORE_FILES : 0) | (options->stats ? JOB_STATS : 0),
        .stack_bytes = options->stack_bytes,
        .heap_bytes = options->heap_bytes,
        .depth = options->depth,
        .program_bytes = program->span_bytes,
        .seed = options->seed,
    };
    describe_user(&header);
    memcpy(header.noise, options->noise, sizeof header.noise);
    if (!options->seeded)
        arc4random_buf(&header.seed, sizeof header.seed);

    struct buffer image = {0};
    buffer_append(&image, &header, sizeof header);
    header.directory = put_string(&image, program->directory);
    header.arguments = put_arguments(&image, options->command);
    header.environment = put_environment(&image, environment);
    header.nodes = put_nodes(&image, options, nids);
    header.ranks = put_ranks(&image, options);
    header.files = put_files(&image, program);
    header.size = align(&image, JOB_FILE_ALIGN);
    return memcpy(image.bytes, &header, sizeof header);
}
