/* Looks at the registers that it starts with, and fills them all as it ends. Enter at first_look.
 */
#include "kernel_show.h"

#include <stdint.h>
#include <sys/syscall.h>

#define GENERAL   "rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15"
#define SELECTORS "ds, es, fs, gs"
#define VECTORS   "0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15"

static uint64_t general[15] __attribute__((used));
static uint16_t selectors[4] __attribute__((used));
static struct {
    _Alignas(64) uint16_t x87_control;
    char x87_rest[22];
    uint32_t mxcsr, mxcsr_mask;
    char x87_and_sse[480], header[64], avx[256];
} vectors __attribute__((used));

/* clang-format off */
__asm__(".globl first_look; first_look:"
        ".set at, 0; .irp r, " GENERAL "; mov %\\r, general + at(%rip); .set at, at + 8; .endr;"
        ".set at, 0; .irp r, " SELECTORS "; mov %\\r, selectors + at(%rip); .set at, at + 2; .endr;"
        "mov $7, %eax; xor %edx, %edx; xsave64 vectors(%rip); jmp _start");

/* It leaves %gs alone, which the personality needs for the last call. */
static _Noreturn void end_untidily(void)
{
    const uint32_t round_to_zero = 0x7f80;

    __asm__ volatile(".irp n, " VECTORS "; vpcmpeqb %%ymm\\n, %%ymm\\n, %%ymm\\n; .endr;"
                     ".rept 8; fldpi; .endr; ldmxcsr %0;"
                     ".irp r, " GENERAL "; mov $-1, %%\\r; .endr;"
                     "mov %%ss, %%eax; .irp r, ds, es, fs; mov %%eax, %%\\r; .endr;"
                     "mov %1, %%eax; xor %%edi, %%edi; syscall"
                     : : "m"(round_to_zero), "i"(SYS_exit_group));
    __builtin_unreachable();
}
/* clang-format on */

int main(void)
{
    FACT(all_are((const char *)general, sizeof general, 0));
    FACT(all_are((const char *)selectors, sizeof selectors, 0));
    FACT(vectors.x87_control == 0x37f && vectors.mxcsr == 0x1f80);
    FACT(all_are(vectors.x87_rest, sizeof vectors.x87_rest, 0));
    FACT(all_are(vectors.x87_and_sse, sizeof vectors.x87_and_sse, 0));
    FACT(all_are(vectors.avx, sizeof vectors.avx, 0));
    fflush(stdout);
    end_untidily();
}
