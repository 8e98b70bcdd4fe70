#include "os/yod/pmi.h"

#include <search.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>

#define NAME_MAX_BYTES    256
#define REQUEST_MAX_BYTES (8 * KIB)
#define STATUS_MASK       0xff

struct request {
    struct pmi *pmi;
    uint32_t rank;
    struct pmi_client *client;
    const char *words; /* each with its NUL */
    size_t length;
};

/* The value of the word that begins with `prefix`, such as "key=", or NULL. */
static const char *field(const struct request *request, const char *prefix)
{
    const char *end = request->words + request->length;
    for (const char *word = request->words; word < end; word += strlen(word) + 1)
        if (starts_with(word, prefix))
            return word + strlen(prefix);
    return NULL;
}

static size_t count_words(const struct request *request)
{
    size_t count = 0;
    const char *end = request->words + request->length;
    for (const char *word = request->words; word < end; word += strlen(word) + 1)
        count += *word != '\0';
    return count;
}

static void reply(struct pmi_client *client, const char *command, const char *fields)
{
    buffer_print(&client->replies, "cmd=%s %s\n", command, fields);
}

/* Takes over `reason`. Only the first counts. */
static void abort_job(struct pmi *pmi, int status, char *reason)
{
    if (pmi->abort_reason) {
        free(reason);
        return;
    }
    pmi->abort_reason = reason;
    pmi->abort_status = status;
}

/* A pair is stored as its key, a NUL and its value, so it compares as its key does. */
static int compare_keys(const void *left, const void *right)
{
    return strcmp(left, right);
}

static void store(void **tree, const char *key, const char *value)
{
    char *pair = text_of("%s%c%s", key, '\0', value);
    char **slot = tsearch(pair, tree, compare_keys);
    if (!slot)
        give_up("out of memory");
    if (*slot != pair) {
        free(*slot);
        *slot = pair;
    }
}

/* The pair, or NULL. */
static char *find(void *const *tree, const char *key)
{
    char *const *slot = key ? tfind(key, tree, compare_keys) : NULL;
    return slot ? *slot : NULL;
}

static const char *value_of(const char *pair)
{
    return pair + strlen(pair) + 1;
}

struct table {
    size_t room;
    struct buffer offsets, pairs;
};

static void export_pair(const void *node, VISIT visit, void *context)
{
    struct table *table = context;
    const char *key = *(char *const *)node, *value = value_of(key);
    size_t length = (size_t)(value - key) + strlen(value) + 1;
    uint32_t offset = (uint32_t)table->pairs.length;
    if ((visit != postorder && visit != leaf) || length + sizeof offset > table->room)
        return;
    table->room -= length + sizeof offset;
    buffer_append(&table->offsets, &offset, sizeof offset);
    buffer_append(&table->pairs, key, length);
}

size_t pmi_export(const struct pmi *pmi, struct job_keys *keys, size_t room)
{
    struct table table = {.room = room - sizeof *keys};
    twalk_r(pmi->pairs, export_pair, &table);
    uint32_t start = (uint32_t)(sizeof *keys + table.offsets.length);
    keys->count = (uint32_t)(table.offsets.length / sizeof(uint32_t));
    for (uint32_t i = 0; i < keys->count; i++)
        keys->pairs[i] = start + ((const uint32_t *)table.offsets.bytes)[i];
    if (keys->count > 0)
        memcpy((char *)keys + start, table.pairs.bytes, table.pairs.length);
    buffer_free(&table.offsets);
    buffer_free(&table.pairs);
    return room - table.room;
}

static void serve_init(const struct request *request)
{
    const char *version = field(request, "pmi_version=");
    request->pmi->in_use = true;
    buffer_print(&request->client->replies,
                 "cmd=response_to_init pmi_version=1 pmi_subversion=1 rc=%d\n",
                 version && strcmp(version, "1") == 0 ? 0 : -1);
}

static void serve_get_maxes(const struct request *request)
{
    buffer_print(&request->client->replies,
                 "cmd=maxes rc=0 kvsname_max=%d keylen_max=%d vallen_max=%d\n", NAME_MAX_BYTES,
                 JOB_KEY_BYTES, JOB_VALUE_BYTES);
}

