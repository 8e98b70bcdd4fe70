/* Prints how many cores the rank's node has, and the bytes of the rank's memory. */
#include <stdio.h>
#include <sys/sysinfo.h>

int main(void)
{
    struct sysinfo system;

    if (sysinfo(&system) != 0)
        return 1;
    printf("%d %lu\n", get_nprocs_conf(), system.totalram * system.mem_unit);
    return 0;
}
