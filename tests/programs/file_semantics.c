/* Makes the folder that it is given, shows what file calls do there, and removes it again. */
#include "kernel_show.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define LARGE_BYTES (3 * MEGABYTE + 17)
#define MANY        150

static off_t size_of(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 ? status.st_size : -1;
}

static void contents(void)
{
    static char written[LARGE_BYTES], read_back[LARGE_BYTES];
    char first[3], second[4];
    int fd = open("large", O_RDWR | O_CREAT | O_EXCL, 0600);

    for (long i = 0; i < LARGE_BYTES; i += 97)
        written[i] = (char)i;
    FACT(write(fd, written, LARGE_BYTES) == LARGE_BYTES);
    FACT(pread(fd, read_back, LARGE_BYTES, 0) == LARGE_BYTES);
    FACT(memcmp(written, read_back, LARGE_BYTES) == 0);
    FACT(pwritev(fd, (struct iovec[]){{"ab", 2}, {"cdefg", 5}}, 2, PAGE - 3) == 7);
    FACT(preadv(fd, (struct iovec[]){{first, 3}, {second, 4}}, 2, PAGE - 3) == 7);
    FACT(memcmp(first, "abc", 3) == 0 && memcmp(second, "defg", 4) == 0);
    FACT(ftruncate(fd, PAGE + 1) == 0 && pwrite(fd, "z", 1, 5 * MEGABYTE) == 1);
    FACT(pread(fd, read_back, MEGABYTE, PAGE) == MEGABYTE && read_back[0] == 'd');
    FACT(all_are(read_back + 1, MEGABYTE - 1, 0));
    FACT(ftruncate(fd, 0) == 0 && fallocate(fd, 0, 0, 9999) == 0 && size_of("large") == 9999);
    CALL(fallocate(fd, 0, 0, 0));
    FACT(posix_fadvise(fd, 0, 0, POSIX_FADV_SEQUENTIAL) == 0);
    CALL(fsync(fd));
    CALL(lseek(fd, -1, SEEK_SET));
    close(fd);
    fd = open("large", O_WRONLY | O_APPEND);
    FACT(write(fd, "end", 3) == 3 && close(fd) == 0 && size_of("large") == 10002);
    fd = open("large", O_RDONLY);
    CALL(write(fd, "x", 1));
    CALL(ftruncate(fd, 0));
    const char *mapped = mmap(NULL, 10002, PROT_READ, MAP_PRIVATE, fd, 0);

    FACT(mapped != MAP_FAILED && memcmp(mapped + 9999, "end", 3) == 0);
    FACT(unlink("large") == 0 && pread(fd, first, 3, 9999) == 3);
    close(fd);
}

