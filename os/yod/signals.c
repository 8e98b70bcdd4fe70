#include "os/yod/signals.h"

#include <errno.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "os/yod/support.h"

/* timeout(1) signals its command and then its process group. That is one request, not two. */
#define ECHO_TIME (SECOND / 10)

static bool is_for_ranks_only(int number)
{
    return number == SIGUSR1 || number == SIGUSR2;
}

void signals_prepare(struct signals *signals)
{
    static const int forwarded[] = {SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};
    *signals = (struct signals){0};
    sigemptyset(&signals->caught);
    for (size_t i = 0; i < COUNT_OF(forwarded); i++) {
        struct sigaction action;
        if (sigaction(forwarded[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&signals->caught, forwarded[i]);
        if (is_for_ranks_only(forwarded[i]))
            signal(forwarded[i], SIG_IGN);
    }
}

/* Linux queues a signal that is blocked, even if it is ignored too. */
void signals_open(struct signals *signals)
{
    sigprocmask(SIG_BLOCK, &signals->caught, NULL);
    signals->fd = signalfd(-1, &signals->caught, SFD_NONBLOCK | SFD_CLOEXEC);
    if (signals->fd < 0)
        give_up("cannot catch signals: %s", strerror(errno));
}

void signals_close(struct signals *signals)
{
    while (signals_next(signals))
        continue;
    close(signals->fd);
    sigprocmask(SIG_UNBLOCK, &signals->caught, NULL);
}

int signals_next(struct signals *signals)
{
    struct signalfd_siginfo information;
    while (read(signals->fd, &information, sizeof information) == sizeof information) {
        int number = (int)information.ssi_signo;
        bool is_echo = number == signals->last && now() - signals->since < ECHO_TIME;
        if (is_echo && !is_for_ranks_only(number))
            continue;
        signals->last = number;
        signals->since = now();
        return number;
    }
    return 0;
}
