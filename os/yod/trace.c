#include "os/yod/trace.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stddef.h>
#include <sys/file.h>
#include <sys/param.h>
#include <unistd.h>

#define HEADER_BYTES     offsetof(struct io_request, payload)
#define SHOWN_DATA_BYTES 32
#define KERNEL_LARGEFILE 0100000 /* every open has it, and glibc calls it 0 */
#define MOST_ERRNO       4095

/*
 * A format has a letter for each thing shown. These take no argument:
 *   h  the handle            p  the first path, after its directory; or the handle if it is empty
 *   q  the second path       b  the bytes that were read or written
 * and each of these takes the next:
 *   d  decimal               x  hexadecimal             o  octal
 *   @  an offset, if any     w  a whence                f  open's flags
 *   c  a lock's command      t  a lock's type           k  flock's wish
 *   -  not shown
 */
static const struct {
    const char *name, *format;
} operations[] = {
    [IO_OPEN] = {"open", "pfo"},
    [IO_CLOSE] = {"close", "h"},
    [IO_READ] = {"read", "hbd@"},
    [IO_WRITE] = {"write", "hbd@"},
    [IO_SEEK] = {"seek", "hdw"},
    [IO_STAT] = {"stat", "px"},
    [IO_STATFS] = {"statfs", "p"},
    [IO_ACCESS] = {"access", "pox"},
    [IO_LIST] = {"list", "hd"},
    [IO_READLINK] = {"readlink", "pd"},
    [IO_REALPATH] = {"realpath", "p"},
    [IO_MKDIR] = {"mkdir", "po"},
    [IO_UNLINK] = {"unlink", "px"},
    [IO_RENAME] = {"rename", "pq-x"},
    [IO_LINK] = {"link", "pq-x"},
    [IO_SYMLINK] = {"symlink", "qp"},
    [IO_TRUNCATE] = {"truncate", "pd"},
    [IO_CHMOD] = {"chmod", "po"},
    [IO_SET_TIMES] = {"set_times", "pxdddd"},
    [IO_SYNC] = {"sync", "h"},
    [IO_SET_FLAGS] = {"set_flags", "hf"},
    [IO_LOCK] = {"lock", "hctwdd"},
    [IO_FLUSH] = {"flush", "hd"},
    [IO_FLOCK] = {"flock", "hk"},
    [IO_POLL] = {"poll", "hx"},
    [IO_NAME] = {"name", "hd"},
    [IO_ALLOCATE] = {"allocate", "hxdd"},
    [IO_ADVISE] = {"advise", "hddd"},
    [IO_CHOWN] = {"chown", "pxdd"},
    [IO_MKNOD] = {"mknod", "pox"},
    [IO_SYNC_ALL] = {"sync_all", "pd"},
    [IO_TMP_NAME] = {"tmp_name", "pdd"},
};

struct name {
    int64_t value;
    const char *text;
};

#define NAME(value) {value, #value}

static const struct name streams[] = {
    {IO_STDIN, "stdin"}, {IO_STDOUT, "stdout"}, {IO_STDERR, "stderr"}, {IO_PMI, "pmi"}, {0},
};
static const struct name whences[] = {
    NAME(SEEK_SET), NAME(SEEK_CUR), NAME(SEEK_END), NAME(SEEK_DATA), NAME(SEEK_HOLE), {0},
};
static const struct name lock_commands[] = {NAME(F_GETLK), NAME(F_SETLK), {0}};
static const struct name lock_types[] = {NAME(F_RDLCK), NAME(F_WRLCK), NAME(F_UNLCK), {0}};
static const struct name flock_wishes[] = {NAME(LOCK_SH), NAME(LOCK_EX), NAME(LOCK_UN), {0}};
static const struct name access_modes[] = {NAME(O_RDONLY), NAME(O_WRONLY), NAME(O_RDWR), {0}};

/* A flag of two bits comes before the flag that is one of them. */
static const struct name open_flags[] = {
    NAME(O_CREAT),    NAME(O_EXCL),    NAME(O_NOCTTY),  NAME(O_TRUNC),
    NAME(O_APPEND),   NAME(O_SYNC),    NAME(O_DSYNC),   NAME(O_NONBLOCK),
    NAME(O_DIRECT),   NAME(O_TMPFILE), NAME(O_NOATIME), NAME(O_DIRECTORY),
    NAME(O_NOFOLLOW), NAME(O_CLOEXEC), NAME(O_PATH),    {0},
};

static void print_name(struct buffer *text, const struct name *names, int64_t value)
{
    while (names->text && names->value != value)
        names++;
    if (names->text)
        buffer_print(text, "%s", names->text);
    else
        buffer_print(text, "%" PRId64, value);
}

static void print_open_flags(struct buffer *text, int64_t flags)
{
    print_name(text, access_modes, flags & O_ACCMODE);
    flags &= ~(O_ACCMODE | KERNEL_LARGEFILE);
    for (const struct name *flag = open_flags; flag->text; flag++) {
        if ((flags & flag->value) == flag->value) {
            buffer_print(text, "|%s", flag->text);
            flags &= ~flag->value;
        }
    }
    if (flags)
        buffer_print(text, "|%#" PRIx64, flags);
}

