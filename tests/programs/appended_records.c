/* Each rank appends records of its own letter to one file, in two pieces as C++ streams do. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>

#define RECORDS      20
#define RECORD_BYTES 20000

int main(int count, char **arguments)
{
    static char letters[RECORD_BYTES - 1];
    const struct iovec pieces[] = {{letters, sizeof letters}, {"\n", 1}};
    int fd = open(arguments[count - 1], O_WRONLY | O_CREAT | O_APPEND, 0600);

    memset(letters, 'a' + atoi(getenv("PMI_RANK") ?: "0"), sizeof letters);
    for (int i = 0; i < RECORDS; i++)
        if (writev(fd, pieces, 2) != RECORD_BYTES)
            return 1;
    return 0;
}