static void serve_get_appnum(const struct request *request)
{
    buffer_print(&request->client->replies, "cmd=appnum rc=0 appnum=%u\n",
                 part_of_rank(request->pmi->placement, request->rank));
}

static void serve_get_my_kvsname(const struct request *request)
{
    buffer_print(&request->client->replies, "cmd=my_kvsname rc=0 kvsname=job_%u\n",
                 request->pmi->job);
}

static void serve_get_universe_size(const struct request *request)
{
    buffer_print(&request->client->replies, "cmd=universe_size rc=0 size=%u\n",
                 request->pmi->ranks);
}

static void serve_put(const struct request *request)
{
    const char *key = field(request, "key=");
    const char *value = field(request, "value=");
    if (!key || !value || strlen(key) > JOB_KEY_BYTES || strlen(value) > JOB_VALUE_BYTES) {
        reply(request->client, "put_result", "rc=-1 msg=bad_key_or_value");
        return;
    }
    store(&request->pmi->pairs, key, value);
    request->pmi->has_news = true;
    reply(request->client, "put_result", "rc=0");
}

static void serve_get(const struct request *request)
{
    const char *pair = find(&request->pmi->pairs, field(request, "key="));
    if (pair)
        buffer_print(&request->client->replies, "cmd=get_result rc=0 value=%s\n", value_of(pair));
    else
        reply(request->client, "get_result", "rc=-1 msg=key_not_found");
}

/* NULL for a request with more words than it should have: PMI-1 cannot carry a space. */
static const char *service_of(const struct request *request, size_t words)
{
    return count_words(request) == words ? field(request, "service=") : NULL;
}

static void serve_publish_name(const struct request *request)
{
    const char *service = service_of(request, 3);
    const char *port = field(request, "port=");
    if (!service || !port) {
        reply(request->client, "publish_result", "rc=-1 msg=space_in_name_or_port");
        return;
    }
    bool is_new = !find(&request->pmi->ports, service);
    if (is_new)
        store(&request->pmi->ports, service, port);
    reply(request->client, "publish_result", is_new ? "rc=0" : "rc=-1 msg=name_taken");
}

static void serve_unpublish_name(const struct request *request)
{
    char *pair = find(&request->pmi->ports, service_of(request, 2));
    reply(request->client, "unpublish_result", pair ? "rc=0" : "rc=-1 msg=name_not_found");
    if (pair)
        tdelete(pair, &request->pmi->ports, compare_keys);
    free(pair);
}

static void serve_lookup_name(const struct request *request)
{
    const char *pair = find(&request->pmi->ports, service_of(request, 2));
    if (pair)
        buffer_print(&request->client->replies, "cmd=lookup_result rc=0 port=%s\n", value_of(pair));
    else
        reply(request->client, "lookup_result", "rc=-1 msg=name_not_found");
}

/* An error would reach only the rank that asked, and the others would wait for its news. */
static void serve_spawn(const struct request *request)
{
    abort_job(
        request->pmi, STATUS_FAILED,
        text_of("rank %u called MPI_Comm_spawn, and a job cannot start processes", request->rank));
}

void pmi_open_barrier(struct pmi *pmi)
{
    pmi->has_news = false;
    pmi->barriers_opened++;
    pmi->in_barrier = 0;
    for (uint32_t rank = 0; rank < pmi->ranks; rank++) {
        pmi->clients[rank].in_barrier = false;
        reply(&pmi->clients[rank], "barrier_out", "rc=0");
    }
}

static void serve_barrier_in(const struct request *request)
{
    struct pmi *pmi = request->pmi;
    if (request->client->in_barrier)
        return;
    request->client->in_barrier = true;
    if (++pmi->in_barrier == pmi->ranks && !pmi->has_news)
        pmi_open_barrier(pmi);
}

static void serve_finalize(const struct request *request)
{
    request->pmi->finalized += !request->client->finalized;
    request->client->finalized = true;
    reply(request->client, "finalize_ack", "rc=0");
}

