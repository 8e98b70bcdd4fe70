#include "machine/linux/shepherd/rank.h"

#include "machine/linux/files/files.h"
#include "machine/linux/shepherd/fault.h"
#include "machine/linux/shepherd/launch.h"
#include "machine/linux/support.h"

#include <fcntl.h>
#include <pty.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define CURIOUS_AFTER_SECONDS 1

_Static_assert(RANK_RELAYS <= FILES_LANE, "the files have a lane to themselves");

/* Each of these starts the shepherd's end of a stream, and returns the rank's. */

/*
 * Any read of a pipe, even one that must wait, sends its writer SIGIO: that is the demand. A rank
 * that only polls gives no sign, so for its sake the shepherd also asks once when SIGALRM comes.
 */
static int connect_input(struct rank *rank, bool on_demand)
{
    int ends[2];

    must(pipe(ends), "make a pipe");
    rank->relays[RELAY_STDIN].appetite = on_demand ? RELAY_DORMANT : RELAY_EAGER;
    relay_start(&rank->relays[RELAY_STDIN], IO_STDIN, FROM_YOD, ends[1]);
    if (on_demand) {
        must(fcntl(ends[1], F_SETOWN, getpid()), "take a pipe's signals");
        must(fcntl(ends[1], F_SETFL, O_NONBLOCK | O_ASYNC), "ask for a pipe's signals");
        alarm(CURIOUS_AFTER_SECONDS);
    }
    return ends[0];
}

/* What is a terminal at yod is one here, so that the C library buffers it by lines. */
static int connect_output(struct rank *rank, enum io_stream stream, bool is_terminal)
{
    struct termios raw = {.c_cflag = CREAD | B38400};
    int ends[2];

    cfmakeraw(&raw);
    must(is_terminal ? openpty(&ends[0], &ends[1], NULL, &raw, NULL) : pipe(ends), "make a stream");
    relay_start(&rank->relays[stream], stream, TO_YOD, ends[0]);
    return ends[1];
}

static int connect_pmi(struct rank *rank, const struct job_image *image)
{
    int ends[2];

    must(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), "make a socket");
    rank->relays[RELAY_PMI_REQUESTS].keys = image;
    relay_start(&rank->relays[RELAY_PMI_REQUESTS], IO_PMI, TO_YOD, ends[0]);
    relay_start(&rank->relays[RELAY_PMI_REPLIES], IO_PMI, FROM_YOD,
                (int)must(dup(ends[0]), "copy a socket"));
    return ends[1];
}

void rank_start(struct rank *rank, const struct job_image *image, unsigned place)
{
    int streams[IO_STREAMS];

    streams[IO_STDIN] =
        connect_input(rank, rank->end.rank == 0 && (image->flags & JOB_INPUT_ON_DEMAND));
    for (enum io_stream stream = IO_STDOUT; stream <= IO_STDERR; stream++)
        streams[stream] = connect_output(rank, stream, image->terminals & (1U << stream));
    streams[IO_PMI] = connect_pmi(rank, image);
    for (int i = 0; i < IO_STREAMS; i++) /* or the user could not open /dev/stdout */
        must(fchown(streams[i], image->uid, image->gid), "give a stream to the user");
    meter_begin(&rank->end.stats);
    rank->pid = launch(image, rank, place, streams);
    rank->state = RANK_RUNNING;
    for (int i = 0; i < IO_STREAMS; i++)
        close(streams[i]);
}

/* Its files are at yod already: a process writes them back as it closes them, before it ends. */
void rank_reaped(struct rank *rank, int status, const struct rusage *usage)
{
    meter_end(&rank->end.stats, usage);
    kill(-rank->pid, SIGKILL);
    rank->state = RANK_DRAINING;
    if (WIFEXITED(status))
        rank->end.status = WEXITSTATUS(status);
    else
        rank->end.signal = WTERMSIG(status);
    if (WIFSIGNALED(status))
        find_fault(rank->pid, &rank->end);
    for (int i = 0; i < RANK_RELAYS; i++)
        relay_drain(&rank->relays[i]);
}

bool rank_is_drained(const struct rank *rank)
{
    for (int i = 0; i < RANK_RELAYS; i++)
        if (!relay_has_ended(&rank->relays[i]))
            return false;
    return true;
}
