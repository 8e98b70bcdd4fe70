#include "links.h"

#include <mpi.h>

void links_add(struct links *links, int peer, long items, long words)
{
    links->each[links->count++] = (struct link){
        .peer = peer,
        .sent.items = NEW(int, items),
        .received.items = NEW(int, items),
        .outgoing = NEW(double, words),
        .incoming = NEW(double, words),
    };
}

static void gather(struct item_list list, const double *data, int words, double *buffer)
{
    for (int each = 0; each < list.count; each++)
        for (int word = 0; word < words; word++)
            *buffer++ = data[(long)list.items[each] * words + word];
}

static void scatter(struct item_list list, const double *buffer, int words, double *data)
{
    for (int each = 0; each < list.count; each++)
        for (int word = 0; word < words; word++)
            data[(long)list.items[each] * words + word] = *buffer++;
}

void links_exchange(const struct links *links, double *data, int words)
{
    MPI_Request requests[2 * MAX_LINKS];
    MPI_Status statuses[2 * MAX_LINKS];
    int pending = 0;
    for (int number = 0; number < links->count; number++) {
        const struct link *link = &links->each[number];
        if (link->received.count && link->peer != world_rank)
            MPI_Irecv(link->incoming, link->received.count * words, MPI_DOUBLE, link->peer,
                      number ^ 1, MPI_COMM_WORLD, &requests[pending++]);
    }
    for (int number = 0; number < links->count; number++) {
        const struct link *link = &links->each[number];
        const bool is_own = link->peer == world_rank;
        gather(link->sent, data, words, is_own ? links->each[number ^ 1].incoming : link->outgoing);
        if (link->sent.count && !is_own)
            MPI_Isend(link->outgoing, link->sent.count * words, MPI_DOUBLE, link->peer, number,
                      MPI_COMM_WORLD, &requests[pending++]);
    }
    MPI_Waitall(pending, requests, statuses);
    for (int number = 0; number < links->count; number++)
        scatter(links->each[number].received, links->each[number].incoming, words, data);
}

void links_declare(const struct links *links, int words, double exchanges,
                   struct signature *signature)
{
    for (const struct link *link = links->each; link < links->each + links->count; link++) {
        if (link->sent.count && link->peer != world_rank) {
            signature->sends += exchanges;
            signature_note_message(signature, (long)link->sent.count * words * sizeof(double));
        }
    }
}