/* As a C string of plain ASCII, so that no name can break a line or command a terminal. */
static void print_quoted(struct buffer *text, const char *bytes, size_t length)
{
    static const char special[] = "\"\\\n\t\r", letters[] = "\"\\ntr";
    buffer_print(text, "\"");
    for (const char *byte = bytes; byte < bytes + length; byte++) {
        const char *found = memchr(special, *byte, sizeof special - 1);
        if (found)
            buffer_print(text, "\\%c", letters[found - special]);
        else if (*byte < ' ' || *byte > '~')
            buffer_print(text, "\\%03o", (unsigned char)*byte);
        else
            buffer_append(text, byte, 1);
    }
    buffer_print(text, "\"");
}

static size_t payload_bytes(const struct call *call)
{
    return call->request_bytes - HEADER_BYTES;
}

static size_t path_length(const struct call *call, size_t start)
{
    return strnlen(call->request.payload + start, payload_bytes(call) - start);
}

static void print_first_path(struct buffer *text, const struct call *call)
{
    const char *path = call->request.payload;
    size_t length = path_length(call, 0);
    if (length == 0 || (path[0] != '/' && call->request.handle != IO_NO_HANDLE)) {
        print_name(text, streams, call->request.handle);
        if (length == 0)
            return;
        buffer_print(text, ", ");
    }
    print_quoted(text, path, length);
}

static void print_second_path(struct buffer *text, const struct call *call)
{
    size_t start = MIN(path_length(call, 0) + 1, payload_bytes(call));
    print_quoted(text, call->request.payload + start, path_length(call, start));
}

static void print_data(struct buffer *text, const struct call *call)
{
    const char *bytes = call->data ?: call->request.payload;
    size_t length = call->data ? call_bytes_to_fetch(call) : payload_bytes(call);
    if (call->request.operation == IO_READ) {
        bytes = call->is_away ? NULL : call->output;
        length = bytes ? call->output_bytes : 0;
    }
    print_quoted(text, bytes ?: "", MIN(length, SHOWN_DATA_BYTES));
    if (length > SHOWN_DATA_BYTES)
        buffer_print(text, "...");
}

static void print_argument(struct buffer *text, char letter, int64_t value)
{
    switch (letter) {
    case 'x':
        buffer_print(text, "%#" PRIx64, value);
        break;
    case 'o':
        buffer_print(text, "%#" PRIo64, value);
        break;
    case 'f':
        print_open_flags(text, value);
        break;
    case 'w':
        print_name(text, whences, value);
        break;
    case 'c':
        print_name(text, lock_commands, value);
        break;
    case 'k':
        print_name(text, flock_wishes, value);
        break;
    case 't':
        print_name(text, lock_types, value);
        break;
    default:
        buffer_print(text, "%s%" PRId64, letter == '@' ? "at " : "", value);
    }
}

static void print_operands(struct buffer *text, const struct call *call, const char *format)
{
    const int64_t *argument = call->request.argument;
    for (const char *letter = format; *letter; letter++) {
        if (*letter == '-' || (*letter == '@' && *argument == IO_STREAM)) {
            argument++;
            continue;
        }
        buffer_print(text, "%s", letter == format ? "" : ", ");
        if (*letter == 'h')
            print_name(text, streams, call->request.handle);
        else if (*letter == 'p')
            print_first_path(text, call);
        else if (*letter == 'q')
            print_second_path(text, call);
        else if (*letter == 'b')
            print_data(text, call);
        else
            print_argument(text, *letter, *argument++);
    }
}

void trace_describe(struct buffer *text, const struct call *call)
{
    uint32_t number = call->request.operation;
    if (call->request_bytes < HEADER_BYTES) {
        buffer_print(text, "a request of %zu bytes", call->request_bytes);
        return;
    }
    bool is_known = number < COUNT_OF(operations) && operations[number].name;
    if (is_known)
        buffer_print(text, "%s(", operations[number].name);
    else
        buffer_print(text, "operation_%u(", number);
    print_operands(text, call, is_known ? operations[number].format : "hxxxxx");
    buffer_print(text, ")");
}

void trace_call(const struct call *call, int64_t result)
{
    struct buffer line = {0};
    buffer_print(&line, "yod: rank %u: ", call->rank);
    trace_describe(&line, call);
    const char *error = result < 0 && result >= -MOST_ERRNO ? strerrorname_np((int)-result) : NULL;
    if (result == CALL_WAITS)
        buffer_print(&line, " = ?\n");
    else if (error)
        buffer_print(&line, " = -1 %s (%s)\n", error, strerror((int)-result));
    else
        buffer_print(&line, " = %" PRId64 "\n", result);
    output_add(&call->streams->output, STDERR_FILENO, line.bytes, line.length);
    buffer_free(&line);
}
