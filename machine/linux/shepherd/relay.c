#include "machine/linux/shepherd/relay.h"

#include "machine/linux/support.h"
#include "os/load/keys.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* More than a pipe can hold. The rest comes from a process that has outlived its rank. */
#define DRAIN_BYTES (2 << 20)

static void end(struct relay *relay)
{
    close(relay->fd);
    relay->fd = -1;
}

static void ask(struct relay *relay, size_t length, size_t payload_bytes, struct io_buffers buffers)
{
    relay->lane.request.argument[0] = (int64_t)length;
    relay->is_asking = true;
    errno = -io_send(&relay->lane, payload_bytes, &buffers);
    must(-errno, "send to yod");
}

static void send_to_yod(struct relay *relay)
{
    const char *bytes = relay->bytes + relay->done;
    size_t length = relay->length - relay->done;

    if (length > IO_PAYLOAD_MAX) {
        ask(relay, length, 0, (struct io_buffers){.input = bytes, .input_bytes = length});
        return;
    }
    memcpy(relay->lane.request.payload, bytes, length);
    ask(relay, length, length, (struct io_buffers){0});
}

/* PMI has one request under way, so there is room for the answer. */
static bool answer_here(const struct relay *relay, size_t length)
{
    char answer[KEYS_ANSWER_BYTES];

    length = relay->keys ? keys_answer(relay->keys, relay->bytes, length, answer) : 0;
    return length > 0 && write(relay->fd, answer, length) > 0;
}

static void take_from_rank(struct relay *relay)
{
    ssize_t length = read(relay->fd, relay->bytes, sizeof relay->bytes);

    if (length > 0 && !relay->is_draining && answer_here(relay, length))
        return;
    if (length > 0 && relay->drained < DRAIN_BYTES) {
        relay->drained += relay->is_draining ? length : 0;
        relay->done = 0;
        relay->length = length;
        send_to_yod(relay);
    } else if (length >= 0 || errno != EAGAIN || relay->is_draining) {
        end(relay);
    }
}

static void give_to_rank(struct relay *relay)
{
    while (relay->done < relay->length) {
        ssize_t given = write(relay->fd, relay->bytes + relay->done, relay->length - relay->done);

        if (given < 0) {
            if (errno != EAGAIN)
                end(relay);
            return;
        }
        relay->done += given;
    }
    if (relay->appetite == RELAY_DORMANT)
        return;
    relay->lane.request.argument[2] = relay->appetite == RELAY_CURIOUS ? IO_READ_AHEAD : 0;
    if (relay->appetite == RELAY_CURIOUS)
        relay->appetite = RELAY_DORMANT;
    ask(relay, RELAY_BYTES, 0,
        (struct io_buffers){.output = relay->bytes, .output_bytes = RELAY_BYTES});
}

void relay_advance(struct relay *relay)
{
    if (relay->is_asking || relay_has_ended(relay))
        return;
    if (relay->direction == FROM_YOD)
        give_to_rank(relay);
    else if (relay->done < relay->length)
        send_to_yod(relay);
    else
        take_from_rank(relay);
}

void relay_start(struct relay *relay, enum io_stream stream, enum relay_direction direction, int fd)
{
    struct io_request *request = &relay->lane.request;

    must(fcntl(fd, F_SETFL, O_NONBLOCK), "unblock a stream");
    request->operation = direction == TO_YOD ? IO_WRITE : IO_READ;
    request->handle = stream;
    request->argument[1] = IO_STREAM;
    relay->direction = direction;
    relay->fd = fd;
    relay_advance(relay);
}

void relay_rouse(struct relay *relay, enum relay_appetite appetite)
{
    struct pollfd closed = {.fd = relay->fd};

    if (relay->appetite != RELAY_DORMANT || relay_has_ended(relay))
        return;
    if (poll(&closed, 1, 0) > 0) {
        end(relay);
        return;
    }
    relay->appetite = appetite;
    if (appetite == RELAY_EAGER)
        must(fcntl(relay->fd, F_SETFL, O_NONBLOCK), "stop a stream's signals");
    relay_advance(relay);
}

struct pollfd relay_watch(const struct relay *relay)
{
    bool is_idle = relay->appetite == RELAY_DORMANT && relay->done == relay->length;

    return (struct pollfd){
        .fd = relay->is_asking || is_idle ? -1 : relay->fd,
        .events = relay->direction == TO_YOD ? POLLIN : POLLOUT,
    };
}

/* On an error, as at the end of input, closing the descriptor tells the rank. */
void relay_handle(const ptl_event_t *event)
{
    struct relay *relay = event->md.user_ptr;

    if (!io_handle(&relay->lane, event) || relay_has_ended(relay))
        return;
    relay->is_asking = false;
    if (relay->lane.result <= 0) {
        end(relay);
    } else if (relay->direction == TO_YOD) {
        relay->done += relay->lane.result;
    } else {
        relay->done = 0;
        relay->length = relay->lane.result;
    }
    relay_advance(relay);
}

void relay_drain(struct relay *relay)
{
    relay->is_draining = true;
    if (relay->direction == TO_YOD)
        relay_advance(relay);
    else if (!relay_has_ended(relay))
        end(relay);
}
