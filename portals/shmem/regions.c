/* Symmetric memory: the heap, the library's own, and the segments of the executable. */
#include "portals/shmem/library.h"

#include <link.h>

#define MOST_REGIONS 16
#define HASH_FACTOR  16777619U

static struct region regions[MOST_REGIONS];
static unsigned region_count;
static unsigned first_of_program = MOST_REGIONS;

static int attach(void *start, size_t bytes, bool is_writable)
{
    struct region *region = &regions[region_count];
    ptl_md_t served = sma_descriptor(start, bytes, PTL_EQ_NONE);
    ptl_md_t own = sma_descriptor(start, bytes, sma.events);

    served.options |= PTL_MD_OP_GET | PTL_MD_MANAGE_REMOTE | (is_writable ? PTL_MD_OP_PUT : 0);
    *region = (struct region){start, bytes, is_writable, PTL_INVALID_HANDLE};
    int result = PtlMEMDAttach(sma.ni, SMA_PORTAL, (ptl_process_id_t){PTL_NID_ANY, PTL_PID_ANY},
                               region_count++, ~REGION_MASK, PTL_UNLINK, PTL_INS_AFTER, served,
                               PTL_RETAIN, NULL, NULL);

    return result == PTL_OK ? PtlMDBind(sma.ni, own, PTL_RETAIN, &region->md) : result;
}

static void expose(struct call call, void *start, size_t bytes, bool is_writable, const char *what)
{
    if (region_count == MOST_REGIONS)
        sma_fail(call.name, "the program has too many segments: the limit is %d",
                 MOST_REGIONS - first_of_program);
    int result = attach(start, bytes, is_writable);

    if (result != PTL_OK)
        sma_fail(call.name, "cannot give the network the %zu bytes of %s: %s", bytes, what,
                 PtlErrorStr(result));
    if (sma_is_debugging())
        sma_say(call.name, "%zu bytes of %s at %p", bytes, what, start);
}

/* Every PE exposes its regions in the same order, the busiest first. */
void sma_expose(struct call call, void *start, size_t bytes, const char *what)
{
    expose(call, start, bytes, true, what);
}

/* The first object is the executable. */
static int find_executable(struct dl_phdr_info *object, size_t size, void *found)
{
    (void)size;
    *(struct dl_phdr_info *)found = (struct dl_phdr_info){
        .dlpi_addr = object->dlpi_addr,
        .dlpi_phdr = object->dlpi_phdr,
        .dlpi_phnum = object->dlpi_phnum,
    };
    return 1;
}

/* How many of a segment's first bytes are constant, perhaps only since the loader finished. */
static size_t constant_bytes(const struct dl_phdr_info *program, const Elf64_Phdr *segment)
{
    if (!(segment->p_flags & PF_W))
        return segment->p_memsz;
    for (int i = 0; i < program->dlpi_phnum; i++) {
        const Elf64_Phdr *other = &program->dlpi_phdr[i];

        if (other->p_type == PT_GNU_RELRO && other->p_vaddr == segment->p_vaddr)
            return MIN(other->p_memsz, segment->p_memsz);
    }
    return 0;
}

static void expose_segments(struct call call, const struct dl_phdr_info *program, bool is_writable)
{
    for (int i = 0; i < program->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &program->dlpi_phdr[i];
        char *start = (char *)(program->dlpi_addr + segment->p_vaddr);
        size_t constant = constant_bytes(program, segment);

        if (segment->p_type != PT_LOAD || (segment->p_flags & PF_X))
            continue;
        if (is_writable && constant < segment->p_memsz)
            expose(call, start + constant, segment->p_memsz - constant, true, "static data");
        else if (!is_writable && constant)
            expose(call, start, constant, false, "constants");
    }
}

static uint32_t hash(uint32_t sum, const void *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        sum = (sum ^ ((const uint8_t *)bytes)[i]) * HASH_FACTOR;
    return sum;
}

/* Returns a number that tells programs apart, by their layout and by the linker's id in a note. */
uint32_t sma_expose_program(struct call call)
{
    struct dl_phdr_info program;

    dl_iterate_phdr(find_executable, &program);
    first_of_program = region_count;
    expose_segments(call, &program, true);
    expose_segments(call, &program, false);

    uint32_t sum = hash(0, program.dlpi_phdr, program.dlpi_phnum * sizeof *program.dlpi_phdr);
    for (int i = 0; i < program.dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &program.dlpi_phdr[i];

        if (segment->p_type == PT_NOTE)
            sum = hash(sum, (void *)(program.dlpi_addr + segment->p_vaddr), segment->p_memsz);
    }
    return sum;
}

/* The entries go when the library leaves the interface. */
void sma_close_regions(struct call call)
{
    while (region_count)
        sma_require(call.name, PtlMDUnlink(regions[--region_count].md), "release its memory");
    first_of_program = MOST_REGIONS;
}

/* NULL unless all the bytes lie in one region. */
const struct region *sma_find_region(const void *address, size_t bytes)
{
    for (const struct region *region = regions; region < regions + region_count; region++) {
        size_t offset = (uintptr_t)address - (uintptr_t)region->start;

        if (offset < region->bytes && bytes <= region->bytes - offset)
            return region;
    }
    return NULL;
}

static bool is_shared_with(const struct region *region, int pe)
{
    return sma.is_one_program || pe == sma.pe || region < regions + first_of_program;
}

bool sma_is_reachable(const void *address, int pe)
{
    const struct region *region = sma_find_region(address, 1);

    return region && pe >= 0 && pe < sma.pes && is_shared_with(region, pe);
}

void sma_check_pe(struct call call, int pe)
{
    sma_check_running(call);
    if (pe < 0 || pe >= sma.pes)
        sma_fail(call.name, "there is no PE %d: the job has PEs 0 to %d", pe, sma.pes - 1);
}

/* Where a PE has its copy of the caller's symmetric bytes. Ends the process if it has none. */
struct place sma_locate(struct call call, const void *address, size_t bytes, int pe,
                        enum access access)
{
    const struct region *region = sma_find_region(address, bytes);

    sma_check_pe(call, pe);
    if (!region && sma_find_region(address, 1))
        sma_fail(call.name, "the %zu bytes at %p run past the end of symmetric memory", bytes,
                 address);
    if (!region)
        sma_fail(call.name,
                 "%p is not symmetric: it is neither the executable's static data nor in the "
                 "symmetric heap",
                 address);
    if (access == TO_WRITE && !region->is_writable)
        sma_fail(call.name, "%p is a constant, and cannot be written", address);
    if (!is_shared_with(region, pe))
        sma_fail(call.name,
                 "%p is static data, which is not symmetric in a job of several programs", address);
    return (struct place){pe, region - regions, (const char *)address - region->start};
}
