/* Takes and gives back each kind of thing many times. The rank must then have all that it had. */
#include "tests/programs/kernel_show.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <portals3.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/sysinfo.h>
#include <unistd.h>

static int turns;

static bool use_mappings(void)
{
    char *pages = mremap(map_pages(3), 3 * PAGE, 40 * PAGE, MREMAP_MAYMOVE);

    return mprotect(pages + PAGE, PAGE, PROT_NONE) == 0 && munmap(pages, 40 * PAGE) == 0;
}

static bool use_break(void)
{
    char *end = sbrk(0);

    return brk(end + 3 * MEGABYTE) == 0 && brk(end) == 0;
}

/* This one came with the job, so its mapping is an overlay, of which the QK has a fixed number. */
static bool use_own_file(void)
{
    int fd = open("/proc/self/exe", O_RDONLY);
    char *text = mmap(NULL, 3 * PAGE, PROT_READ, MAP_PRIVATE, fd, 0);

    return munmap(text + PAGE, PAGE) == 0 && munmap(text, 3 * PAGE) == 0 && close(fd) == 0;
}

static bool use_library(void)
{
    void *library = dlopen("libdl.so.2", RTLD_NOW);

    return library && dlclose(library) == 0;
}

static bool use_portals(void)
{
    ptl_handle_ni_t ni;
    ptl_handle_eq_t eq;

    return PtlNIInit(PTL_IFACE_DEFAULT, PTL_PID_ANY, NULL, NULL, &ni) == PTL_OK &&
           PtlEQAlloc(ni, 1024, PTL_EQ_HANDLER_NONE, &eq) == PTL_OK && PtlNIFini(ni) == PTL_OK;
}

static void *echo(void *argument)
{
    return argument;
}

static bool use_thread(void)
{
    pthread_attr_t small;
    pthread_t thread;

    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 16 * PAGE);
    return pthread_create(&thread, &small, echo, NULL) == 0 && pthread_join(thread, NULL) == 0;
}

static long free_bytes(void)
{
    struct sysinfo information;

    sysinfo(&information);
    return (long)information.freeram;
}

static int lowest_descriptor(void)
{
    int fd = dup(STDIN_FILENO);

    close(fd);
    return fd;
}

/* The first use may set up what is meant to stay. */
static bool leaks_nothing(bool (*use)(void))
{
    bool works = use();
    long memory = free_bytes();
    int descriptor = lowest_descriptor();

    for (int turn = 0; works && turn < turns; turn++)
        works = use();
    return works && free_bytes() == memory && lowest_descriptor() == descriptor;
}

/* The argument is the number of turns. */
int main(int count, char **arguments)
{
    int interfaces;

    turns = (int)strtol(arguments[count - 1], NULL, 10);
    FACT(PtlInit(&interfaces) == PTL_OK);
    FACT(leaks_nothing(use_mappings));
    FACT(leaks_nothing(use_break));
    FACT(leaks_nothing(use_own_file));
    FACT(leaks_nothing(use_library));
    FACT(leaks_nothing(use_portals));
    FACT(leaks_nothing(use_thread));
    return 0;
}
