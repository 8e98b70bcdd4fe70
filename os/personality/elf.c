/* Maps an ELF program and its loader out of the job image. yod has checked that they are whole. */
#include "os/personality/files.h"
#include "os/personality/memory.h"
#include "os/personality/program.h"

#include <elf.h>
#include <sys/mman.h>

struct object {
    const struct job_file *file;
    const Elf64_Ehdr *header;
    const Elf64_Phdr *segments, *segments_end;
    uint64_t start, end; /* as linked, in whole pages */
    uint64_t bias;       /* what its addresses have moved by */
};

static struct object examine(const struct job_file *file)
{
    const Elf64_Ehdr *header = job_at(JOB, file->offset);
    const Elf64_Phdr *segments = job_at(JOB, file->offset + header->e_phoff);
    struct object object = {file, header, segments, segments + header->e_phnum, UINT64_MAX, 0, 0};

    for (const Elf64_Phdr *segment = segments; segment < object.segments_end; segment++) {
        if (segment->p_type != PT_LOAD)
            continue;
        uint64_t end = round_up(segment->p_vaddr + segment->p_memsz, PAGE_BYTES);

        object.start = lesser(object.start, round_down(segment->p_vaddr, PAGE_BYTES));
        object.end = end > object.end ? end : object.end;
    }
    return object;
}

static const Elf64_Phdr *find_segment(const struct object *object, uint32_t type)
{
    for (const Elf64_Phdr *segment = object->segments; segment < object->segments_end; segment++)
        if (segment->p_type == type)
            return segment;
    return NULL;
}

static unsigned rights_of(const Elf64_Phdr *segment)
{
    return (segment->p_flags & PF_R ? PROT_READ : 0) | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
           (segment->p_flags & PF_X ? PROT_EXEC : 0);
}

/* Text is shared with the node's other ranks; data is copied, and followed by zeros. */
static long map_segment(const struct object *object, const Elf64_Phdr *segment)
{
    uint64_t lead = segment->p_vaddr % PAGE_BYTES;
    uint64_t start = object->bias + segment->p_vaddr - lead;
    uint64_t length = round_up(lead + segment->p_memsz, PAGE_BYTES);
    uint64_t offset = object->file->offset + segment->p_offset - lead;
    unsigned rights = rights_of(segment);

    if (length == 0)
        return 0;
    if (!(rights & PROT_WRITE) && segment->p_filesz == segment->p_memsz)
        return pages_overlay(start, length, rights, offset);
    long result = pages_map(start, length, PROT_READ | PROT_WRITE);
    if (result < 0)
        return result;
    memcpy((void *)start, job_at(JOB, offset), lead + segment->p_filesz);
    pages_mark(start, round_up(lead + segment->p_filesz, PAGE_BYTES), PAGES_FILE);
    return pages_protect(start, length, rights);
}

/* Places an object at `base`, unless it was linked for a place of its own. */
static void map_object(struct object *object, uint64_t base)
{
    const char *path = job_at(JOB, object->file->path);

    object->bias = object->header->e_type == ET_DYN ? base - object->start : 0;
    if (!pages_are_free(object->bias + object->start, object->end - object->start))
        fail_to_start(path, "it does not fit in the rank's memory at the address that it needs");
    for (const Elf64_Phdr *segment = object->segments; segment < object->segments_end; segment++)
        if (segment->p_type == PT_LOAD && map_segment(object, segment) < 0)
            fail_to_start(path, "it has a segment that cannot be mapped");
}

/* Where the program's own segment headers are, in memory; libc finds its TLS through them. */
static uint64_t headers_address(const struct object *object)
{
    for (const Elf64_Phdr *segment = object->segments; segment < object->segments_end; segment++) {
        uint64_t within = object->header->e_phoff - segment->p_offset;

        if (segment->p_type == PT_LOAD && within < segment->p_filesz)
            return object->bias + segment->p_vaddr + within;
    }
    return 0;
}

static void load_loader(struct program *program, const char *path)
{
    const struct job_file *file = find_job_file(path);

    if (!file)
        fail_to_start(path, "this loader did not come with the job");
    struct object loader = examine(file);

    map_object(&loader, pages_find_free(loader.end - loader.start));
    program->loader_base = loader.bias;
    program->first_instruction = loader.bias + loader.header->e_entry;
}

void program_load(struct program *program)
{
    struct object object = examine(&job_files()[0]);
    const Elf64_Phdr *interpreter = find_segment(&object, PT_INTERP);
    const Elf64_Phdr *stack = find_segment(&object, PT_GNU_STACK);

    map_object(&object, QK_RUNTIME_END);
    memory_start_heap(object.bias + object.end);
    *program = (struct program){
        .entry = object.bias + object.header->e_entry,
        .headers = headers_address(&object),
        .header_count = object.header->e_phnum,
    };
    program->first_instruction = program->entry;
    if (interpreter)
        load_loader(program, job_at(JOB, object.file->offset + interpreter->p_offset));
    if (stack && (stack->p_flags & PF_X))
        memory_let_stack_execute();
}
