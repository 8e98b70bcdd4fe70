#include "os/yod/executable.h"

#include <elf.h>
#include <string.h>
#include <sys/param.h>

#define PAGE_BYTES       4096
#define USER_SPACE_BYTES (1ULL << 47)

static const char truncated[] = "is truncated";
static const char damaged[] = "has damaged ELF headers";

static bool within(uint64_t offset, uint64_t length, uint64_t size)
{
    return length == 0 || (offset <= size && length <= size - offset);
}

static const char *check_magic(const char *bytes, size_t size)
{
    if (size == 0)
        return "is empty";
    if (size >= 2 && memcmp(bytes, "#!", 2) == 0)
        return "is a script; nodes run only x86-64 ELF executables";
    if (memcmp(bytes, ELFMAG, MIN(size, SELFMAG)) != 0)
        return "is not an ELF file";
    return size < sizeof(Elf64_Ehdr) ? truncated : NULL;
}

static const char *check_header(const Elf64_Ehdr *header, size_t size)
{
    const unsigned char *identity = header->e_ident;
    if (identity[EI_CLASS] == ELFCLASS32)
        return "is 32-bit code; nodes run only x86-64";
    if (identity[EI_CLASS] != ELFCLASS64 || identity[EI_DATA] != ELFDATA2LSB ||
        header->e_machine != EM_X86_64)
        return "is for another architecture; nodes run only x86-64";
    if (identity[EI_OSABI] != ELFOSABI_SYSV && identity[EI_OSABI] != ELFOSABI_GNU)
        return "is for another operating system than Linux";
    if (header->e_type == ET_REL)
        return "is an object file that has not been linked";
    if (header->e_type != ET_EXEC && header->e_type != ET_DYN)
        return "is not an executable";
    if (header->e_phentsize != sizeof(Elf64_Phdr))
        return damaged;
    if (!within(header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr), size) ||
        !within(header->e_shoff, (uint64_t)header->e_shnum * header->e_shentsize, size))
        return truncated;
    return NULL;
}

static const char *check_segment(const Elf64_Phdr *segment, const char *bytes, size_t size)
{
    if (!within(segment->p_offset, segment->p_filesz, size))
        return truncated;
    if (segment->p_type == PT_INTERP)
        return segment->p_filesz < 2 || bytes[segment->p_offset + segment->p_filesz - 1] ? damaged
                                                                                         : NULL;
    if (segment->p_filesz > segment->p_memsz ||
        !within(segment->p_vaddr, segment->p_memsz, USER_SPACE_BYTES) ||
        (segment->p_vaddr - segment->p_offset) % PAGE_BYTES != 0)
        return damaged;
    return NULL;
}

static const char *measure(const Elf64_Ehdr *header, const char *bytes, size_t size,
                           struct executable *executable)
{
    uint64_t low = UINT64_MAX;
    uint64_t high = 0;
    for (size_t i = 0; i < header->e_phnum; i++) {
        Elf64_Phdr segment;
        memcpy(&segment, bytes + header->e_phoff + i * sizeof segment, sizeof segment);
        if (segment.p_type != PT_LOAD && segment.p_type != PT_INTERP)
            continue;
        const char *problem = check_segment(&segment, bytes, size);
        if (problem)
            return problem;
        if (segment.p_type == PT_INTERP) {
            executable->interpreter = bytes + segment.p_offset;
            continue;
        }
        low = MIN(low, segment.p_vaddr - segment.p_vaddr % PAGE_BYTES);
        high = MAX(high, segment.p_vaddr + segment.p_memsz);
        if (segment.p_flags & PF_W)
            executable->writable_bytes += segment.p_memsz;
    }
    if (low >= high)
        return damaged;
    executable->span_bytes = roundup(high - low, PAGE_BYTES);
    return NULL;
}

const char *executable_inspect(const void *bytes, size_t size, struct executable *executable)
{
    const char *problem = check_magic(bytes, size);
    if (problem)
        return problem;
    Elf64_Ehdr header;
    memcpy(&header, bytes, sizeof header);
    *executable = (struct executable){.has_entry = header.e_entry != 0};
    problem = check_header(&header, size);
    return problem ? problem : measure(&header, bytes, size, executable);
}
