#include "os/load/keys.h"

#include <stdbool.h>
#include <string.h>

static bool begins(const char *bytes, size_t length, const char *prefix)
{
    return length >= strlen(prefix) && memcmp(bytes, prefix, strlen(prefix)) == 0;
}

/* The key is a get's last word. */
static bool take_key(const char *request, size_t length, char key[JOB_KEY_BYTES + 1])
{
    if (!begins(request, length, "cmd=get ") || request[--length] != '\n')
        return false;
    const char *word = request;
    for (size_t i = 0; i < length; i++) {
        if (request[i] == '\n' || request[i] == '\0')
            return false;
        if (request[i] == ' ')
            word = request + i + 1;
    }
    length -= word - request;
    if (!begins(word, length, "key=") || (length -= strlen("key=")) > JOB_KEY_BYTES)
        return false;
    memcpy(key, word + strlen("key="), length);
    key[length] = '\0';
    return true;
}

static const char *look_up(const struct job_keys *keys, const char *key)
{
    for (uint32_t low = 0, high = keys->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        const char *pair = (const char *)keys + keys->pairs[middle];
        int order = strcmp(key, pair);

        if (order == 0)
            return pair + strlen(pair) + 1;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}

size_t keys_answer(const struct job_image *image, const char *request, size_t length,
                   char answer[KEYS_ANSWER_BYTES])
{
    static const char start[] = "cmd=get_result rc=0 value=";
    char key[JOB_KEY_BYTES + 1];
    const char *value =
        take_key(request, length, key) ? look_up(job_at(image, image->keys.offset), key) : NULL;

    if (!value)
        return 0;
    memcpy(answer, start, sizeof start);
    memcpy(answer + strlen(start), value, strlen(value) + 1);
    length = strlen(answer);
    answer[length] = '\n';
    return length + 1;
}
