/* Does the one forbidden thing that its argument names. It returns only if that was allowed. */
#include "kernel_show.h"
#include "os/include/qk.h"
#include "os/qk/layout.h"

#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char *deed;

static bool is(const char *name)
{
    return strcmp(deed, name) == 0;
}

static void poke(uint64_t address)
{
    *(volatile char *)address = 0;
}

static void do_nothing(int number)
{
    (void)number;
}

/* There is memory below the stack, so only the kernel's own check can save it. */
static void overflow_signal_stack(void)
{
    sigaltstack(&(stack_t){.ss_sp = map_pages(4) + 3 * PAGE, .ss_size = PAGE / 2}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = do_nothing, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
}

/* The array's first byte would lie in the middle of the mapping. */
static __attribute__((noinline)) void leap_over_guard(void)
{
    const char *middle = map_pages(1024) + 512 * PAGE;
    char array[(const char *)__builtin_frame_address(0) - middle];

    poke((uint64_t)array);
}

static void misuse_memory(void)
{
    static char data[] = {(char)0xc3}; /* a return instruction */

    if (is("read-kernel"))
        data[0] = *(volatile char *)(KERNEL_OFFSET + MEGABYTE);
    if (is("write-physical"))
        poke(DIRECT_MAP);
    if (is("write-text"))
        poke((uint64_t)__builtin_return_address(0));
    if (is("write-personality"))
        poke(QK_RUNTIME_IMAGE);
    if (is("write-image"))
        poke(QK_SHARED_VIEW);
    if (is("write-nic"))
        poke(QK_DEVICE_VIEW);
    if (is("run-data"))
        ((void (*)(void))data)();
    if (is("overrun-stack"))
        __asm__ volatile("1: push %rax; jmp 1b");
    if (is("leap-over-guard"))
        leap_over_guard();
    if (is("overrun-signal-stack"))
        overflow_signal_stack();
}

static void misuse_processor(void)
{
    if (is("cli"))
        __asm__ volatile("cli");
    if (is("hlt"))
        __asm__ volatile("hlt");
    if (is("port"))
        __asm__ volatile("outb %al, $0x80");
    if (is("page-table"))
        __asm__ volatile("mov %rax, %cr3");
    if (is("interrupt"))
        __asm__ volatile("int %0" : : "i"(VECTOR_NIC));
    if (is("lose-gs"))
        __asm__ volatile("mov %0, %%gs" : : "r"(USER_DATA));
    if (is("false-return"))
        __asm__ volatile("xor %%esp, %%esp; syscall" : : "a"(SYS_rt_sigreturn));
    if (is("ud2"))
        __asm__ volatile("ud2");
    if (is("int3"))
        __asm__ volatile("int3");
    if (is("divide"))
        __asm__ volatile("div %0" : : "c"(0) : "rax", "rdx");
}

int main(int count, char **arguments)
{
    deed = arguments[count - 1];
    misuse_memory();
    misuse_processor();
    return 0;
}
