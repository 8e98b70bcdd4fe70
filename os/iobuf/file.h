/* An open file and its buffers. Whoever calls these holds the file's lock. */
#ifndef IOBUF_FILE_H
#define IOBUF_FILE_H

#include <pthread.h>
#include <stdint.h>
#include <sys/types.h>

#include "os/iobuf/params.h"

#define AT_POSITION (-1) /* as an offset: use and advance the file's own position */

enum manner {
    UNBUFFERED,
    PLACED,   /* iobuf keeps the position, and each buffer holds any one stretch of the file */
    APPENDED, /* writes queue in one buffer, and the kernel places them: O_APPEND, and %stdout */
    CONSUMED, /* %stdin, read ahead into one buffer */
};

struct tally {
    uint64_t calls, bytes; /* the program's */
    uint64_t transfers;    /* iobuf's own system calls */
};

/* It holds `length` of the file's bytes from `start` on. No two overlap. */
struct stretch {
    int64_t start;
    size_t length;
    size_t dirty_start, dirty_end; /* within it: exactly the bytes that the file lacks */
};

struct file {
    pthread_mutex_t lock;
    struct file *next_spare;
    /* From here on it is cleared for each use. */
    int references; /* descriptors */
    int fd;         /* one of them */
    char *name;
    dev_t device;
    ino_t inode;
    bool readable, writable;
    const struct settings *settings; /* or NULL, if it was never buffered */

    _Atomic enum manner manner;
    size_t size, count; /* of the buffers */
    char *memory;       /* all the buffers, end to end */
    struct stretch *stretches;
    size_t next_victim;
    int64_t position, kernel_position;
    int64_t read_end; /* where a sequential read would go on */
    size_t consumed;  /* of a CONSUMED file's buffer */

    int error; /* of a write that the program took for done. It is never cleared */
    struct tally reads, writes;
};

/* cache.c, for PLACED files. These return a count or a negated errno. */
int64_t cache_read(struct file *file, char *bytes, size_t length, int64_t offset);
int64_t cache_write(struct file *file, const char *bytes, size_t length, int64_t offset);
void cache_flush(struct file *file);

/* stream.c, for the others. */
int64_t stream_read(struct file *file, char *bytes, size_t length);
int64_t stream_write(struct file *file, const char *bytes, size_t length);
void stream_flush(struct file *file);

/* file.c */

/* Takes memory for the buffers. Without it, the file stays unbuffered. */
void file_start_buffering(struct file *file, enum manner manner, int64_t length);

/* Whether iobuf serves such a transfer. If not, the file is ready for the kernel to. */
bool file_takes(struct file *file, bool writes, int64_t offset);
int64_t file_read(struct file *file, char *bytes, size_t length, int64_t offset);
int64_t file_write(struct file *file, const char *bytes, size_t length, int64_t offset);
int64_t file_seek(struct file *file, int64_t offset, int whence);

/* Each does what the one before does, and more. A failure is left in `error`. */
void file_flush(struct file *file);  /* writes what the file lacks */
void file_settle(struct file *file); /* forgets what was read, and sets the kernel's position */
void file_stop_buffering(struct file *file);

/* One system call each, for cache.c and stream.c. They return a count or a negated errno. */
int64_t file_get(struct file *file, char *bytes, size_t length, int64_t offset);
int64_t file_put(struct file *file, const char *bytes, size_t length, int64_t offset);

/* Writes bytes that the program takes for written. A failure is left in `error`. */
void file_put_back(struct file *file, const char *bytes, size_t length, int64_t offset);

/* Prints a line on standard error, past any buffer. Control characters are shown as '?'. */
__attribute__((format(printf, 1, 2))) void say(const char *format, ...);

#endif
