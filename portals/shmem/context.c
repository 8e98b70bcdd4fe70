/*
 * Contexts, fence and quiet. Portals keeps the order of one PE's requests to another, so a fence
 * sends nothing, and a put asks for no acknowledgement: quiet asks each target for one instead.
 */
#include "portals/shmem/library.h"

#include <stdlib.h>

#define KNOWN_OPTIONS (SHMEM_CTX_SERIALIZED | SHMEM_CTX_PRIVATE | SHMEM_CTX_NOSTORE)

static LIST_HEAD(, shmem_context) contexts;

/* NULL if there is no memory. */
static struct shmem_context *create(void)
{
    struct shmem_context *context =
        calloc(1, sizeof *context + sma.pes * (sizeof(int) + sizeof(bool)));

    if (!context)
        return NULL;
    context->unconfirmed = (int *)(context + 1);
    context->is_unconfirmed = (bool *)(context->unconfirmed + sma.pes);
    sma_lock();
    LIST_INSERT_HEAD(&contexts, context, link);
    sma_unlock();
    return context;
}

static void destroy(struct shmem_context *context)
{
    sma_lock();
    LIST_REMOVE(context, link);
    sma_unlock();
    free(context);
}

void sma_open_contexts(struct call call)
{
    sma.default_context = create();
    sma.own_context = create();
    if (!sma.default_context || !sma.own_context)
        sma_fail(call.name, "out of private memory");
}

void sma_close_contexts(void)
{
    for (struct shmem_context *context = LIST_FIRST(&contexts), *next; context; context = next) {
        next = LIST_NEXT(context, link);
        destroy(context);
    }
}

/* The caller holds the lock. */
void sma_note_put(struct call call, int pe)
{
    struct shmem_context *context = sma_context(call);

    if (context->is_unconfirmed[pe])
        return;
    context->is_unconfirmed[pe] = true;
    context->unconfirmed[context->unconfirmed_count++] = pe;
}

/* Puts end in order, so the acknowledgement of an empty one vouches for all before it. */
static void confirm_next(struct call call, struct shmem_context *context)
{
    struct operation *operation = sma_begin(PTL_EVENT_ACK);

    if (context->unconfirmed_count == 0) { /* another thread has done it */
        sma_unlock();
        return;
    }
    int pe = context->unconfirmed[--context->unconfirmed_count];

    context->is_unconfirmed[pe] = false;
    sma_launch(call, operation, pe,
               PtlPutRegion(sma.blocks_md, 0, 0, PTL_ACK_REQ, sma.ids[pe], SMA_PORTAL, 0,
                            operation->bits, 0, 0));
}

void sma_quiet(struct call call)
{
    sma_check_running(call);
    struct shmem_context *context = sma_context(call);

    while (LOAD(context->unconfirmed_count))
        confirm_next(call, context);
    sma_lock(); /* which another thread may hold until it has launched the last of those */
    ticket_t ticket = context->operations;

    sma_unlock();
    sma_await(ticket);
}

void sma_quiet_every_context(struct call call)
{
    for (call.context = LIST_FIRST(&contexts); call.context;
         call.context = LIST_NEXT(call.context, link))
        if (call.context != sma.own_context)
            sma_quiet(call);
}

static void fence(struct call call)
{
    sma_check_running(call);
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

int shmem_ctx_create(long options, shmem_ctx_t *ctx)
{
    sma_check_running(CALL);
    *ctx = options & ~KNOWN_OPTIONS ? NULL : create();
    return *ctx == NULL;
}

void shmem_ctx_destroy(shmem_ctx_t ctx)
{
    if (ctx == SHMEM_CTX_DEFAULT)
        sma_fail(__func__, "the default context cannot be destroyed");
    sma_quiet(CALL_IN(ctx));
    destroy(ctx);
}

void shmem_quiet(void)
{
    sma_quiet(CALL);
}

void shmem_ctx_quiet(shmem_ctx_t ctx)
{
    sma_quiet(CALL_IN(ctx));
}

void shmem_fence(void)
{
    fence(CALL);
}

void shmem_ctx_fence(shmem_ctx_t ctx)
{
    fence(CALL_IN(ctx));
}