static void unnamed(void)
{
    char path[PATH_MAX], text[8] = "";
    int fd = open(".", O_TMPFILE | O_RDWR, 0600);

    FACT(write(fd, "kept", 4) == 4);
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    CALL(linkat(AT_FDCWD, path, AT_FDCWD, "named", AT_SYMLINK_FOLLOW));
    FACT(close(fd) == 0 && size_of("named") == 4);
    fd = open("named", O_RDONLY);
    FACT(read(fd, text, sizeof text) == 4 && strcmp(text, "kept") == 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    char name[PATH_MAX] = "";

    FACT(readlink(path, name, sizeof name - 1) > 0 && strcmp(basename(name), "named") == 0);
    close(fd);
}

static void reopened(void)
{
    char path[PATH_MAX], text[8] = "";
    int fd = creat("twice", 0600);

    FACT(write(fd, "abc", 3) == 3 && unlink("twice") == 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    int again = open(path, O_RDONLY);

    FACT(read(again, text, sizeof text) == 3 && strcmp(text, "abc") == 0 && close(again) == 0);
    CALL(open(path, O_PATH | O_DIRECTORY));
    CALL(open("/dev/stdout", O_PATH | O_DIRECTORY));
    close(fd);
}

static void moved_directory(void)
{
    char here[PATH_MAX];

    FACT(mkdir("run", 0700) == 0 && chdir("run") == 0);
    CALL(rmdir("./"));
    FACT(rename("../run", "../old") == 0 && mkdir("../run", 0700) == 0);
    FACT(close(creat("out", 0600)) == 0 && size_of("../old/out") == 0 &&
         size_of("../run/out") == -1);
    FACT(getcwd(here, sizeof here) && strcmp(basename(here), "old") == 0);
    int parent = open("..", O_PATH);

    FACT(chdir("../run") == 0 && rmdir("../run") == 0 && !getcwd(here, sizeof here));
    CALL(creat("out", 0600));
    FACT(fchdir(parent) == 0 && close(parent) == 0);
}

static void names(void)
{
    char here[PATH_MAX], there[PATH_MAX];

    CALL(mkdir("a", 0755));
    CALL(mkdir("a/b/", 0755));
    CALL(mkdir("a/no/c", 0755));
    CALL(close(creat("a/b/file", 0644)));
    CALL(open("a/b/file", O_CREAT | O_EXCL, 0644));
    CALL(open("a/b/file/", O_RDONLY));
    CALL(open("a", O_WRONLY));
    CALL(rename("a", "a/b/c"));
    CALL(rename("a/b/file", "a"));
    CALL(rename("a/b", "named"));
    CALL(renameat2(AT_FDCWD, "named", AT_FDCWD, "a/b/file", RENAME_NOREPLACE));
    FACT(rename("named", "a/b/file") == 0 && size_of("a/./b/../b//file") == 4);
    CALL(rmdir("a"));
    CALL(unlink("a"));
    FACT(symlink("a/b", "soft") == 0 && size_of("soft/file") == 4);
    FACT(symlink("/etc", "out") == 0 && size_of("out/passwd") == size_of("/etc/passwd"));
    FACT(symlink("loop", "loop") == 0 && size_of("loop") == -1 && errno == ELOOP);
    CALL(open("soft", O_RDONLY | O_NOFOLLOW));
    FACT(link("soft/file", "hard") == 0 && unlink("soft/file") == 0 && size_of("hard") == 4);
    FACT(getcwd(here, sizeof here) && chdir("soft") == 0 && getcwd(there, sizeof there));
    FACT(strcmp(there + strlen(here), "/a/b") == 0 && chdir("../..") == 0);
}

static void attributes(void)
{
    struct statx extended = {0};
    struct stat status = {0};

    CALL(chmod("hard", 0640));
    CALL(fchmodat(AT_FDCWD, "hard", 0604, AT_SYMLINK_NOFOLLOW));
    CALL(chown("hard", getuid(), (gid_t)-1));
    CALL(lchown("loop", (uid_t)-1, getgid()));
    CALL(utimensat(AT_FDCWD, "hard", (struct timespec[]){{1000, 1}, {2000, 2}}, 0));
    CALL(access("hard", X_OK));
    FACT(stat("hard", &status) == 0 && statx(AT_FDCWD, "hard", 0, STATX_ALL, &extended) == 0);
    FACT(extended.stx_mode == (S_IFREG | 0604) && extended.stx_ino == status.st_ino);
    FACT(extended.stx_mtime.tv_sec == 2000 && extended.stx_mtime.tv_nsec == 2);
    FACT(extended.stx_nlink == 1 && extended.stx_size == 4 && extended.stx_uid == getuid());
}

static int lock(int fd, int command, short type, off_t start, off_t length)
{
    struct flock range = {.l_type = type, .l_start = start, .l_len = length};

    return fcntl(fd, command, &range);
}

static void locks(void)
{
    int mine = open("hard", O_RDWR), yours = open("hard", O_RDWR);
    struct flock held = {.l_type = F_WRLCK, .l_start = 55};

    CALL(lock(mine, F_OFD_SETLK, F_WRLCK, 0, 100));
    CALL(lock(mine, F_OFD_SETLK, F_UNLCK, 40, 20));
    CALL(lock(yours, F_OFD_SETLK, F_RDLCK, 39, 2));
    CALL(lock(yours, F_OFD_SETLKW, F_WRLCK, 40, 20));
    FACT(fcntl(yours, F_OFD_GETLK, &held) == 0 && held.l_start == 60 && held.l_len == 40);
    CALL(flock(mine, LOCK_SH));
    CALL(flock(yours, LOCK_EX | LOCK_NB));
    CALL(flock(yours, LOCK_SH | LOCK_NB));
    close(mine);
    CALL(flock(yours, LOCK_EX));
    CALL(lock(yours, F_OFD_SETLKW, F_WRLCK, 0, 0));
    close(yours);
}

/* Entries are removed while they are listed, as rm -r does. */
static void listing(void)
{
    char name[NAME_MAX];
    int removed = 0, dots = 0;

    for (int i = 0; i < MANY; i++) {
        snprintf(name, sizeof name, "a/b/%0*d", 3 + i, i);
        mkdir(name, 0700);
    }
    DIR *folder = opendir("a/b");

    for (const struct dirent *entry; (entry = readdir(folder));) {
        dots += entry->d_name[0] == '.';
        removed += unlinkat(dirfd(folder), entry->d_name, AT_REMOVEDIR) == 0;
    }
    FACT(removed == MANY && dots == 2);
    closedir(folder);
}

static int remove_one(const char *path, const struct stat *status __attribute__((unused)),
                      int kind __attribute__((unused)), struct FTW *walk __attribute__((unused)))
{
    return remove(path);
}

int main(int count, char **arguments)
{
    const char *folder = arguments[count - 1];

    if (mkdir(folder, 0700) < 0 || chdir(folder) < 0)
        return 1;
    contents();
    unnamed();
    reopened();
    moved_directory();
    names();
    attributes();
    locks();
    listing();
    FACT(chdir("/") == 0 && nftw(folder, remove_one, 4, FTW_DEPTH | FTW_PHYS) == 0);
    return 0;
}
