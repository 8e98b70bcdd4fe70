/* Signals that a process sends itself or earns by a fault, where Linux defines what happens. */
#include "tests/programs/kernel_show.h"

#include <aio.h>
#include <fcntl.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/auxv.h>
#include <ucontext.h>
#include <unistd.h>

#define UD2_BYTES 2

static volatile int calls;
static siginfo_t seen;
static sigset_t blocked_inside;
static stack_t stack_inside;
static char *volatile frame_inside;
static sigjmp_buf escape;

static void note(int number, siginfo_t *information, void *context)
{
    calls++;
    seen = *information;
    frame_inside = __builtin_frame_address(0);
    sigprocmask(SIG_BLOCK, NULL, &blocked_inside);
    sigaltstack(NULL, &stack_inside);
    if (number == SIGILL)
        ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP] += UD2_BYTES;
    if (number == SIGSEGV || number == SIGFPE)
        siglongjmp(escape, 1);
}

static int handle(int number, int flags)
{
    struct sigaction action = {.sa_sigaction = note, .sa_flags = SA_SIGINFO | flags};

    calls = 0;
    sigaddset(&action.sa_mask, SIGHUP);
    return sigaction(number, &action, NULL);
}

static void handlers(void)
{
    CALL(handle(SIGKILL, 0));
    CALL(handle(SIGUSR1, 0));
    CALL(kill(getpid(), SIGUSR1));
    FACT(calls == 1 && seen.si_signo == SIGUSR1 && seen.si_code == SI_USER);
    FACT(seen.si_pid == getpid() && seen.si_uid == getuid());
    FACT(sigismember(&blocked_inside, SIGUSR1) && sigismember(&blocked_inside, SIGHUP));
    CALL(handle(SIGUSR1, SA_NODEFER | SA_RESETHAND));
    CALL(raise(SIGUSR1));
    FACT(seen.si_code == SI_TKILL && seen.si_pid == getpid());
    FACT(calls == 1 && !sigismember(&blocked_inside, SIGUSR1));
    FACT(signal(SIGUSR1, SIG_IGN) == SIG_DFL);
    CALL(raise(SIGUSR1));
    CALL(raise(SIGWINCH));
    CALL(kill(getpid(), 0));
    CALL(kill(getpid(), 65));
    CALL(tgkill(getpid(), 0, 0));
    CALL(tgkill(0, gettid(), 0));
}

static void masks(void)
{
    sigset_t one, none, now;

    sigemptyset(&none);
    sigemptyset(&one);
    sigaddset(&one, SIGUSR2);
    handle(SIGUSR2, 0);
    CALL(sigprocmask(SIG_BLOCK, &one, NULL));
    raise(SIGUSR2);
    raise(SIGUSR2);
    FACT(calls == 0 && sigpending(&now) == 0 && sigismember(&now, SIGUSR2));
    CALL(sigsuspend(&none));
    FACT(calls == 1 && sigprocmask(SIG_BLOCK, NULL, &now) == 0 && sigismember(&now, SIGUSR2));
    raise(SIGUSR2);
    CALL(sigprocmask(SIG_UNBLOCK, &one, NULL));
    FACT(calls == 2);
    CALL(sigprocmask(99, &one, NULL));
}

static void faults(void)
{
    static char *volatile nowhere = NOWHERE;

    handle(SIGILL, 0);
    __asm__ volatile("ud2" : : : "memory");
    FACT(calls == 1 && seen.si_code == ILL_ILLOPN);
    handle(SIGFPE, 0);
    if (!sigsetjmp(escape, 1))
        __asm__ volatile("div %0" : : "c"(0) : "rax", "rdx", "memory");
    FACT(calls == 1 && seen.si_code == FPE_INTDIV);
    handle(SIGSEGV, 0);
    if (!sigsetjmp(escape, 1))
        *nowhere = 0;
    FACT(calls == 1 && seen.si_code == SEGV_MAPERR && seen.si_addr == NOWHERE);
}

static void alternate_stack(void)
{
    stack_t stack = {.ss_sp = map_pages(16), .ss_size = 16 * PAGE};

    CALL(sigaltstack(&(stack_t){.ss_sp = stack.ss_sp, .ss_size = 100}, NULL));
    CALL(sigaltstack(&(stack_t){stack.ss_sp, SS_ONSTACK | SS_DISABLE, stack.ss_size}, NULL));
    CALL(sigaltstack(&(stack_t){stack.ss_sp, SS_ONSTACK, stack.ss_size}, NULL));
    CALL(sigaltstack(&stack, NULL));
    handle(SIGUSR1, 0);
    raise(SIGUSR1);
    FACT(stack_inside.ss_flags == 0);
    handle(SIGUSR1, SA_ONSTACK);
    raise(SIGUSR1);
    FACT(stack_inside.ss_flags == SS_ONSTACK);

    size_t used = (char *)stack.ss_sp + stack.ss_size - frame_inside;
    FACT(used <= getauxval(AT_MINSIGSTKSZ));

    handle(SIGSEGV, SA_ONSTACK);
    if (!sigsetjmp(escape, 1))
        __asm__ volatile("1: push %%rax; jmp 1b" : : : "memory");
    FACT(calls == 1 && seen.si_signo == SIGSEGV);
    CALL(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL));
}

/* A cleared request asks for signal 0, which glibc duly queues. */
static void queued_signals(void)
{
    handle(SIGUSR1, 0);
    CALL(sigqueue(getpid(), SIGUSR1, (union sigval){.sival_int = 42}));
    FACT(seen.si_code == SI_QUEUE && seen.si_value.sival_int == 42 && seen.si_pid == getpid());
    CALL(kill(getpid(), SIGUSR1));
    FACT(seen.si_code == SI_USER);

    char byte = 0;
    struct aiocb request = {
        .aio_fildes = open("/dev/zero", O_RDONLY), .aio_buf = &byte, .aio_nbytes = 1};
    CALL(aio_read(&request));
    while (aio_error(&request) == EINPROGRESS)
        sched_yield();
    FACT(aio_error(&request) == 0 && aio_return(&request) == 1);
}

int main(void)
{
    handlers();
    masks();
    queued_signals();
    faults();
    alternate_stack();
    return 0;
}
