#include "os/yod/text_file.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdlib.h>
#include <unistd.h>

#define UTF8_MARK "\xef\xbb\xbf"

/* Leaves the text alone if it is not UTF-16 after all. */
static void convert_from_utf16(struct buffer *text)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return;
    size_t left = text->length, room = 2 * text->length;
    struct buffer result = {.bytes = allocate(room + 1, 1), .capacity = room + 1};
    char *from = text->bytes, *to = result.bytes;
    bool is_whole = iconv(converter, &from, &left, &to, &room) != (size_t)-1;
    iconv_close(converter);
    result.length = (size_t)(to - result.bytes);
    buffer_free(is_whole ? text : &result);
    if (is_whole)
        *text = result;
}

char *text_file_read(struct text_file *file, const char *path, size_t most_mebibytes)
{
    *file = (struct text_file){.path = path};
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return text_of("cannot read %s: %s", path, strerror(errno));
    do
        errno = 0;
    while (buffer_read(&file->text, fd) > 0 && file->text.length <= most_mebibytes * MIB);
    int error = errno;
    close(fd);
    if (error)
        return text_of("cannot read %s: %s", path, strerror(error));
    if (file->text.length > most_mebibytes * MIB)
        return text_of("%s is longer than %zu MiB", path, most_mebibytes);
    if (starts_with(file->text.bytes, "\xff\xfe") || starts_with(file->text.bytes, "\xfe\xff"))
        convert_from_utf16(&file->text);
    if (strlen(file->text.bytes) < file->text.length)
        return text_of("%s is not text; save it as UTF-8", path);
    file->rest = file->text.bytes;
    if (starts_with(file->rest, UTF8_MARK))
        file->rest += strlen(UTF8_MARK);
    return NULL;
}

char *text_file_line(struct text_file *file)
{
    while (*file->rest) {
        char *line = file->rest + strspn(file->rest, " \t");
        char *end = line + strcspn(line, "\r\n");
        file->rest = end + (starts_with(end, "\r\n") ? 2 : *end != '\0');
        file->line_number++;
        while (end > line && isblank((unsigned char)end[-1]))
            end--;
        *end = '\0';
        if (*line && *line != '#')
            return line;
    }
    return NULL;
}

char *text_file_blame(const struct text_file *file, char *complaint)
{
    char *whole =
        complaint ? text_of("%s, line %u: %s", file->path, file->line_number, complaint) : NULL;
    free(complaint);
    return whole;
}
