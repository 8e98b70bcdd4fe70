#include "os/yod/site.h"

#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "os/yod/text_file.h"
#include "os/yod/values.h"

#define SITE_FILE      "/etc/xt.conf"
#define SITE_MEBIBYTES 1
#define MODE_KEY       "YOD_DEFAULT_MODE"
#define AROUND_WORDS   " \t=\"';"

static char *parse_mode(const char *mode, uint32_t *ranks_per_node)
{
    mode += *mode == '-';
    *ranks_per_node = strcasecmp(mode, "SN") == 0 ? 1 : strcasecmp(mode, "VN") == 0 ? 2 : 0;
    if (*ranks_per_node ||
        (strncasecmp(mode, "VN", 2) == 0 && parse_count(mode + 2, ranks_per_node)))
        return NULL;
    return text_of(MODE_KEY " must be SN, VN, or VNn as in VN4, not '%s'", mode);
}

/* The file is a shell's assignments, most of them for other programs. The last of ours counts. */
char *site_default_mode(uint32_t *ranks_per_node)
{
    const char *path = getenv("CNW_XT_CONF");
    *ranks_per_node = 1;
    if (!path || !*path) {
        path = SITE_FILE;
        if (access(path, F_OK) < 0)
            return NULL;
    }
    struct text_file file;
    char *complaint = text_file_read(&file, path, SITE_MEBIBYTES);
    for (char *line, *rest; !complaint && (line = text_file_line(&file));) {
        const char *key = strtok_r(line, AROUND_WORDS, &rest) ?: "";
        if (strcmp(key, "export") == 0)
            key = strtok_r(NULL, AROUND_WORDS, &rest) ?: "";
        if (strcasecmp(key, MODE_KEY) == 0)
            complaint = text_file_blame(
                &file, parse_mode(strtok_r(NULL, AROUND_WORDS, &rest) ?: "", ranks_per_node));
    }
    buffer_free(&file.text);
    return complaint;
}

char *site_time_limit(uint32_t *seconds)
{
    const char *text = getenv("YOD_TIME_LIMIT") ?: "";
    uint64_t number = 0;
    if (*text && !parse_whole(text, INT32_MAX, &number))
        return text_of("YOD_TIME_LIMIT must be a number of seconds, or 0 for no limit, not '%s'",
                       text);
    *seconds = (uint32_t)number;
    return NULL;
}
