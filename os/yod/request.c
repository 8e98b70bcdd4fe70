#include "os/yod/request.h"

#include <stdlib.h>
#include <sys/param.h>

#include "os/yod/site.h"

#define LOAD_FILE_MEBIBYTES 1

static void *keep(struct request *request, void *block)
{
    request->blocks = resize(request->blocks, request->block_count + 1, sizeof block);
    return request->blocks[request->block_count++] = block;
}

/* Cuts a line into words where it lies, with quotes, backslashes and comments as in a shell. */
static char *split(char *line, char **words)
{
    for (char *to = line; *(line += strspn(line, " \t")) && *line != '#'; *to++ = '\0') {
        char quote = 0;
        for (*words++ = to; *line && (quote || !strchr(" \t", *line)); line++) {
            if (*line == '\\' && quote != '\'' && line[1] && (!quote || strchr("\"\\", line[1])))
                *to++ = *++line;
            else if (quote ? *line == quote : *line == '"' || *line == '\'')
                quote = (char)(quote ? 0 : *line);
            else
                *to++ = *line;
        }
        if (quote)
            return text_of("a %c is not closed", quote);
        line += *line != '\0';
    }
    return NULL;
}

static char *read_load_file(struct request *request)
{
    struct options *options = &request->options;
    struct text_file *file = &request->load_file;
    char *complaint = text_file_read(file, options->load_file, LOAD_FILE_MEBIBYTES);
    for (char *line; !complaint && (line = text_file_line(file));) {
        char **words = keep(request, allocate(strlen(line) + 1, sizeof *words));
        complaint = split(line, words);
        if (!complaint)
            complaint = options_add_part(options, words + (strcmp(words[0], "yod") == 0));
        complaint = text_file_blame(file, complaint);
    }
    if (!complaint && options->part_count == 0)
        return text_of("%s names no program", file->path);
    return complaint;
}

/* Rewrites the options that only mpiexec has, up to the program. Returns the words that are left.
 */
static char *const *respell(struct request *request, char *const *from, char **to)
{
    while (*from && **from == '-' && strcmp(*from, "--") != 0) {
        const char *name = *from + strspn(*from, "-");
        if (strcmp(name, "ppn") == 0 && from[1]) {
            *to++ = keep(request, text_of("-VN%s", from[1]));
            from += 2;
        } else if (strcmp(name, "genv") == 0 && from[1] && from[2]) {
            *to++ = "-setenv";
            *to++ = keep(request, text_of("%s=%s", from[1], from[2]));
            from += 3;
        } else if (strcmp(name, "l") == 0 || strcmp(name, "version") == 0) {
            *to++ = *name == 'l' ? "-label" : "-Version";
            from++;
        } else {
            bool has_value = option_has_value(*from);
            *to++ = *from++;
            if (has_value && *from)
                *to++ = *from++;
        }
    }
    while (*from && strcmp(*from, ":") != 0)
        *to++ = *from++;
    return from;
}

/* Programs are separated by colons, and the first one's options are the others' defaults. */
static char *read_mpiexec(struct request *request, char *const *words, size_t count)
{
    char *complaint = NULL;
    for (bool is_first = true; !complaint && (is_first || *words++); is_first = false) {
        char **own = keep(request, allocate(count + 1, sizeof *own));
        words = respell(request, words, own);
        complaint = (is_first ? options_parse : options_add_part)(&request->options, own);
    }
    return complaint;
}

static char *read_command_line(struct request *request, char *const *words)
{
    const char *name = words[0] ? basename(*words++) : "";
    size_t count = 0;
    while (words[count])
        count++;
    if (strcmp(name, "mpiexec") == 0)
        return read_mpiexec(request, words, count);
    char **own = keep(request, allocate(count + 1, sizeof *own));
    return options_parse(&request->options, memcpy(own, words, count * sizeof *own));
}

static char *complete(struct part *part)
{
    char *complaint = part->ranks_per_node ? NULL : site_default_mode(&part->ranks_per_node);
    part->needs_whole_list = part->list && !part->ranks && !part->takes_all;
    part->takes_all |= part->needs_whole_list;
    if (!part->takes_all) {
        part->ranks = MAX(part->ranks, 1);
        part->ranks_per_node = MIN(part->ranks_per_node, part->ranks);
    }
    return complaint;
}

char *request_read(struct request *request, char *const *words)
{
    struct options *options = &request->options;
    *request = (struct request){0};
    char *complaint = read_command_line(request, words);
    if (complaint) {
        char *whole = text_of("%s (see yod -help)", complaint);
        free(complaint);
        return whole;
    }
    if (options->action != ACTION_RUN)
        return NULL;
    if (options->load_file)
        complaint = read_load_file(request);
    for (uint32_t i = 0; !complaint && i < options->part_count; i++)
        complaint = complete(&options->parts[i]);
    return complaint ?: options->has_time_limit ? NULL : site_time_limit(&options->time_limit);
}

void request_free(struct request *request)
{
    while (request->block_count > 0)
        free(request->blocks[--request->block_count]);
    free(request->blocks);
    buffer_free(&request->load_file.text);
}
