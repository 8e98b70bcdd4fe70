/* The calls on descriptors and the process. The files beside this have memory, signals and time. */
#include "show.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <sys/utsname.h>

#define MODE           0666
#define PMI_DESCRIPTOR 3

static void show_status(int fd)
{
    struct stat status = {0};

    NUMBER(fstat(fd, &status));
    printf("mode %o, %ld links, %ld bytes\n", status.st_mode, status.st_nlink, status.st_size);
}

static void transfers(void)
{
    char first[4] = "", second[8] = "";
    struct iovec out[] = {{"abc", 3}, {"", 0}, {"defgh", 5}}, in[] = {{first, 3}, {second, 7}};
    int fd;

    NUMBER(fd = open("file", O_RDWR | O_CREAT | O_EXCL, MODE));
    NUMBER(writev(fd, out, COUNT(out)));
    NUMBER(pwrite(fd, "Z", 1, 100));
    NUMBER(lseek(fd, 0, SEEK_CUR));
    NUMBER(lseek(fd, -200, SEEK_END));
    NUMBER(lseek(fd, 0, 99));
    NUMBER(lseek(fd, 1, SEEK_SET));
    NUMBER(readv(fd, in, COUNT(in)));
    printf("%s %s\n", first, second);
    NUMBER(pread(fd, second, sizeof second, 98));
    NUMBER(pread(fd, second, 1, -1));
    NUMBER(ftruncate(fd, 5));
    NUMBER(ftruncate(fd, -1));
    NUMBER(read(fd, second, 1));
    NUMBER(fdatasync(fd));
    NUMBER(fchmod(fd, 0604));
    show_status(fd);
    NUMBER(close(fd));
    NUMBER(close(fd));
}

static void duplicates(void)
{
    int fd = open("file", O_WRONLY | O_APPEND | O_CLOEXEC), copy;
    char byte;

    NUMBER(copy = dup(fd));
    NUMBER(fcntl(fd, F_GETFD));
    NUMBER(fcntl(copy, F_GETFD));
    NUMBER(write(copy, "tail", 4));
    NUMBER(lseek(fd, 0, SEEK_CUR));
    NUMBER(read(fd, &byte, 1));
    NUMBER(fcntl(copy, F_SETFL, 0));
    NUMBER(fcntl(fd, F_GETFL) & (O_ACCMODE | O_APPEND));
    NUMBER(fcntl(fd, F_DUPFD, 50));
    NUMBER(dup2(fd, fd));
    NUMBER(dup3(fd, fd, 0));
    NUMBER(dup2(99, copy));
    NUMBER(close(fd));
    NUMBER(write(50, "more", 4));
    show_status(copy);
}

static void names(void)
{
    int folder;
    char target[8] = "";

    NUMBER(mkdir("folder", 0777));
    NUMBER(folder = open("folder", O_RDONLY | O_DIRECTORY));
    NUMBER(linkat(AT_FDCWD, "file", folder, "hard", 0));
    NUMBER(symlinkat("hard", folder, "soft"));
    NUMBER(readlinkat(folder, "soft", target, 2));
    TEXT(target);
    NUMBER(openat(folder, "soft", O_RDONLY | O_NOFOLLOW));
    show_status(openat(folder, "soft", O_RDONLY));
    NUMBER(renameat2(folder, "hard", folder, "soft", RENAME_NOREPLACE));
    NUMBER(faccessat(folder, "hard", X_OK, 0));
    NUMBER(open("folder", O_WRONLY));
    NUMBER(open("file/below", O_RDONLY));
    NUMBER(open("", O_RDONLY));
    NUMBER(unlink("folder"));
    NUMBER(fchdir(folder));
    NUMBER(unlink("hard"));
    NUMBER(access("soft", F_OK));
    NUMBER(unlinkat(folder, "soft", 0));
    NUMBER(chdir(".."));
    NUMBER(unlinkat(AT_FDCWD, "folder", AT_REMOVEDIR));
}

static void the_process(void)
{
    struct utsname system;
    struct rusage usage;
    struct rlimit limit;

    printf("%d %d %d %d\n", getuid(), geteuid(), getgid(), getegid());
    FACT(getpid() == gettid() && getppid() != getpid());
    NUMBER(uname(&system));
    printf("%s %s\n", system.sysname, system.machine);
    FACT(getrusage(RUSAGE_SELF, &usage) == 0 && usage.ru_maxrss > 0);
    NUMBER(getrusage(7, &usage));
    FACT(getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur <= limit.rlim_max);
    NUMBER(setrlimit(RLIMIT_NOFILE, &limit));
    NUMBER(sched_yield());
}

int main(void)
{
    close(PMI_DESCRIPTOR); /* so that the next has the same number as on the host */
    enter_own_folder();
    umask(027);
    transfers();
    duplicates();
    names();
    the_process();
    return 0;
}
