/* Checking the pointers that the program passes. */
#include "os/personality/memory.h"
#include "os/personality/pool.h"

/* It may also pass back what it was given of the runtime's: the vDSO, and a few strings. */
bool can_read(const void *address, size_t length)
{
    uint64_t start = (uint64_t)address;

    if (start >= QK_RUNTIME_START && start < QK_RUNTIME_END)
        return length <= QK_RUNTIME_END - start;
    return length == 0 || pages_allow(start, length, PROT_READ) || is_in_pool(start, length);
}

bool can_write(const void *address, size_t length)
{
    uint64_t start = (uint64_t)address;

    return length == 0 || pages_allow(start, length, PROT_WRITE) || is_in_pool(start, length);
}

bool is_withdrawn(const void *address, size_t length, unsigned rights)
{
    return length && pages_are_valid((uint64_t)address, length) &&
           !pages_allow((uint64_t)address, length, rights);
}

long string_length(const char *string, size_t limit)
{
    for (size_t length = 0; length < limit; length++) {
        bool enters_page = length == 0 || (uint64_t)&string[length] % PAGE_BYTES == 0;

        if (enters_page && !can_read(&string[length], 1))
            return -EFAULT;
        if (!string[length])
            return (long)length;
    }
    return -ENAMETOOLONG;
}

long copy_out(void *to, const void *from, size_t length)
{
    if (!can_write(to, length))
        return -EFAULT;
    memcpy(to, from, length);
    return 0;
}
