/* Pipes, event counters, waiting and /proc: what a rank serves for itself. */
#include "kernel_show.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <unistd.h>

#define STREAM_BYTES (MEGABYTE + 5)

static int ends[2];
static char text[64 * PAGE];

static int events_of(int fd, int milliseconds)
{
    struct pollfd watch = {fd, POLLIN | POLLOUT, 0};

    return poll(&watch, 1, milliseconds) < 0 ? -1 : watch.revents;
}

static void pipes(void)
{
    struct stat status;
    int unread = 0;

    CALL(pipe2(ends, O_APPEND));
    CALL(pipe2(ends, O_NONBLOCK));
    CALL(read(ends[0], text, 1));
    CALL(write(ends[0], "x", 1));
    CALL(lseek(ends[0], 0, SEEK_CUR));
    CALL(pread(ends[0], text, 1, 0));
    FACT(fstat(ends[0], &status) == 0 && S_ISFIFO(status.st_mode));
    FACT(events_of(ends[0], 2) == 0 && events_of(ends[1], -1) == POLLOUT);
    FACT(write(ends[1], text, sizeof text) == fcntl(ends[1], F_GETPIPE_SZ));
    CALL(write(ends[1], "x", 1));
    FACT(ioctl(ends[0], FIONREAD, &unread) == 0 && unread == 16 * PAGE);
    FACT(events_of(ends[1], 0) == 0 && close(ends[1]) == 0);
    FACT(events_of(ends[0], 0) == (POLLIN | POLLHUP) && events_of(ends[1], 0) == POLLNVAL);
    FACT(read(ends[0], text, sizeof text) == unread && read(ends[0], text, 1) == 0);
    FACT(close(ends[0]) == 0 && pipe(ends) == 0 && write(ends[1], "ab", 2) == 2);
    FACT(readv(ends[0], (struct iovec[]){{text, 2}, {text, 2}}, 2) == 2);
    signal(SIGPIPE, SIG_IGN);
    close(ends[0]);
    CALL(write(ends[1], "x", 1));
    close(ends[1]);
}

static void *send_stream(void *result)
{
    static unsigned char bytes[STREAM_BYTES];

    for (long i = 0; i < STREAM_BYTES; i++)
        bytes[i] = i % 251;
    *(long *)result = write(ends[1], bytes, STREAM_BYTES);
    close(ends[1]);
    return NULL;
}

static void between_threads(void)
{
    long sent = 0, received = 0, wrong = 0;
    pthread_t sender;
    fd_set reads;

    FACT(pipe(ends) == 0 && pthread_create(&sender, NULL, send_stream, &sent) == 0);
    FD_ZERO(&reads);
    FD_SET(ends[0], &reads);
    FACT(select(ends[0] + 1, &reads, NULL, NULL, NULL) == 1 && FD_ISSET(ends[0], &reads));
    for (long got; (got = read(ends[0], text, 5000)) > 0;)
        for (long i = 0; i < got; i++)
            wrong += (unsigned char)text[i] != received++ % 251;
    FACT(pthread_join(sender, NULL) == 0 && sent == STREAM_BYTES && received == sent && !wrong);
    close(ends[0]);
    CALL(select(ends[0] + 1, &reads, NULL, NULL, NULL));
}

static void write_a_byte(int number __attribute__((unused)))
{
    if (write(ends[1], "!", 1) != 1)
        _exit(1);
}

static void signals(void)
{
    struct timeval time = {0, 1000};
    sigset_t none, now;

    CALL(pipe(ends));
    signal(SIGALRM, write_a_byte); /* which restarts calls */
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 5000}, NULL);
    FACT(read(ends[0], text, 9) == 1);
    sigemptyset(&none);
    now = none;
    sigaddset(&now, SIGALRM);
    sigprocmask(SIG_BLOCK, &now, NULL);
    raise(SIGALRM);
    CALL(ppoll(&(struct pollfd){ends[0], POLLIN, 0}, 1, NULL, &none));
    FACT(sigprocmask(SIG_BLOCK, NULL, &now) == 0 && sigismember(&now, SIGALRM));
    FACT(events_of(ends[0], 0) == POLLIN);
    FACT(syscall(SYS_select, 0, NULL, NULL, NULL, &time) == 0 && time.tv_usec == 0);
    FACT(close_range(ends[0], ends[1], 0) == 0 && events_of(ends[1], 0) == POLLNVAL);
}

static void counters(void)
{
    int fd = eventfd(2, EFD_NONBLOCK), semaphore = eventfd(2, EFD_SEMAPHORE);
    eventfd_t value = 0;

    FACT(eventfd_write(fd, 3) == 0 && events_of(fd, 0) == (POLLIN | POLLOUT));
    FACT(eventfd_read(fd, &value) == 0 && value == 5 && events_of(fd, 0) == POLLOUT);
    CALL(eventfd_read(fd, &value));
    CALL(read(fd, text, 7));
    CALL(eventfd_write(fd, UINT64_MAX));
    FACT(eventfd_read(semaphore, &value) == 0 && value == 1);
}

