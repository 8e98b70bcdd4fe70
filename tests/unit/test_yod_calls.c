/* yod's I/O operations, on files in a temporary folder. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <fcntl.h>
#include <ftw.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "os/yod/call.h"
#include "os/yod/tmp_names.h"
#include "os/yod/trace.h"
#include "tests/unit/small_job.h"

#define HEADER_BYTES offsetof(struct io_request, payload)
#define FOLDER       IO_STREAMS /* the first handle that each rank opens */

/* `bytes` is a string literal, and travels with its NUL. */
#define ASK(rank, operation, handle, bytes, ...)                                                   \
    ask(rank, (struct io_request){operation, handle, {__VA_ARGS__}, bytes},                        \
        HEADER_BYTES + sizeof(bytes))

static sem_t disk;
static char *folder;
static struct streams streams;
static struct handles handles[2];
static struct waits waits = {.deadline = NEVER};
static struct workers *workers;
static struct call call;

/* Stands in for the C library's, as a disk that answers only when it is let. */
int fsync(int fd)
{
    sem_wait(&disk);
    return fcntl(fd, F_GETFD) < 0 ? -1 : 0;
}

static struct call call_of(uint32_t rank, struct io_request request, size_t request_bytes)
{
    return (struct call){
        &streams, &handles[rank], rank, request, request_bytes, .waits = &waits, .workers = workers,
    };
}

/* Sees a call back from its worker. It may still have to wait for something else. */
static int64_t await(struct call *awaited)
{
    int64_t result;
    while ((result = call_perform(awaited)) == CALL_WAITS && awaited->is_away) {
        waits_sleep(&waits);
        workers_hush(workers);
    }
    return result;
}

static int64_t ask(uint32_t rank, struct io_request request, size_t request_bytes)
{
    call_finish(&call);
    call = call_of(rank, request, request_bytes);
    return await(&call);
}

static int set_up(void **state __attribute__((unused)))
{
    folder = mkdtemp(text_of("%s/yod test XXXXXX", P_tmpdir));
    workers = workers_open();
    streams_open(&streams, 1, small_job(2, 1), false);
    for (size_t rank = 0; rank < COUNT_OF(handles); rank++) {
        handles_open(&handles[rank]);
        handles_add(&handles[rank], (struct handle){HANDLE_FILE, .fd = open(folder, O_PATH)});
    }
    return 0;
}

static int remove_entry(const char *path, const struct stat *status __attribute__((unused)),
                        int kind __attribute__((unused)), struct FTW *walk __attribute__((unused)))
{
    return remove(path);
}

static int tear_down(void **state __attribute__((unused)))
{
    for (size_t rank = 0; rank < COUNT_OF(handles); rank++)
        handles_close(&handles[rank]);
    workers_close(workers);
    streams_close(&streams);
    int result = nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    free(folder);
    return result;
}

static int32_t create(uint32_t rank)
{
    int64_t handle = ASK(rank, IO_OPEN, FOLDER, "file", O_RDWR | O_CREAT, 0600);
    assert_true(handle > FOLDER);
    return (int32_t)handle;
}

static void a_file_is_written_and_read(void **state __attribute__((unused)))
{
    int32_t file = create(0);
    assert_int_equal(ASK(0, IO_WRITE, file, "hello", 5, IO_STREAM), 5);
    assert_int_equal(ASK(0, IO_WRITE, file, "j", 1, 0), 1);
    assert_int_equal(ASK(0, IO_SEEK, file, "", 0, SEEK_CUR), 5);
    assert_int_equal(ASK(0, IO_READ, file, "", 99, 0), 5);
    assert_int_equal(call.output_bytes, 5);
    assert_memory_equal(call.output, "jello", 5);
    assert_int_equal(ASK(1, IO_READ, file, "", 99, 0), -EBADF);
    assert_int_equal(ASK(0, IO_CLOSE, file, "", 0), 0);
    assert_int_equal(ASK(0, IO_CLOSE, file, "", 0), -EBADF);
}

static void malformed_requests_are_refused(void **state __attribute__((unused)))
{
    int32_t file = create(0);
    struct io_request renaming = {IO_RENAME, FOLDER, {FOLDER}, "file\0other"};
    for (size_t bytes = 0; bytes < HEADER_BYTES + sizeof "file\0other"; bytes++)
        assert_int_equal(ask(0, renaming, bytes), -EINVAL);
    assert_int_equal(ASK(0, 0, file, "", 0), -ENOSYS);
    assert_int_equal(ASK(0, UINT32_MAX, file, "", 0), -ENOSYS);
    assert_int_equal(ASK(0, IO_SYNC, INT32_MIN, "", 0), -EBADF);
    assert_int_equal(ASK(0, IO_STAT, INT32_MAX, "file", 0), -EBADF);
    assert_int_equal(ASK(0, IO_STAT, IO_STDOUT, "file", 0), -ENOTDIR);
    assert_int_equal(ASK(0, IO_MKDIR, FOLDER, "", 0700), -ENOENT);
    assert_int_equal(ASK(0, IO_OPEN, IO_NO_HANDLE, "", O_RDONLY), -EBADF);
    assert_int_equal(ASK(0, IO_OPEN, IO_STDOUT, "", O_WRONLY), -ENXIO);
    assert_int_equal(ASK(0, IO_WRITE, file, "short", 99, IO_STREAM), -EINVAL);
    assert_int_equal(ASK(0, IO_READ, file, "", -1, IO_STREAM), -EINVAL);
    assert_int_equal(ASK(0, IO_READ, file, "", IO_TRANSFER_MAX + 1, IO_STREAM), -EINVAL);
}

