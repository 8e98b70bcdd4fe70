#include "os/yod/image.h"

#include <argz.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/yod/support.h"

#define KEY_BYTES_A_RANK 128 /* MPICH's address takes about half of that */
#define MOST_KEY_BYTES   (1024 * MIB)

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

static struct job_array put_nodes(struct buffer *image, const struct placement *placement,
                                  const struct share *share)
{
    struct job_array array = {align(image, _Alignof(struct job_node)), share->nodes};
    for (uint32_t i = 0; i < share->nodes; i++) {
        struct job_node node = placement->nodes[share->first_node + i];
        node.first_slot -= share->first_rank;
        buffer_append(image, &node, sizeof node);
    }
    return array;
}

static struct job_array put_ranks(struct buffer *image, const struct placement *placement,
                                  const struct share *share)
{
    struct job_array array = {align(image, _Alignof(uint32_t)), share->ranks};
    buffer_append(image, placement->slots + share->first_rank, share->ranks * sizeof(uint32_t));
    return array;
}

static struct job_array put_room_for_keys(struct buffer *image, uint32_t ranks)
{
    uint64_t bytes = MIN(JOB_FILE_ALIGN + (uint64_t)ranks * KEY_BYTES_A_RANK, MOST_KEY_BYTES);
    struct job_array array = {align(image, _Alignof(struct job_keys)), bytes};
    void *zeros = allocate(bytes, 1);
    buffer_append(image, zeros, bytes);
    free(zeros);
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
        table[i].modified = file->status.st_mtime;
        table[i].device = file->status.st_dev;
        table[i].inode = file->status.st_ino;
        table[i].mode = file->status.st_mode;
        table[i].links = (uint32_t)file->status.st_nlink;
        table[i].uid = file->status.st_uid;
        table[i].gid = file->status.st_gid;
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

struct job_image *image_build(const struct options *options, const struct placement *placement,
                              uint32_t part, const struct program *program,
                              const struct environment *environment)
{
    const struct part *asked = &options->parts[part];
    struct job_image header = {
        .magic = JOB_MAGIC,
        .flags = (options->accelerated ? JOB_ACCELERATED : 0) |
                 (options->exact_clock ? JOB_INPUT_ON_DEMAND : 0) |
                 (asked->small_pages ? JOB_SMALL_PAGES : 0) |
                 (options->core_files ? JOB_CORE_FILES : 0) | (options->stats ? JOB_STATS : 0),
        .stack_bytes = asked->stack_bytes,
        .heap_bytes = asked->heap_bytes,
        .tmp_bytes = options->tmp_bytes,
        .pool_bytes = options->pool_bytes,
        .depth = asked->depth,
        .job_nodes = placement->node_count,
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
    header.arguments = put_arguments(&image, asked->command);
    header.environment = put_environment(&image, environment);
    header.nodes = put_nodes(&image, placement, &placement->shares[part]);
    header.ranks = put_ranks(&image, placement, &placement->shares[part]);
    header.keys = put_room_for_keys(&image, placement->ranks);
    header.files = put_files(&image, program);
    header.size = align(&image, JOB_FILE_ALIGN);
    return memcpy(image.bytes, &header, sizeof header);
}
