/* Puts to itself while its address space changes, which only a sound pin cache gets right. */
#include "portals/linux/control.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <portals3.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define BYTES  (300 * 1024)
#define PORTAL 9
#define OK(call)                                                                                   \
    do {                                                                                           \
        int result = (call);                                                                       \
        assert(result == PTL_OK);                                                                  \
    } while (0)

static ptl_handle_ni_t ni;
static ptl_handle_eq_t eq;
static ptl_process_id_t self;

static char *map(char *at)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0);
    char *memory = mmap(at, BYTES, PROT_READ | PROT_WRITE, flags, -1, 0);

    assert(memory != MAP_FAILED);
    return memory;
}

static void fill(char *memory)
{
    static unsigned round;

    round++;
    for (size_t i = 0; i < BYTES; i++)
        memory[i] = (char)(i % 251 + round);
}

static int expose(char *target, size_t length)
{
    ptl_md_t md = {target, length, 1, .options = PTL_MD_OP_PUT, .eq_handle = eq};
    ptl_handle_me_t me;
    ptl_handle_md_t handle;

    OK(PtlMEAttach(ni, PORTAL, self, 0, 0, PTL_UNLINK, PTL_INS_AFTER, &me));
    return PtlMDAttach(me, md, PTL_UNLINK, &handle);
}

static void copy_once(char *target, char *source, size_t length)
{
    ptl_md_t md = {source, length, PTL_MD_THRESH_INF, .eq_handle = eq};
    ptl_handle_md_t handle;
    ptl_event_t event;

    OK(expose(target, length));
    OK(PtlMDBind(ni, md, PTL_RETAIN, &handle));
    OK(PtlPut(handle, PTL_NO_ACK_REQ, self, PORTAL, 0, 0, 0, 0));
    for (int ends = 0; ends < 2;) {
        OK(PtlEQWait(eq, &event));
        ends += event.type == PTL_EVENT_SEND_END || event.type == PTL_EVENT_PUT_END;
    }
    OK(PtlMDUnlink(handle));
    assert(memcmp(target, source, length) == 0);
}

/* The second time, both buffers are surely left in the cache. */
static void copy(const char *what, char *target, char *source)
{
    copy_once(target, source, BYTES);
    memset(target, 0, BYTES);
    copy_once(target, source, BYTES);
    puts(what);
}

static void change_mappings(char *target, char *source)
{
    char *other = map(NULL);

    munmap(target, BYTES);
    munmap(source, BYTES);
    fill(map(source));
    copy("unmapped", map(target), source);

    madvise(target + BYTES / 3, getpagesize(), MADV_DONTNEED);
    madvise(source, BYTES, MADV_DONTNEED);
    fill(source);
    copy("discarded", target, source);

    fill(other);
    mremap(other, BYTES, BYTES, MREMAP_MAYMOVE | MREMAP_FIXED, source);
    copy("moved", target, source);
}

static void change_rights(char *target, char *source)
{
    fill(source);
    mprotect(source, BYTES, PROT_READ);
    copy("read-only", target, source);
    assert(expose(source, BYTES) == PTL_MD_ILLEGAL);

    mprotect(source, BYTES, PROT_READ | PROT_WRITE);
    fill(target);
    copy("writable", source, target);

    munmap(target + BYTES / 3, getpagesize());
    assert(expose(target, BYTES) == PTL_MD_ILLEGAL);
}

static void share_with_child(char *target, char *source)
{
    pid_t child;

    fflush(stdout);
    child = fork();
    if (child == 0)
        _exit(pause());
    fill(source);
    copy("forked", target, source);
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
}

int main(void)
{
    char *target = map(NULL), *source = map(NULL);
    int interfaces;

    OK(PtlInit(&interfaces));
    OK(PtlNIInit(PTL_IFACE_DEFAULT, PTL_PID_ANY, NULL, NULL, &ni));
    OK(PtlEQAlloc(ni, 64, PTL_EQ_HANDLER_NONE, &eq));
    OK(PtlGetId(ni, &self));

    fill(source);
    copy("fresh", target, source);
    copy_once(target + 4090, source + 8181, 20); /* inline, across pages, within cached pins */
    copy_once(target + 5, source + 4099, 3 * 4096);
    change_mappings(target, source);
    share_with_child(target, source);
    change_rights(target, source);

    assert(ioctl(open(PTL_DEVICE_PATH, O_RDWR), PTL_DEVICE_ADMIT, 7) < 0 && errno == EPERM);
    return 0;
}
