/* Needs -DMEGABYTES of static memory. */
#include <stdio.h>

#ifndef MEGABYTES
#define MEGABYTES 1
#endif

static volatile char hoard[(long)MEGABYTES << 20];

int main(void)
{
    puts("started");
    return hoard[0];
}
