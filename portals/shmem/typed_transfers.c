/* C's puts and gets, for each type and size. */
#include "portals/shmem/forms.h"

#include <limits.h>

// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are types

#define BLOCK(type) type *dest, const type *source, size_t nelems, int pe
#define STRIDED(type)                                                                              \
    type *dest, const type *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, int pe
#define BYTES(size)   sma_bytes(call, nelems, size)
#define STRIDES(size) ((struct strides){dst, sst, nelems, size})

#define DEFINE_BLOCKS(type, size, put, get)                                                        \
    DEFINE(void, put, sma_put(call, dest, source, BYTES(size), pe), BLOCK(type))                   \
    DEFINE(void, get, sma_get(call, dest, source, BYTES(size), pe), BLOCK(type))                   \
    DEFINE(void, put##_nbi, sma_start_put(call, dest, source, BYTES(size), pe, NON_BLOCKING),      \
           BLOCK(type))                                                                            \
    DEFINE(void, get##_nbi, sma_start_get(call, dest, source, BYTES(size), pe), BLOCK(type))
#define DEFINE_STRIDED(type, size, put, get)                                                       \
    DEFINE(void, put, sma_strided_put(call, dest, source, STRIDES(size), pe), STRIDED(type))       \
    DEFINE(void, get, sma_strided_get(call, dest, source, STRIDES(size), pe), STRIDED(type))

#define DEFINE_TYPED(type, name, unused)                                                           \
    DEFINE_BLOCKS(type, sizeof(type), name##_put, name##_get)                                      \
    DEFINE_STRIDED(type, sizeof(type), name##_iput, name##_iget)                                   \
    DEFINE(void, name##_p, sma_put(call, dest, &value, sizeof value, pe), type *dest, type value,  \
           int pe)                                                                                 \
    DEFINE(type, name##_g, type value; sma_get(call, &value, source, sizeof value, pe);            \
           return value, const type *source, int pe)
#define DEFINE_SIZED(bits)                                                                         \
    DEFINE_BLOCKS(void, bits / CHAR_BIT, put##bits, get##bits)                                     \
    DEFINE_STRIDED(void, bits / CHAR_BIT, iput##bits, iget##bits)

// NOLINTEND(bugprone-macro-parentheses)

SHMEM_TRANSFER_TYPES(DEFINE_TYPED, )
SHMEM_TRANSFER_SIZES(DEFINE_SIZED)
DEFINE_BLOCKS(void, 1, putmem, getmem)

__typeof__(shmem_put) shmem_put ALIAS_OF(shmem_put64);
__typeof__(shmem_get) shmem_get ALIAS_OF(shmem_get64);
__typeof__(shmem_iput) shmem_iput ALIAS_OF(shmem_iput64);
__typeof__(shmem_iget) shmem_iget ALIAS_OF(shmem_iget64);