static void locks_hold_between_ranks(void **state __attribute__((unused)))
{
    int32_t mine = create(0);
    int32_t yours = create(1);
    assert_int_equal(ASK(0, IO_LOCK, mine, "", F_SETLK, F_WRLCK, SEEK_SET, 0, 10), 0);
    assert_int_equal(ASK(1, IO_LOCK, yours, "", F_SETLK, F_WRLCK, SEEK_SET, 10, 10), 0);
    assert_int_equal(ASK(1, IO_LOCK, yours, "", F_SETLK, F_RDLCK, SEEK_SET, 9, 1), -EAGAIN);
    assert_int_equal(ASK(1, IO_LOCK, yours, "", F_GETLK, F_RDLCK, SEEK_SET, 9, 1), 0);
    assert_int_equal(((struct flock *)call.output)->l_len, 10);
    handles_close(&handles[0]);
    assert_int_equal(ASK(1, IO_LOCK, yours, "", F_SETLK, F_RDLCK, SEEK_SET, 9, 1), 0);
}

static void a_fifo_never_blocks(void **state __attribute__((unused)))
{
    assert_int_equal(mkfifoat(handles[0].table[FOLDER].fd, "fifo", 0600), 0);
    assert_int_equal(ASK(0, IO_OPEN, FOLDER, "fifo", O_WRONLY), CALL_WAITS);
    int32_t reader = (int32_t)ASK(1, IO_OPEN, FOLDER, "fifo", O_RDONLY);
    assert_int_equal(ASK(1, IO_READ, reader, "", 9, IO_STREAM), CALL_WAITS);
    int32_t writer = (int32_t)ASK(0, IO_OPEN, FOLDER, "fifo", O_WRONLY);
    assert_int_equal(ASK(0, IO_WRITE, writer, "hi", 2, IO_STREAM), 2);
    assert_int_equal(ASK(1, IO_READ, reader, "", 9, IO_STREAM), 2);
    assert_int_equal(ASK(1, IO_SET_FLAGS, reader, "", O_NONBLOCK), 0);
    assert_int_equal(ASK(1, IO_READ, reader, "", 9, IO_STREAM), -EAGAIN);
    assert_int_equal(ASK(0, IO_CLOSE, writer, "", 0), 0);
    assert_int_equal(ASK(1, IO_READ, reader, "", 9, IO_STREAM), 0);
}

static void streams_are_like_pipes(void **state __attribute__((unused)))
{
    assert_int_equal(ASK(1, IO_READ, IO_STDIN, "", 9, IO_STREAM), 0);
    assert_int_equal(ASK(1, IO_READ, IO_PMI, "", 9, IO_STREAM), CALL_WAITS);
    assert_int_equal(ASK(1, IO_READ, IO_STDOUT, "", 9, IO_STREAM), -EBADF);
    assert_int_equal(ASK(1, IO_SEEK, IO_STDOUT, "", 0, SEEK_SET), -ESPIPE);
    assert_int_equal(ASK(1, IO_STAT, IO_PMI, "", 0), 0);
    assert_true(S_ISFIFO(((struct stat *)call.output)->st_mode));
    int64_t named = ASK(1, IO_OPEN, IO_NO_HANDLE, "/dev/stderr", O_WRONLY | O_TRUNC);
    assert_int_equal(handles_find(&handles[1], named)->stream, IO_STDERR);
}

static void only_a_directory_has_a_real_path(void **state __attribute__((unused)))
{
    assert_int_equal(ASK(0, IO_MKDIR, FOLDER, "inner", 0700), 0);
    assert_int_equal(ASK(0, IO_SYMLINK, FOLDER, "link\0inner", 0), 0);
    int64_t length = ASK(0, IO_REALPATH, FOLDER, "link", 0);
    assert_int_equal(length, strlen(call.output) + 1);
    assert_string_equal(strrchr(call.output, '/'), "/inner");
    assert_int_equal(ASK(0, IO_REALPATH, create(0), "", 0), -ENOTDIR);
}

static void flock_holds_between_ranks(void **state __attribute__((unused)))
{
    int32_t mine = create(0);
    int32_t yours = create(1);
    assert_int_equal(ASK(0, IO_FLOCK, mine, "", LOCK_SH), 0);
    assert_int_equal(ASK(1, IO_FLOCK, yours, "", LOCK_EX), -EAGAIN);
    assert_int_equal(ASK(0, IO_FLOCK, mine, "", LOCK_UN), 0);
    assert_int_equal(ASK(1, IO_FLOCK, yours, "", LOCK_EX), 0);
}

