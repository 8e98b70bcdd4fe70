/* What a job's image tells its ranks of one another. */
#include "tests/unit/unit.h"

#include <stdlib.h>

#include "os/yod/job.h"

#define MOST_NODES 400

static struct options options;
static struct job job;

/* Three to a node, on nids that count down from 1000. */
static const struct job_image *image_for(char *ranks)
{
    static uint32_t nids[MOST_NODES];
    static uint64_t memory_bytes[MOST_NODES];
    for (size_t node = 0; node < MOST_NODES; node++) {
        nids[node] = 1000 - node;
        memory_bytes[node] = 1024 * MIB;
    }
    char *words[] = {"-sz", ranks, "-VN3", "-setenv", "MPICH_RANK_REORDER_METHOD=1", "true", NULL};
    assert_null(options_parse(&options, words));
    job_gather(&job, &options);
    struct lease lease = {
        .counts = {nodes_needed(options.parts)}, .nids = nids, .memory_bytes = memory_bytes};
    assert_null(job_pack(&job, &lease));
    return job.images[0];
}

static const char *file_in(const struct job_image *image, const char *path)
{
    const struct job_file *file = job_at(image, image->files.offset);
    for (uint64_t left = image->files.count; strcmp(job_at(image, file->path), path) != 0; file++)
        assert_true(--left > 0);
    assert_int_equal(file->size, strlen(job_at(image, file->offset)) + 1);
    return job_at(image, file->offset);
}

static void assert_maps(const char *nids, const char *pids, size_t ranks, const char *last_nids)
{
    assert_true(starts_with(nids, "1000:1000:1000:999:"));
    assert_string_equal(nids + strlen(nids) - strlen(last_nids), last_nids);
    assert_true(starts_with(pids, "28674:28676:28678:28674:"));
    assert_int_equal(strlen(pids), ranks * strlen("28674:") - 1);
    job_free(&job);
}

TEST(the_maps_name_every_rank_in_order)
{
    image_for("1024");
    assert_maps(environment_get(job.environments, "PTL_NIDMAP"),
                environment_get(job.environments, "PTL_PIDMAP"), 1024, ":660:659");
}

TEST(a_large_jobs_maps_are_files)
{
    const struct job_image *image = image_for("1025");
    assert_maps(file_in(image, environment_get(job.environments, "PTL_NIDMAP")),
                file_in(image, environment_get(job.environments, "PTL_PIDMAP")), 1025,
                ":660:659:659");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_maps_name_every_rank_in_order),
        cmocka_unit_test(a_large_jobs_maps_are_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
