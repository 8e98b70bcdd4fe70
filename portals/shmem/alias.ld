/* Cray's name for libshmem. The linker reads this in place of an archive. */
INPUT(AS_NEEDED(-lshmem -lportals))
