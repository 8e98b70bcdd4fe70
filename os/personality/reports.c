#include "os/personality/reports.h"
#include "os/lib/format.h"
#include "os/personality/identity.h"
#include "os/personality/memory.h"

#include <cpuid.h>
#include <sys/mman.h>

#define KB               1024
#define LINE_BYTES       256
#define NS_PER_HUNDREDTH 10000000
#define BRAND_LEAF       0x80000002

static void append(struct text *text, const char *bytes, size_t length)
{
    if (text->length < text->room)
        memcpy(text->bytes + text->length, bytes, lesser(length, text->room - text->length));
    text->length += length;
}

__attribute__((format(printf, 2, 3))) static void print(struct text *text, const char *pattern, ...)
{
    char line[LINE_BYTES];
    va_list arguments;

    va_start(arguments, pattern);
    append(text, line, format_list(line, sizeof line, pattern, arguments));
    va_end(arguments);
}

void report_interrupts(struct text *text)
{
    static const struct {
        const char *label, *meaning;
        size_t offset;
    } rows[] = {
        {"NIC", "Portals interrupts", offsetof(struct qk_counters, nic_interrupts)},
        {"LOC", "Local timer interrupts", offsetof(struct qk_counters, timer_interrupts)},
        {"RES", "Rescheduling interrupts", offsetof(struct qk_counters, wake_interrupts)},
    };
    struct qk_counters counters[QK_MAX_CORES] = {0};

    print(text, "    ");
    for (uint32_t core = 0; core < this_node.cores; core++) {
        qk_call(QK_COUNTERS, core, (long)&counters[core], 0, 0);
        print(text, "       CPU%u", core);
    }
    for (size_t row = 0; row < sizeof rows / sizeof *rows; row++) {
        print(text, "\n%s:", rows[row].label);
        for (uint32_t core = 0; core < this_node.cores; core++)
            print(text, " %10lu", *(uint64_t *)((char *)&counters[core] + rows[row].offset));
        print(text, "   %s", rows[row].meaning);
    }
    print(text, "\n");
}

/* The C library counts the cores from this. */
void report_cores(struct text *text)
{
    print(text, "0-%u\n", this_node.cores - 1);
}

/* Those that programs choose their arithmetic by. */
static void print_flags(struct text *text)
{
    enum {
        EAX,
        EBX,
        ECX,
        EDX
    };
    static const struct {
        const char *name;
        unsigned leaf, word, bit;
    } flags[] = {
        {"sse", 1, EDX, bit_SSE},         {"sse2", 1, EDX, bit_SSE2},
        {"pni", 1, ECX, bit_SSE3},        {"ssse3", 1, ECX, bit_SSSE3},
        {"fma", 1, ECX, bit_FMA},         {"sse4_1", 1, ECX, bit_SSE4_1},
        {"sse4_2", 1, ECX, bit_SSE4_2},   {"popcnt", 1, ECX, bit_POPCNT},
        {"avx", 1, ECX, bit_AVX},         {"avx2", 7, EBX, bit_AVX2},
        {"avx512f", 7, EBX, bit_AVX512F},
    };

    print(text, "flags\t\t:");
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++) {
        unsigned words[4] = {0};

        __get_cpuid_count(flags[i].leaf, 0, &words[EAX], &words[EBX], &words[ECX], &words[EDX]);
        if (words[flags[i].word] & flags[i].bit)
            print(text, " %s", flags[i].name);
    }
}

