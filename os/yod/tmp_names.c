#include "os/yod/tmp_names.h"

#include <dirent.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "os/yod/operations.h"
#include "os/yod/support.h"

/* Search trees of strings: "/tmp/NAME", and "/tmp/NAME on node N". */
static void *original, *claimed;
static int64_t full_node = -1; /* the lowest whose /tmp ran out of room */
static pthread_mutex_t claims_lock = PTHREAD_MUTEX_INITIALIZER;

static int compare(const void *left, const void *right)
{
    return strcmp(left, right);
}

/* Both of these take the string over. */
static void add(void **tree, char *string)
{
    char **kept = tsearch(string, tree, compare);
    if (!kept || *kept != string)
        free(string);
}

static void drop(void **tree, char *string)
{
    char **found = tfind(string, tree, compare);
    char *kept = found ? *found : NULL;
    tdelete(string, tree, compare);
    free(kept);
    free(string);
}

void tmp_names_start(void)
{
    DIR *folder = opendir("/tmp");
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        add(&original, text_of("/tmp/%s", entry->d_name));
    closedir(folder);
}

int64_t tmp_name(struct call *call)
{
    const int64_t *argument = call->request.argument;
    bool claims = argument[0] == IO_TMP_CLAIM;
    uint32_t nid = (uint32_t)argument[1];
    struct stat status;
    if (claims && (tfind(call->path, &original, compare) || lstat(call->path, &status) == 0))
        return -EEXIST;
    pthread_mutex_lock(&claims_lock);
    if (argument[0] != IO_TMP_FULL)
        (claims ? add : drop)(&claimed, text_of("%s on node %u", call->path, nid));
    else if (full_node < 0 || nid < full_node)
        full_node = nid;
    pthread_mutex_unlock(&claims_lock);
    return 0;
}

struct leftovers {
    const char *first;
    size_t count;
};

static void count_leftover(const void *node, VISIT visit, void *context)
{
    struct leftovers *left = context;
    if ((visit == postorder || visit == leaf) && left->count++ == 0)
        left->first = *(char *const *)node;
}

void tmp_names_finish(void)
{
    struct leftovers left = {0};
    pthread_mutex_lock(&claims_lock);
    if (full_node >= 0) {
        char *warning =
            text_of("warning: /tmp on node %u was full; -tmp sets its size", (unsigned)full_node);
        complain(warning);
        free(warning);
    }
    twalk_r(claimed, count_leftover, &left);
    if (left.count) {
        struct buffer line = {0};
        buffer_print(&line, "%s", left.first);
        if (left.count > 1)
            buffer_print(&line, " and %zu more", left.count - 1);
        buffer_print(&line, " vanished with the job; -tmp host keeps such files");
        complain(line.bytes);
        buffer_free(&line);
    }
    tdestroy(claimed, free);
    claimed = NULL;
    pthread_mutex_unlock(&claims_lock);
}