static const char *text_of(const char *path)
{
    int fd = open(path, O_RDONLY);
    long length = 0;

    for (long got; (got = read(fd, text + length, sizeof text - 1 - length)) > 0;)
        length += got;
    text[length] = '\0';
    close(fd);
    return text;
}

static long number_after(const char *path, const char *label)
{
    const char *found = strstr(text_of(path), label);

    return found ? strtol(found + strlen(label), NULL, 10) : -1;
}

static int is_listed(const char *path, const char *name)
{
    DIR *folder = opendir(path);
    int found = 0;

    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        found += strcmp(entry->d_name, name) == 0;
    return folder && closedir(folder) == 0 && found == 1;
}

static void views(const char *program)
{
    char path[PATH_MAX], *stack;
    pthread_attr_t attributes;
    struct sysinfo system;
    size_t stack_bytes;
    unsigned ids[3];

    FACT(strcmp(text_of("/proc/self/cmdline"), program) == 0);
    FACT(strcmp(realpath("/proc/self/exe", path), realpath(program, text)) == 0);
    FACT(strcmp(realpath("/proc/self/cwd/.", path), getcwd(text, PATH_MAX)) == 0);
    snprintf(path, sizeof path, "/proc/%d/status", getpid());
    FACT(number_after(path, "\nPid:") == getpid() && number_after(path, "VmRSS:") > 100);
    FACT(getresuid(&ids[0], &ids[1], &ids[2]) == 0 && number_after(path, "Uid:") == ids[2]);
    FACT(getresgid(&ids[0], &ids[1], &ids[2]) == 0 && number_after(path, "Gid:") == ids[2]);
    FACT(getpgrp() > 0 && getpgid(0) == getpgrp() && getgroups(0, NULL) >= 0);
    FACT(sysinfo(&system) == 0);
    FACT(number_after("/proc/meminfo", "MemTotal:") * 1024UL == system.totalram * system.mem_unit);
    FACT(strstr(text_of("/proc/cpuinfo"), " sse2") && strstr(text, "processor\t: 0\n"));
    FACT(pthread_getattr_np(pthread_self(), &attributes) == 0);
    FACT(pthread_attr_getstack(&attributes, (void **)&stack, &stack_bytes) == 0);
    FACT(path > stack && path < stack + stack_bytes);
    FACT(dup2(open("/dev/zero", O_RDONLY), 700) == 700 && is_listed("/dev/fd", "700"));
    FACT(readlink("/dev/fd/700", path, sizeof path) == 9 && strncmp(path, "/dev/zero", 9) == 0);
    FACT(read(open("/proc/self/fd/700", O_RDONLY), path, 9) == 9 && all_are(path, 9, 0));
    FACT(close(700) == 0 && !is_listed("/proc/self/fd/", "700") && is_listed("/proc", "meminfo"));
    CALL(openat(open("/proc/self", O_RDONLY | O_DIRECTORY), "../uptime", O_RDONLY));
    CALL(open("/proc/self/fd/700", O_RDONLY));
    CALL(open("/proc/meminfo", O_RDONLY | O_DIRECTORY));
    CALL(mkdir("/proc", 0700));
}

/* What came with the job is the same file as its other names give. */
static void identities(const char *program)
{
    struct stat named = {0}, opened = {0};
    char path[PATH_MAX];
    Dl_info library = {0};

    FACT(lstat(program, &named) == 0 && fstat(open(program, O_RDONLY), &opened) == 0);
    FACT(named.st_dev == opened.st_dev && named.st_ino == opened.st_ino);
    FACT(named.st_mode == opened.st_mode && named.st_uid == opened.st_uid);
    FACT(dladdr(stdout, &library) != 0);
    snprintf(path, sizeof path, "/etc/..%s", library.dli_fname);
    FACT(dlopen(path, RTLD_NOW | RTLD_NOLOAD) == dlopen("libc.so.6", RTLD_NOW));
}

int main(int count __attribute__((unused)), char **arguments)
{
    pipes();
    between_threads();
    signals();
    counters();
    views(arguments[0]);
    identities(arguments[0]);
    FACT(events_of(STDOUT_FILENO, -1) == POLLOUT);
    FACT(events_of(open(arguments[0], O_RDONLY), -1) == (POLLIN | POLLOUT));
    FACT(events_of(open("/etc/passwd", O_RDONLY), -1) == (POLLIN | POLLOUT));
    return 0;
}
