/* yod's I/O operations, on files in a temporary folder. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "os/yod/call.h"
#include "os/yod/tmp_names.h"

#define HEADER_BYTES offsetof(struct io_request, payload)
#define FOLDER       IO_STREAMS /* the first handle that each rank opens */

/* `bytes` is a string literal, and travels with its NUL. */
#define ASK(rank, operation, handle, bytes, ...)                                                   \
    ask(rank, (struct io_request){operation, handle, {__VA_ARGS__}, bytes},                        \
        HEADER_BYTES + sizeof(bytes))

static char *folder;
static struct streams streams;
static struct handles handles[2];
static struct waits waits;
static struct call call;

static int64_t ask(uint32_t rank, struct io_request request, size_t request_bytes)
{
    free(call.output);
    call = (struct call){&streams, &handles[rank], rank, request, request_bytes, .waits = &waits};
    return call_perform(&call);
}

static int set_up(void **state __attribute__((unused)))
{
    folder = mkdtemp(text_of("%s/yod test XXXXXX", P_tmpdir));
    streams_open(&streams, 1, &(struct options){.ranks = 2, .ranks_per_node = 1});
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
    assert_int_equal(ASK(0, IO_STAT, IO_NO_HANDLE, "file", 0), -EBADF);
    assert_int_equal(ASK(0, IO_STAT, IO_STDOUT, "file", 0), -ENOTDIR);
    assert_int_equal(ASK(0, IO_OPEN, FOLDER, "", O_RDONLY), -ENOENT);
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
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
