/* Rank 0 writes the file "slow". Once the file "go" exists, rank 1 writes and reads "quick". */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PAUSE_US 20000

static void write_and_read(const char *name)
{
    char text[8] = "";
    int fd = open(name, O_RDWR | O_CREAT, 0600);

    if (write(fd, "one ", 4) != 4 || write(fd, "two", 3) != 3 || fsync(fd) < 0 ||
        pread(fd, text, sizeof text - 1, 0) < 0 || close(fd) < 0)
        err(EXIT_FAILURE, "%s", name);
    printf("%s: %s\n", name, text);
}

int main(void)
{
    if (strcmp(getenv("PMI_RANK") ?: "0", "0") == 0) {
        write_and_read("slow");
        return 0;
    }
    while (access("go", F_OK) < 0)
        usleep(PAUSE_US);
    write_and_read("quick");
    return 0;
}
