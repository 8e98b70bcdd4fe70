/* `iobuf_deeds DEED` writes "before " to the file "out", and then does what buffering could spoil.
 */
#include <assert.h>
#include <execinfo.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wchar.h>

#define THREADS 4
#define RECORDS 5000

static const char *deed;
static bool is_known;
static int fd;

static bool is(const char *name)
{
    is_known |= strcmp(deed, name) == 0;
    return strcmp(deed, name) == 0;
}

static void put(const char *text)
{
    if (write(fd, text, strlen(text)) < 0)
        exit(EXIT_FAILURE);
}

static void put_after(void)
{
    put("after");
}

static void *put_records(void *text)
{
    for (int i = 0; i < RECORDS; i++) {
        put(text);
        if (i % 100 == 0)
            close(dup(fd));
    }
    return NULL;
}

static void put_from_threads(void)
{
    static char *const texts[THREADS] = {"aa ", "bb ", "cc ", "dd "};
    pthread_t threads[THREADS];

    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, put_records, texts[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

/* Another process changes the file, which this one reads again once it has the lock. */
static void reread_under_lock(void)
{
    char text[8] = "";

    if (fsync(fd) < 0 || pread(fd, text, sizeof text - 1, 0) < 0)
        exit(EXIT_FAILURE);
    raise(SIGSTOP);
    if (lockf(fd, F_LOCK, 0) < 0 || pread(fd, text, sizeof text - 1, 0) < 0)
        exit(EXIT_FAILURE);
    put(text);
}

static void end_or_share(void)
{
    if (is("_exit"))
        _exit(0);
    if (is("quick_exit"))
        quick_exit(0);
    if (is("abort"))
        abort();
    assert(!is("assert"));
    if (is("exec"))
        execl("/bin/sh", "sh", "-c", "printf after >&9", NULL);
    if (is("system") && system("printf 'child ' >&9") == 0)
        put_after();
    if (is("fork")) {
        if (fork() == 0)
            return put("child ");
        wait(NULL);
        put_after();
    }
}

int main(int argc, char **argv)
{
    deed = argv[argc - 1];
    fd = dup2(open("out", O_RDWR | O_CREAT | O_TRUNC, 0600), 9);
    put("before ");
    end_or_share();
    if (is("atexit"))
        atexit(put_after);
    if (is("dprintf"))
        dprintf(fd, "%*s", dprintf(fd, "after") * 1000, "far");
    if (is("backtrace"))
        backtrace_symbols_fd((void *[]){NULL}, 1, fd);
    if (is("wide"))
        fwprintf(fdopen(fd, "w"), L"after");
    if (is("threads"))
        put_from_threads();
    if (is("lock"))
        reread_under_lock();
    if (is("fflush") && fflush(fdopen(fd, "w")) == 0)
        raise(SIGKILL);
    return is_known || is("return") ? 0 : 2;
}
