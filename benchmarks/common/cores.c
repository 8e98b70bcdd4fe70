#include "cores.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

#define DECIMAL 10

int current_core(void)
{
#ifdef __linux__
    return sched_getcpu();
#else
    return CORES_UNKNOWN;
#endif
}

/* Finds a core in a heading such as "CPU0 CPU2", which leaves out cores that are offline. */
static int column_of(const char *heading, int core)
{
    static const char prefix[] = "CPU";
    int column = 0;
    for (const char *at = strstr(heading, prefix); at; at = strstr(at + 1, prefix), column++)
        if (strtol(at + strlen(prefix), NULL, DECIMAL) == core)
            return column;
    return CORES_UNKNOWN;
}

/* The rows ERR and MIS hold one total for the whole node, and count for no core. */
static long count_in_row(const char *row, int column)
{
    const char *at = strchr(row, ':');
    if (!at || strstr(row, "ERR:") || strstr(row, "MIS:"))
        return 0;
    at++;
    long count = 0;
    for (int index = 0; index <= column; index++) {
        char *end = NULL;
        count = strtol(at, &end, DECIMAL);
        at = end;
    }
    return count;
}

long core_interrupts_in(FILE *table, int core)
{
    char *line = NULL;
    size_t capacity = 0;
    long total = CORES_UNKNOWN;
    int column = getline(&line, &capacity, table) > 0 ? column_of(line, core) : CORES_UNKNOWN;
    if (column != CORES_UNKNOWN) {
        total = 0;
        while (getline(&line, &capacity, table) > 0)
            total += count_in_row(line, column);
    }
    free(line);
    return total;
}

long core_interrupts(int core)
{
    FILE *table = fopen("/proc/interrupts", "r");
    if (!table)
        return CORES_UNKNOWN;
    long total = core_interrupts_in(table, core);
    fclose(table);
    return total;
}
