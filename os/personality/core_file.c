/* The ELF core file of a rank that a signal ends: its memory, and the thread that took the signal.
 */
#include "os/lib/format.h"
#include "os/personality/identity.h"
#include "os/personality/memory.h"
#include "os/personality/paths.h"
#include "os/personality/program.h"
#include "os/personality/signals.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/procfs.h>

#define PIECE_BYTES   65536UL /* one that is all zeros is left as a hole */
#define MOST_SEGMENTS (PN_XNUM - 2)

extern const char runtime_data_start[];

static struct {
    int fd;
    long error; /* the first, as a call returns it */
} core;

static void note_result(long result)
{
    if (result < 0 && !core.error)
        core.error = result;
}

/* Returns the offset that follows. */
static uint64_t put(uint64_t offset, const void *bytes, size_t length)
{
    for (size_t done = 0; done < length && !core.error;) {
        long result = file_write(file_of(core.fd), (const char *)bytes + done, length - done,
                                 (int64_t)(offset + done));

        note_result(result ?: -EIO);
        done += result;
    }
    return offset + length;
}

static uint64_t put_note(uint64_t offset, uint32_t type, const void *bytes, uint32_t length)
{
    struct {
        Elf64_Nhdr header;
        char name[8];
    } note = {{sizeof "CORE", length, type}, "CORE"};

    return round_up(put(put(offset, &note, sizeof note), bytes, length), sizeof(Elf64_Word));
}

static uint64_t put_notes(uint64_t offset, int number, const struct qk_registers *r)
{
    static struct vector_state vectors;
    struct elf_prstatus status = {.pr_cursig = (short)number, .pr_pid = this_thread()->id};
    struct elf_prpsinfo process = {
        .pr_pid = (int)sys_getpid(), .pr_uid = JOB->uid, .pr_gid = JOB->gid};
    struct user_regs_struct registers = {.r15 = r->r15,
                                         .r14 = r->r14,
                                         .r13 = r->r13,
                                         .r12 = r->r12,
                                         .r11 = r->r11,
                                         .r10 = r->r10,
                                         .r9 = r->r9,
                                         .r8 = r->r8,
                                         .rbp = r->rbp,
                                         .rdi = r->rdi,
                                         .rsi = r->rsi,
                                         .rdx = r->rdx,
                                         .rcx = r->rcx,
                                         .rbx = r->rbx,
                                         .rax = r->rax,
                                         .orig_rax = -1,
                                         .rip = r->rip,
                                         .cs = r->cs,
                                         .eflags = r->rflags,
                                         .rsp = r->rsp,
                                         .ss = r->ss,
                                         .fs_base = this_thread()->fs_base};

    memcpy(&status.pr_reg, &registers, sizeof registers);
    memcpy(process.pr_fname, threads[0]->name, sizeof process.pr_fname);
    format(process.pr_psargs, sizeof process.pr_psargs, "%s", program_path());
    save_vector_state(&vectors, false);
    offset = put_note(offset, NT_PRSTATUS, &status, sizeof status);
    offset = put_note(offset, NT_PRPSINFO, &process, sizeof process);
    offset = put_note(offset, NT_AUXV, auxiliary_vector.iov_base, auxiliary_vector.iov_len);
    return put_note(offset, NT_FPREGSET, &vectors, sizeof(struct user_fpregs_struct));
}

/* A debugger takes code from the files that it came from. */
static bool is_wanted(uint64_t page)
{
    bool is_code =
        (pages_rights(page) & PROT_EXEC) && pages_any_marked(page, PAGE_BYTES, PAGES_FILE);

    return (pages_rights(page) & PROT_READ) && !is_code;
}

/* Moves on to the next run of memory. The first is the runtime's text, which holds the vDSO. */
static bool next_run(Elf64_Phdr *run)
{
    uint64_t start = run->p_vaddr + run->p_memsz, end = (uint64_t)runtime_data_start;

    if (start == 0) {
        start = QK_RUNTIME_START;
    } else {
        for (start = start < QK_RUNTIME_END ? QK_RUNTIME_END : start;
             start < pages_end() && !is_wanted(start);)
            start += PAGE_BYTES;
        for (end = start; end < pages_end() && is_wanted(end);)
            end += PAGE_BYTES;
    }
    run->p_offset += run->p_filesz;
    run->p_vaddr = start;
    run->p_filesz = run->p_memsz = end - start;
    return start < end;
}

static bool is_zero(const uint64_t *words, size_t bytes)
{
    for (size_t i = 0; i < bytes / sizeof *words; i++)
        if (words[i])
            return false;
    return true;
}

static void put_run(const Elf64_Phdr *run)
{
    for (uint64_t done = 0; done < run->p_memsz; done += PIECE_BYTES) {
        const void *piece = (const void *)(run->p_vaddr + done);
        size_t length = lesser(run->p_memsz - done, PIECE_BYTES);

        if (!is_zero(piece, length))
            put(run->p_offset + done, piece, length);
    }
}

static void put_all(int number, const struct qk_registers *registers)
{
    Elf64_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_CORE,
        .e_machine = EM_X86_64,
        .e_version = EV_CURRENT,
        .e_phoff = sizeof header,
        .e_ehsize = sizeof header,
        .e_phentsize = sizeof(Elf64_Phdr),
        .e_phnum = 1,
    };
    Elf64_Phdr notes = {.p_type = PT_NOTE}, run = {0};

    while (header.e_phnum <= MOST_SEGMENTS && next_run(&run))
        header.e_phnum++;
    notes.p_offset = sizeof header + header.e_phnum * sizeof run;
    notes.p_filesz = put_notes(notes.p_offset, number, registers) - notes.p_offset;
    uint64_t table = put(put(0, &header, sizeof header), &notes, sizeof notes);

    run = (Elf64_Phdr){.p_type = PT_LOAD, .p_flags = PF_R | PF_W, .p_align = PAGE_BYTES};
    run.p_offset = round_up(notes.p_offset + notes.p_filesz, PAGE_BYTES);
    for (int i = 1; i < header.e_phnum && next_run(&run); i++) {
        table = put(table, &run, sizeof run);
        put_run(&run);
    }
    note_result(sys_ftruncate(core.fd, (int64_t)(run.p_offset + run.p_filesz)));
}

bool wants_core_file(int number)
{
    uint64_t dumping = signal_bit(SIGQUIT) | signal_bit(SIGILL) | signal_bit(SIGTRAP) |
                       signal_bit(SIGABRT) | signal_bit(SIGBUS) | signal_bit(SIGFPE) |
                       signal_bit(SIGSEGV) | signal_bit(SIGSYS);

    return (JOB->flags & JOB_CORE_FILES) && (dumping & signal_bit(number));
}

/* Another rank's end can kill this one at any point, so the file gets its name only when whole. */
long leave_core_file(int number, const struct qk_registers *registers)
{
    static char path[PATH_MAX], draft[PATH_MAX];

    keep_lock_for_good();
    sys_close(MAX_DESCRIPTORS - 1); /* in case the program has used them all */
    format(path, sizeof path, "%s/core.%u", (const char *)job_at(JOB, JOB->directory),
           RANK_START->rank);
    format(draft, sizeof draft, "%s.part", path);
    core.fd = (int)sys_open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW, S_IRUSR | S_IWUSR);
    if (core.fd < 0)
        return core.fd;
    put_all(number, registers);
    note_result(sys_close(core.fd));
    note_result(core.error ?: sys_rename(draft, path));
    if (core.error)
        sys_unlink(draft);
    return core.error;
}
