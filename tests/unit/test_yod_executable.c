/* yod's checks of ELF files. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <elf.h>
#include <stdlib.h>

#include "os/yod/executable.h"
#include "os/yod/support.h"

#define LOADER "/lib/loader"

struct sample {
    Elf64_Ehdr header;
    Elf64_Phdr interpreter, text, data;
    char loader[16];
};

static const struct sample good = {
    .header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB},
               .e_type = ET_DYN,
               .e_machine = EM_X86_64,
               .e_entry = 0x1000,
               .e_phoff = sizeof(Elf64_Ehdr),
               .e_phentsize = sizeof(Elf64_Phdr),
               .e_phnum = 3},
    .interpreter = {PT_INTERP, .p_offset = offsetof(struct sample, loader),
                    .p_filesz = sizeof LOADER},
    .text = {PT_LOAD, PF_R | PF_X, .p_vaddr = 0x1000, .p_filesz = sizeof good, .p_memsz = 0x1000},
    .data = {PT_LOAD, PF_R | PF_W, .p_vaddr = 0x3000, .p_memsz = 0x1800},
    .loader = LOADER,
};

#define ASSERT_REFUSED(field, value, words)                                                        \
    do {                                                                                           \
        struct sample sample = good;                                                               \
        sample.field = value;                                                                      \
        assert_problem(&sample, sizeof sample, words);                                             \
    } while (0)

/* Inspects an exact copy, so that ASan sees any read past the end. */
static const char *problem_of(const void *bytes, size_t size)
{
    struct executable executable;
    void *copy = memcpy(allocate(size, 1), bytes, size);
    const char *problem = executable_inspect(copy, size, &executable);
    free(copy);
    return problem ? problem : "nothing";
}

static void assert_problem(const void *bytes, size_t size, const char *words)
{
    const char *problem = problem_of(bytes, size);
    if (!strstr(problem, words))
        fail_msg("expected '%s' in '%s'", words, problem);
}

static void a_good_file_is_measured(void **state __attribute__((unused)))
{
    struct executable executable;
    assert_null(executable_inspect(&good, sizeof good, &executable));
    assert_string_equal(executable.interpreter, LOADER);
    assert_true(executable.has_entry);
    assert_int_equal(executable.span_bytes, 0x4000);
    assert_int_equal(executable.writable_bytes, 0x1800);
}

static void a_cut_anywhere_is_seen(void **state __attribute__((unused)))
{
    assert_problem("", 0, "empty");
    for (size_t size = 1; size < sizeof good; size++)
        assert_problem(&good, size, "truncated");
}

static void foreign_files_are_named(void **state __attribute__((unused)))
{
    assert_problem("#!/bin/sh\n", 10, "script");
    assert_problem("MZ", 2, "not an ELF");
    ASSERT_REFUSED(header.e_ident[EI_CLASS], ELFCLASS32, "32-bit");
    ASSERT_REFUSED(header.e_ident[EI_OSABI], ELFOSABI_FREEBSD, "operating system");
    ASSERT_REFUSED(header.e_machine, EM_AARCH64, "architecture");
    ASSERT_REFUSED(header.e_type, ET_REL, "object file");
    ASSERT_REFUSED(header.e_type, ET_CORE, "not an executable");
}

static void damage_is_seen(void **state __attribute__((unused)))
{
    ASSERT_REFUSED(header.e_phoff, UINT64_MAX, "truncated");
    ASSERT_REFUSED(header.e_phnum, 1, "damaged");
    ASSERT_REFUSED(interpreter.p_filesz, sizeof LOADER - 1, "damaged");
    ASSERT_REFUSED(text.p_memsz, 1, "damaged");
    ASSERT_REFUSED(text.p_vaddr, 0x1001, "damaged");
    ASSERT_REFUSED(data.p_memsz, UINT64_MAX, "damaged");
}

static void no_byte_leads_out_of_the_file(void **state __attribute__((unused)))
{
    for (size_t i = 0; i < sizeof good; i++) {
        for (unsigned bit = 0; bit < 8; bit++) {
            struct sample sample = good;
            ((unsigned char *)&sample)[i] ^= 1U << bit;
            const char *problem = problem_of(&sample, sizeof sample);
            if (i < SELFMAG)
                assert_string_equal(problem, "is not an ELF file");
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_good_file_is_measured),       cmocka_unit_test(a_cut_anywhere_is_seen),
        cmocka_unit_test(foreign_files_are_named),       cmocka_unit_test(damage_is_seen),
        cmocka_unit_test(no_byte_leads_out_of_the_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