void report_processors(struct text *text)
{
    uint64_t kilohertz = qk_scale(NS_PER_SECOND / 1000, this_node.clock.cycles_per_ns);
    unsigned highest, vendor[4] = {0}, brand[13] = {0};

    __get_cpuid(0, &highest, &vendor[0], &vendor[2], &vendor[1]);
    for (unsigned i = 0, *part = brand; i < 3; i++, part += 4)
        __get_cpuid(BRAND_LEAF + i, &part[0], &part[1], &part[2], &part[3]);
    for (uint32_t core = 0; core < this_node.cores; core++) {
        print(text, "processor\t: %u\nvendor_id\t: %s\nmodel name\t: %s\n", core, (char *)vendor,
              (char *)brand);
        print(text, "cpu MHz\t\t: %lu.%03lu\n", kilohertz / 1000, kilohertz % 1000);
        print(text, "physical id\t: 0\nsiblings\t: %u\ncore id\t\t: %u\ncpu cores\t: %u\n",
              this_node.cores, core, this_node.cores);
        print_flags(text);
        print(text, "\n\n");
    }
}

/* Like sysinfo's, the memory is the rank's share. */
void report_memory(struct text *text)
{
    uint64_t free = pages_free_bytes() / KB;

    print(text, "MemTotal:       %8lu kB\n", RANK_START->memory_bytes / KB);
    print(text, "MemFree:        %8lu kB\nMemAvailable:   %8lu kB\n", free, free);
    print(text, "Buffers:        %8u kB\nCached:         %8u kB\n", 0, 0);
    print(text, "SwapTotal:      %8u kB\nSwapFree:       %8u kB\n", 0, 0);
}

/* Idle time is not counted. */
void report_uptime(struct text *text)
{
    uint64_t hundredths = runtime_now() / NS_PER_HUNDREDTH;

    print(text, "%lu.%02lu 0.00\n", hundredths / 100, hundredths % 100);
}

void report_arguments(struct text *text)
{
    const char *word = job_at(JOB, JOB->arguments.offset);

    for (uint64_t i = 0; i < JOB->arguments.count; i++, word += strlen(word) + 1)
        append(text, word, strlen(word) + 1);
}

/* The C library finds the first thread's stack here. Which file a page came from is not kept. */
void report_mappings(struct text *text)
{
    for (uint64_t start = QK_RUNTIME_END, length; start < pages_end(); start += length) {
        unsigned rights = pages_rights(start);

        length = pages_alike(start, pages_end() - start);
        if (pages_are_mapped(start, PAGE_BYTES))
            print(text, "%08lx-%08lx %s%s%s%s 00000000 00:00 0\n", start, start + length,
                  rights & PROT_READ ? "r" : "-", rights & PROT_WRITE ? "w" : "-",
                  rights & PROT_EXEC ? "x" : "-",
                  pages_any_marked(start, PAGE_BYTES, PAGES_SHARED) ? "s" : "p");
    }
}

/* All of it is resident. */
static uint64_t mapped_bytes(void)
{
    return pages_end() - QK_RUNTIME_END - pages_free_bytes();
}

void report_sizes(struct text *text)
{
    uint64_t pages = mapped_bytes() / PAGE_BYTES;

    print(text, "%lu %lu 0 0 0 %lu 0\n", pages, pages, pages);
}

void report_status(struct text *text)
{
    uint64_t mapped = mapped_bytes() / KB;
    unsigned count = 0;

    FOR_EACH_THREAD (thread)
        count++;
    print(text, "Name:\t%s\nState:\tR (running)\n", threads[0]->name);
    print(text, "Tgid:\t%lu\nPid:\t%lu\nPPid:\t%lu\n", sys_getpid(), sys_getpid(), sys_getppid());
    print(text, "Uid:\t%u\t%u\t%u\t%u\n", JOB->uid, JOB->uid, JOB->uid, JOB->uid);
    print(text, "Gid:\t%u\t%u\t%u\t%u\n", JOB->gid, JOB->gid, JOB->gid, JOB->gid);
    print(text, "VmSize:\t%8lu kB\nVmRSS:\t%8lu kB\n", mapped, mapped);
    print(text, "THP_enabled:\t%u\n", RANK_START->page_bytes > PAGE_BYTES);
    print(text, "Threads:\t%u\nCpus_allowed:\t%x\n", count, threads[0]->allowed_cores);
}