static void a_name_in_tmp_is_claimed_only_if_it_never_was(void **state __attribute__((unused)))
{
    struct io_request claim = {IO_TMP_NAME, IO_NO_HANDLE, {IO_TMP_CLAIM}, ""};
    snprintf(claim.payload, sizeof claim.payload, "%s", folder);
    assert_int_equal(ask(0, claim, sizeof claim), -EEXIST);
    assert_int_equal(rmdir(folder), 0);
    assert_int_equal(ask(0, claim, sizeof claim), 0);
    assert_int_equal(mkdir(folder, 0700), 0);
    tmp_names_start();
    assert_int_equal(rmdir(folder), 0);
    assert_int_equal(ask(0, claim, sizeof claim), -EEXIST);
    assert_int_equal(mkdir(folder, 0700), 0);
}

static void a_slow_call_holds_up_only_its_handle(void **state __attribute__((unused)))
{
    int32_t file = create(0);
    struct call slow = call_of(0, (struct io_request){IO_SYNC, file, {0}, ""}, HEADER_BYTES);
    struct call closing = call_of(0, (struct io_request){IO_CLOSE, file, {0}, ""}, HEADER_BYTES);
    sem_init(&disk, 0, 0);
    assert_int_equal(call_perform(&slow), CALL_WAITS);
    assert_int_equal(await(&closing), CALL_WAITS);
    for (uint32_t i = 0; i < 100; i++) /* the table of handles moves as it grows */
        assert_int_equal(ASK(i % 2, IO_WRITE, create(i % 2), "x", 1, 0), 1);
    assert_int_equal(await(&closing), CALL_WAITS);
    sem_post(&disk);
    assert_int_equal(await(&slow), 0);
    assert_int_equal(await(&closing), 0);
    call_finish(&closing);
    assert_int_equal(create(0), file);
}

static void an_open_waits_for_a_lease_to_end(void **state __attribute__((unused)))
{
    signal(SIGIO, SIG_IGN);
    int holder = openat(handles[0].table[FOLDER].fd, "file", O_RDWR | O_CREAT, 0600);
    assert_int_equal(fcntl(holder, F_SETLEASE, F_WRLCK), 0);
    assert_int_equal(ASK(0, IO_OPEN, FOLDER, "file", O_RDONLY | O_NONBLOCK), -EAGAIN);
    assert_int_equal(ASK(0, IO_OPEN, FOLDER, "file", O_RDONLY), CALL_WAITS);
    close(holder);
    int64_t result;
    while ((result = await(&call)) == CALL_WAITS)
        waits_sleep(&waits);
    assert_true(result > FOLDER);
}

static void assert_described(struct io_request request, size_t request_bytes, const char *expected)
{
    struct buffer text = {0};
    struct call described = call_of(0, request, request_bytes);
    trace_describe(&text, &described);
    assert_string_equal(text.bytes, expected);
    buffer_free(&text);
}

static void any_request_can_be_described(void **state __attribute__((unused)))
{
    assert_described((struct io_request){IO_OPEN, 4, {O_RDWR | O_SYNC, 0640}, "\"\n\33\377"},
                     HEADER_BYTES + 5, "open(4, \"\\\"\\n\\033\\377\", O_RDWR|O_SYNC, 0640)");
    assert_described((struct io_request){IO_RENAME, -1, {0}, "/cut short"}, HEADER_BYTES + 4,
                     "rename(\"/cut\", \"\", 0)");
    assert_described((struct io_request){IO_WRITE, IO_STDOUT, {99, 7}, "ab"}, HEADER_BYTES + 2,
                     "write(stdout, \"ab\", 99, at 7)");
    assert_described((struct io_request){999, 5, {1}, ""}, HEADER_BYTES,
                     "operation_999(5, 0x1, 0, 0, 0, 0)");
    assert_described((struct io_request){0}, 3, "a request of 3 bytes");
}

static void every_operation_has_a_name(void **state __attribute__((unused)))
{
    for (uint32_t number = IO_OPEN; ASK(0, number, IO_NO_HANDLE, "", 0) != -ENOSYS; number++) {
        struct buffer text = {0};
        trace_describe(&text, &call);
        assert_false(starts_with(text.bytes, "operation_"));
        buffer_free(&text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_file_is_written_and_read, set_up, tear_down),
        cmocka_unit_test_setup_teardown(malformed_requests_are_refused, set_up, tear_down),
        cmocka_unit_test_setup_teardown(locks_hold_between_ranks, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_fifo_never_blocks, set_up, tear_down),
        cmocka_unit_test_setup_teardown(streams_are_like_pipes, set_up, tear_down),
        cmocka_unit_test_setup_teardown(only_a_directory_has_a_real_path, set_up, tear_down),
        cmocka_unit_test_setup_teardown(flock_holds_between_ranks, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_name_in_tmp_is_claimed_only_if_it_never_was, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_slow_call_holds_up_only_its_handle, set_up, tear_down),
        cmocka_unit_test_setup_teardown(an_open_waits_for_a_lease_to_end, set_up, tear_down),
        cmocka_unit_test_setup_teardown(any_request_can_be_described, set_up, tear_down),
        cmocka_unit_test_setup_teardown(every_operation_has_a_name, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
