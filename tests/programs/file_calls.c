/* Uses files and directories in the working directory, and prints what comes of each call. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#define LARGE_BYTES (3 * 1024 * 1024 + 17) /* several transfers, and a ragged end */
#define SHOW(call)  show(#call, (long)(call))

static void show(const char *call, long result)
{
    printf("%s: %ld %s\n", call, result, result < 0 ? strerror(errno) : "");
}

static void show_file(const char *path)
{
    struct stat status = {0};
    SHOW(lstat(path, &status));
    printf("%s: mode %o, %ld bytes\n", path, status.st_mode, (long)status.st_size);
}

static void use_stdio(void)
{
    char line[64] = "";
    FILE *file = fopen("notes.txt", "w+");
    SHOW(fprintf(file, "first\nsecond\n"));
    SHOW(fseek(file, 6, SEEK_SET));
    fputs(fgets(line, sizeof line, file), stdout);
    file = freopen("notes.txt", "a", file);
    SHOW(fprintf(file, "third\n"));
    SHOW(fclose(file));
    show_file("notes.txt");
}

static void use_large_file(void)
{
    static unsigned char written[LARGE_BYTES];
    static unsigned char read_back[LARGE_BYTES];
    for (size_t i = 0; i < LARGE_BYTES; i++)
        written[i] = (unsigned char)(i % 251);
    int fd = open("large.bin", O_WRONLY | O_CREAT | O_EXCL, 0666);
    SHOW(write(fd, written, LARGE_BYTES));
    SHOW(fsync(fd));
    SHOW(close(fd));
    fd = open("large.bin", O_RDWR);
    SHOW(read(fd, read_back, LARGE_BYTES));
    SHOW(memcmp(written, read_back, LARGE_BYTES));
    SHOW(read(fd, read_back, 1));
    SHOW(pwrite(fd, "patch", 5, 1000));
    SHOW(ftruncate(fd, LARGE_BYTES - 9));
    SHOW(lseek(fd, 0, SEEK_END));
    SHOW(lockf(fd, F_TLOCK, 0));
    SHOW(close(fd));
}

static void list(const char *path)
{
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        puts(entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
}

static void use_names(void)
{
    char target[64] = "";
    struct statfs file_system;
    SHOW(mkdir("a folder", 0777));
    SHOW(mkdir("a folder", 0777));
    SHOW(rename("notes.txt", "a folder/kept.txt"));
    SHOW(rmdir("a folder"));
    SHOW(chdir("a folder"));
    SHOW(symlink("kept.txt", "soft"));
    SHOW(link("kept.txt", "hard"));
    SHOW(readlink("soft", target, sizeof target));
    SHOW(chmod("soft", 0640));
    SHOW(truncate("hard", 6));
    SHOW(unlink("hard"));
    SHOW(utimensat(AT_FDCWD, "kept.txt", (struct timespec[]){{1000, 0}, {2000, 0}}, 0));
    SHOW(access("kept.txt", R_OK));
    SHOW(open("absent", O_RDONLY));
    SHOW(chdir("kept.txt"));
    SHOW(statfs(".", &file_system));
    show_file("kept.txt");
    show_file("soft");
    list(".");
    list("..");
}

int main(void)
{
    umask(027);
    use_stdio();
    use_large_file();
    use_names();
    return 0;
}
