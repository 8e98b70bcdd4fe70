#include "stamp.h"

#include <string.h>

#define GOLDEN     0x9e3779b97f4a7c15ULL /* 2^64 over the golden ratio */
#define WORD_BYTES sizeof(uint64_t)

/* Folding the halves makes even the first byte depend on all of the key. */
static uint64_t first_word(uint64_t key)
{
    uint64_t word = (key + 1) * GOLDEN;
    return word ^ word >> 32;
}

void stamp_fill(void *buffer, size_t bytes, uint64_t key)
{
    unsigned char *at = buffer;
    uint64_t word = first_word(key);
    for (; bytes >= WORD_BYTES; bytes -= WORD_BYTES, at += WORD_BYTES, word += GOLDEN)
        memcpy(at, &word, WORD_BYTES);
    const uint64_t tail = word;
    memcpy(at, &tail, bytes);
}

bool stamp_holds(const void *buffer, size_t bytes, uint64_t key)
{
    const unsigned char *at = buffer;
    uint64_t word = first_word(key);
    for (; bytes >= WORD_BYTES; bytes -= WORD_BYTES, at += WORD_BYTES, word += GOLDEN)
        if (memcmp(at, &word, WORD_BYTES) != 0)
            return false;
    const uint64_t tail = word;
    return memcmp(at, &tail, bytes) == 0;
}
