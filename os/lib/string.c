/* The part of <string.h> that the QK, the PCT and the personality use, in general registers. */
#include <stdint.h>
#include <string.h>

void *memcpy(void *restrict dest, const void *restrict src, size_t n)
{
    void *to = dest;
    size_t words = n / sizeof(uint64_t);
    size_t rest = n % sizeof(uint64_t);

    __asm__ volatile("rep movsq" : "+D"(to), "+S"(src), "+c"(words) : : "memory");
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(src), "+c"(rest) : : "memory");
    return dest;
}

void *memmove(void *dest, const void *src, size_t n)
{
    volatile uint8_t *to = dest;
    const uint8_t *from = src;

    for (size_t i = 0; i < n; i++) {
        size_t at = dest < src ? i : n - 1 - i;

        to[at] = from[at];
    }
    return dest;
}

/* Eight stores a turn clear a page several times faster than a string instruction in an emulator.
 */
void *memset(void *s, int c, size_t n)
{
    typedef uint64_t __attribute__((may_alias, aligned(1))) word;
    uint64_t pattern = (uint8_t)c * 0x0101010101010101ULL;
    word *next = s;

    for (; n >= 8 * sizeof *next; n -= 8 * sizeof *next, next += 8)
        next[0] = next[1] = next[2] = next[3] = next[4] = next[5] = next[6] = next[7] = pattern;
    __asm__ volatile("rep stosb" : "+D"(next), "+c"(n) : "a"(c) : "memory");
    return s;
}

int memcmp(const void *s1, const void *s2, size_t n)
{
    const uint8_t *left = s1;
    const uint8_t *right = s2;

    for (size_t i = 0; i < n; i++)
        if (left[i] != right[i])
            return left[i] - right[i];
    return 0;
}

size_t strlen(const char *s)
{
    size_t length = 0;

    while (s[length])
        length++;
    return length;
}

int strncmp(const char *s1, const char *s2, size_t n)
{
    for (size_t i = 0; i < n; i++)
        if (s1[i] != s2[i] || !s1[i])
            return (uint8_t)s1[i] - (uint8_t)s2[i];
    return 0;
}

int strcmp(const char *s1, const char *s2)
{
    return strncmp(s1, s2, SIZE_MAX);
}