/* A code such as 256, which an exit status cannot hold, must not turn into success. */
static void serve_abort(const struct request *request)
{
    const char *text = field(request, "exitcode=");
    long code = text ? strtol(text, NULL, 10) : STATUS_FAILED;
    int status = (int)(code & STATUS_MASK);
    abort_job(request->pmi, code != 0 && status == 0 ? STATUS_FAILED : status,
              text_of("rank %u aborted the job with code %ld", request->rank, code));
}

/* Not part of PMI-1: it is how killrank reaches the whole job. */
static void serve_signal(const struct request *request)
{
    long number = strtol(field(request, "number=") ?: "0", NULL, 10);
    bool is_valid = number > 0 && number < NSIG;
    if (is_valid)
        request->pmi->signals |= 1ULL << (number - 1);
    reply(request->client, "signal_result", is_valid ? "rc=0" : "rc=-1 msg=bad_signal");
}

static const struct {
    const char *name;
    void (*serve)(const struct request *request);
} commands[] = {
    {"init", serve_init},
    {"get_maxes", serve_get_maxes},
    {"get_appnum", serve_get_appnum},
    {"get_my_kvsname", serve_get_my_kvsname},
    {"get_universe_size", serve_get_universe_size},
    {"put", serve_put},
    {"get", serve_get},
    {"publish_name", serve_publish_name},
    {"unpublish_name", serve_unpublish_name},
    {"lookup_name", serve_lookup_name},
    {"mcmd=spawn", serve_spawn},
    {"barrier_in", serve_barrier_in},
    {"finalize", serve_finalize},
    {"abort", serve_abort},
    {"signal", serve_signal},
};

/* A request that yod cannot answer ends the job, since the rank would wait for ever. */
static void serve(struct pmi *pmi, uint32_t rank, char *line, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (line[i] == ' ' || line[i] == '\n')
            line[i] = '\0';
    const struct request request = {pmi, rank, &pmi->clients[rank], line, length};
    const char *name = field(&request, "cmd=") ?: line;
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(name, commands[i].name) == 0) {
            commands[i].serve(&request);
            return;
        }
    }
    abort_job(pmi, STATUS_FAILED,
              text_of("rank %u made a PMI request that yod does not support: %.*s", rank,
                      JOB_KEY_BYTES, name));
}

void pmi_write(struct pmi *pmi, uint32_t rank, const char *bytes, size_t length)
{
    struct buffer *pending = &pmi->clients[rank].request;
    buffer_append(pending, bytes, length);
    for (const char *end; (end = memchr(pending->bytes, '\n', pending->length));) {
        size_t line_length = (size_t)(end - pending->bytes) + 1;
        serve(pmi, rank, pending->bytes, line_length);
        buffer_consume(pending, line_length);
    }
    if (pending->length > REQUEST_MAX_BYTES) {
        abort_job(pmi, STATUS_FAILED, text_of("rank %u made an overlong PMI request", rank));
        buffer_free(pending);
    }
}

size_t pmi_read(struct pmi *pmi, uint32_t rank, char *bytes, size_t capacity)
{
    struct buffer *replies = &pmi->clients[rank].replies;
    size_t length = MIN(capacity, replies->length);
    if (length > 0)
        memcpy(bytes, replies->bytes, length);
    buffer_consume(replies, length);
    return length;
}

void pmi_open(struct pmi *pmi, uint32_t job, const struct placement *placement)
{
    *pmi = (struct pmi){.job = job, .ranks = placement->ranks, .placement = placement};
    pmi->clients = allocate(pmi->ranks, sizeof *pmi->clients);
    char *mapping = placement_mapping(placement);
    if (strlen(mapping) < JOB_VALUE_BYTES) /* without it, MPICH compares the nodes' names */
        store(&pmi->pairs, "PMI_process_mapping", mapping);
    free(mapping);
}

void pmi_close(struct pmi *pmi)
{
    for (uint32_t rank = 0; rank < pmi->ranks; rank++) {
        buffer_free(&pmi->clients[rank].request);
        buffer_free(&pmi->clients[rank].replies);
    }
    free(pmi->clients);
    free(pmi->abort_reason);
    tdestroy(pmi->pairs, free);
    tdestroy(pmi->ports, free);
}
