#include "machine/linux/shepherd/fault.h"

#include "machine/linux/shepherd/shepherd.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/procfs.h>
#include <sys/reg.h>
#include <unistd.h>

#define NOTE_ALIGNMENT 4

static bool read_at(int fd, uint64_t offset, void *into, size_t length)
{
    return pread(fd, into, length, (off_t)offset) == (ssize_t)length;
}

/* Reads the first note of a type. The notes are the first segment, the dying thread's foremost. */
static bool read_note(int core, uint32_t type, void *into, size_t length)
{
    Elf64_Ehdr file;
    Elf64_Phdr notes;
    Elf64_Nhdr note;

    if (!read_at(core, 0, &file, sizeof file) || !read_at(core, file.e_phoff, &notes, sizeof notes))
        return false;
    for (uint64_t at = 0; at < notes.p_filesz; at += roundup(note.n_descsz, NOTE_ALIGNMENT)) {
        if (!read_at(core, notes.p_offset + at, &note, sizeof note))
            return false;
        at += sizeof note + roundup(note.n_namesz, NOTE_ALIGNMENT);
        if (note.n_type == type)
            return read_at(core, notes.p_offset + at, into, length);
    }
    return false;
}

/* A positive code marks a signal that the kernel raised, and no process sent. */
static bool is_fault(const siginfo_t *cause)
{
    int number = cause->si_signo;

    return cause->si_code > 0 && (number == SIGSEGV || number == SIGBUS || number == SIGILL ||
                                  number == SIGFPE || number == SIGTRAP);
}

void find_fault(pid_t pid, struct load_rank_end *end)
{
    struct elf_prstatus thread;
    char path[PATH_MAX];
    siginfo_t cause;
    int core;

    snprintf(path, sizeof path, CORE_FOLDER "/%d", pid);
    core = open(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW);
    if (core < 0)
        return;
    if (read_note(core, NT_SIGINFO, &cause, sizeof cause) && is_fault(&cause) &&
        read_note(core, NT_PRSTATUS, &thread, sizeof thread)) {
        end->faulted = true;
        end->address = (uintptr_t)cause.si_addr;
        end->pc = thread.pr_reg[RIP];
    }
    close(core);
}
