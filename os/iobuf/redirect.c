/*
 * glibc's stdio makes its system calls from within, where no other library can stand in for them.
 * But it makes them through two tables of functions, which it exports. iobuf puts its own there.
 */
#include "os/iobuf/redirect.h"

#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "os/iobuf/table.h"
#include "os/iobuf/transfers.h"

#define TABLE_SLOTS 21 /* of glibc's struct _IO_jump_t */

static ssize_t (*real_read)(FILE *, void *, ssize_t);
static ssize_t (*real_write)(FILE *, const void *, ssize_t);
static int (*real_close)(FILE *);

static ssize_t read_for(FILE *stream, void *bytes, ssize_t length)
{
    ssize_t result;
    const struct iovec piece = {bytes, (size_t)length};
    return transfer(stream->_fileno, false, &piece, 1, AT_POSITION, &result)
               ? result
               : real_read(stream, bytes, length);
}

/* Like glibc's own, it writes all or marks the stream, and keeps the stream's offset. */
static ssize_t write_for(FILE *stream, const void *bytes, ssize_t length)
{
    ssize_t done = 0;
    while (done < length) {
        ssize_t result;
        const struct iovec rest = {(char *)bytes + done, (size_t)(length - done)};
        if (!transfer(stream->_fileno, true, &rest, 1, AT_POSITION, &result))
            return done + real_write(stream, rest.iov_base, length - done);
        if (result < 0) {
            stream->_flags |= _IO_ERR_SEEN;
            break;
        }
        done += result;
        if (stream->_offset >= 0)
            stream->_offset += result;
    }
    return done;
}

static off_t seek_for(FILE *stream, off_t offset, int whence)
{
    return lseek(stream->_fileno, offset, whence);
}

static int stat_for(FILE *stream, struct stat *status)
{
    return fstat(stream->_fileno, status);
}

static int close_for(FILE *stream)
{
    int error = table_forget(stream->_fileno);
    int result = real_close(stream);
    return error ? (int)as_result(error) : result;
}

static bool replace(void **table, const char *name, void *replacement)
{
    void *original = dlsym(RTLD_NEXT, name);
    for (size_t i = 0; original && i < TABLE_SLOTS; i++) {
        if (table[i] == original) {
            table[i] = replacement;
            return true;
        }
    }
    return false;
}

/* Says whether the loader made the page at `page` read-only once it had relocated it. */
static int is_sealed(struct dl_phdr_info *object, size_t size __attribute__((unused)), void *page)
{
    uintptr_t mask = ~(uintptr_t)(getpagesize() - 1);
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        uintptr_t start = object->dlpi_addr + object->dlpi_phdr[i].p_vaddr;
        if (object->dlpi_phdr[i].p_type == PT_GNU_RELRO && (uintptr_t)page >= (start & mask) &&
            (uintptr_t)page < ((start + object->dlpi_phdr[i].p_memsz) & mask))
            return true;
    }
    return false;
}

static bool protect(void **table, int rights)
{
    size_t page_bytes = (size_t)getpagesize();
    for (char *page = (char *)table - (uintptr_t)table % page_bytes;
         page < (char *)(table + TABLE_SLOTS); page += page_bytes)
        if (dl_iterate_phdr(is_sealed, page) && mprotect(page, page_bytes, rights) < 0)
            return false;
    return true;
}

static bool redirect_table(const char *name)
{
    void **table = dlsym(RTLD_NEXT, name);
    return table && protect(table, PROT_READ | PROT_WRITE) &&
           replace(table, "_IO_file_read", read_for) &&
           replace(table, "_IO_file_write", write_for) &&
           replace(table, "_IO_file_seek", seek_for) && replace(table, "_IO_file_stat", stat_for) &&
           replace(table, "_IO_file_close", close_for) && protect(table, PROT_READ);
}

bool stdio_redirect(void)
{
    real_read = dlsym(RTLD_NEXT, "_IO_file_read");
    real_write = dlsym(RTLD_NEXT, "_IO_file_write");
    real_close = dlsym(RTLD_NEXT, "_IO_file_close");
    return redirect_table("_IO_file_jumps") && redirect_table("_IO_wfile_jumps");
}

static bool has_letter(const char *mode, char letter)
{
    return memchr(mode, letter, strcspn(mode, ",")) != NULL;
}

/* With "m" a stream maps its file, and has a table that glibc does not export. */
static FILE *adopted(FILE *stream, const char *path, const char *mode)
{
    int flags = has_letter(mode, '+') ? O_RDWR : *mode == 'r' ? O_RDONLY : O_WRONLY;
    if (stream)
        table_adopt(fileno(stream), path ?: "", flags | (*mode == 'a' ? O_APPEND : 0),
                    path && !has_letter(mode, 'm'));
    return stream;
}

EXPORT FILE *fopen(const char *path, const char *mode)
{
    if (*mode == 'w')
        table_apply_to_path(AT_FDCWD, path, file_settle);
    return adopted(REAL(fopen)(path, mode), path, mode);
}
ALIAS(fopen64, fopen);

EXPORT FILE *freopen(const char *path, const char *mode, FILE *stream)
{
    REAL(fflush)(stream);
    table_forget(stream->_fileno);
    if (path && *mode == 'w')
        table_apply_to_path(AT_FDCWD, path, file_settle);
    return adopted(REAL(freopen)(path, mode, stream), path, mode);
}
ALIAS(freopen64, freopen);

/* For "a", glibc sets O_APPEND from within. */
EXPORT FILE *fdopen(int fd, const char *mode)
{
    if (has_letter(mode, 'm') || (*mode == 'a' && !(fcntl(fd, F_GETFL) & O_APPEND)))
        table_apply(fd, file_stop_buffering);
    return REAL(fdopen)(fd, mode);
}
