/*
 * Prints the flags that CMPXCHG16B leaves. Stock QEMU 7.2 can fill them with an earlier operand,
 * and Linux's allocator panics if an interrupt saves and restores those.
 */
#include <stdint.h>
#include <stdio.h>

int main(void)
{
    _Alignas(16) uint64_t pair[2] = {0};
    uint64_t flags = 1, operand = 0x12340000;

    __asm__ volatile("add $-128, %%rsp; pushf; popf; add %[operand], %[flags];"
                     "cmpxchg16b (%[pair]); pushf; pop %[flags]; sub $-128, %%rsp"
                     : [flags] "+r"(flags)
                     : [operand] "r"(operand), [pair] "r"(pair), "a"(0), "b"(0), "c"(0), "d"(0)
                     : "cc", "memory");
    printf("%#lx\n", flags);
    return 0;
}
