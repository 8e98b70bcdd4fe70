/* The node's /tmp under requests that no rank should make, and with little memory. */
#include "tests/unit/unit.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "os/scratch/server.h"

#define ANY_OF(choices)  ((choices)[random() % (COUNT_OF(choices))])
#define ASK(client, ...) scratch_perform(client, 0, &(struct shipment){.operation = __VA_ARGS__})

#define USER     1000
#define CLIENTS  2
#define SEEDS    24
#define REQUESTS 5000

static char *memory;

static void start(size_t bytes, uid_t user)
{
    free(memory);
    memory = memset(malloc(bytes), 0xa5, bytes);
    scratch_start(memory, bytes, user, user);
}

static int64_t random_number(void)
{
    static const int64_t numbers[] = {O_RDWR | O_CREAT,
                                      O_RDWR | O_CREAT,
                                      O_RDWR | O_TMPFILE,
                                      O_PATH | O_NOFOLLOW,
                                      0700,
                                      AT_REMOVEDIR,
                                      AT_SYMLINK_FOLLOW,
                                      5000,
                                      3 << 20,
                                      MAX_FILE_BYTES - 1,
                                      -1,
                                      INT64_MAX,
                                      INT64_MIN,
                                      SCRATCH_FIRST_HANDLE};

    return random() % 2 ? random() % 9 : ANY_OF(numbers);
}

/* Buffers are just as long as the request says, so that the sanitizer sees any overrun. */
static int64_t ask_at_random(void)
{
    static char long_path[PATH_MAX];
    static const char *const paths[] = {
        "/tmp", "/tmp/a", "/tmp/b", "/tmp/a/", "/tmp/a/b", "/tmp/b/a/..", "/tmp/../tmp/c", "/etc",
        "a",    "a/b/c",  "..",     ".",       "",         long_path};
    struct shipment request = {.operation = random() % (IO_LOCATE + 2),
                               .handle = SCRATCH_FIRST_HANDLE + random() % 8 - 1,
                               .paths = {ANY_OF(paths), ANY_OF(paths)}};

    for (size_t i = 0; i < sizeof long_path - 2 && !long_path[i]; i++)
        long_path[i] = i % 2 ? '/' : '.';
    for (int i = 0; i < 5; i++)
        request.argument[i] = random_number();
    size_t room = random() % 2 ? random() % 64 : 5000;

    if (request.operation == IO_WRITE)
        request.argument[0] = (int64_t)room;
    request.input = request.output = calloc(room + !room, 1);
    request.output_bytes = room;
    int64_t result = scratch_perform(random() % CLIENTS, 0, &request);

    assert_true(request.output_bytes <= room);
    assert_true(request.operation != IO_READ || !memchr(request.output, 0xa5, room));
    free(request.output);
    return result;
}

static void remove_all(void)
{
    for (struct node *at = &scratch_root; at != &scratch_root || at->entries;) {
        struct node *parent = parent_of(at);
        struct entry *entry = at->entries;

        if (!entry) {
            at = parent;
        } else if (entry->node->entries) {
            at = entry->node;
        } else {
            struct node *node = entry->node;

            name_remove(entry);
            node_free_if_unused(node);
        }
    }
}

/* The smaller sizes run out at every place that takes memory. */
TEST(random_requests_lose_no_memory)
{
    int succeeded = 0;

    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        struct statfs status;

        start(seed * 3 * BLOCK_BYTES, seed % 2 ? USER : 0);
        srandom(seed);
        for (int i = 0; i < REQUESTS; i++)
            succeeded += ask_at_random() >= 0;
        for (uint32_t client = 0; client < CLIENTS; client++)
            scratch_close_all(client);
        remove_all();
        store_describe(&status);
        assert_int_equal(status.f_bfree, status.f_blocks);
        assert_int_equal(scratch_root.status.st_nlink, 2);
        size_t cells = 0;

        while (take_cell())
            cells++;
        assert_int_equal(cells, seed * 3 * BLOCK_BYTES / 8 / sizeof(struct entry));
    }
    assert_true(succeeded > SEEDS * REQUESTS / 50);
}

TEST(handles_and_locks_are_their_clients)
{
    start(1 << 20, USER);
    int mine = (int)ASK(0, IO_OPEN, .paths = {"/tmp/a"}, .argument = {O_RDWR | O_CREAT, 0600});
    int yours = (int)ASK(1, IO_OPEN, .paths = {"/tmp/a"}, .argument = {O_RDWR});

    assert_int_equal(ASK(1, IO_CLOSE, mine), -EBADF);
    assert_int_equal(ASK(0, IO_FLOCK, mine, .argument = {LOCK_EX}), 0);
    assert_int_equal(ASK(1, IO_FLOCK, yours, .argument = {LOCK_SH}), -EAGAIN);
    scratch_close_all(0);
    assert_int_equal(ASK(1, IO_FLOCK, yours, .argument = {LOCK_SH}), 0);
}

TEST(a_user_is_held_to_a_files_mode)
{
    start(1 << 20, USER);
    assert_true(ASK(0, IO_OPEN, .paths = {"/tmp/a"}, .argument = {O_RDWR | O_CREAT, 0400}) > 0);
    assert_int_equal(ASK(0, IO_OPEN, .paths = {"/tmp/a"}, .argument = {O_RDWR}), -EACCES);
    assert_int_equal(ASK(0, IO_CHOWN, .paths = {"/tmp/a"}, .argument = {0, 0, -1}), -EPERM);
    assert_int_equal(ASK(0, IO_MKDIR, .paths = {"/tmp/b"}, .argument = {0500}), 0);
    assert_int_equal(ASK(0, IO_MKDIR, .paths = {"/tmp/b/c"}, .argument = {0700}), -EACCES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_requests_lose_no_memory),
        cmocka_unit_test(handles_and_locks_are_their_clients),
        cmocka_unit_test(a_user_is_held_to_a_files_mode),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
