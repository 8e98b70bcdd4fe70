/* Does with threads what its argument names. */
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define STACK_BYTES (64 * 1024L)
#define STATUS      7

static pthread_t sleeper;

static void *doze(void *unused __attribute__((unused)))
{
    for (;;)
        pause();
    return NULL;
}

static void *spin(void *unused __attribute__((unused)))
{
    for (;;)
        continue;
    return NULL;
}

static __attribute__((noinline)) void crash_here(volatile int *address, int secret)
{
    *address = secret;
}

static void *end_all(void *deed)
{
    if (strcmp(deed, "exit") == 0)
        exit(STATUS);
    if (strcmp(deed, "abort") == 0)
        abort();
    if (strcmp(deed, "kill") == 0)
        _exit(kill(getpid(), SIGTERM));
    if (strcmp(deed, "quit") == 0) {
        while (dup(STDIN_FILENO) >= 0)
            continue;
        pthread_kill(sleeper, SIGQUIT);
        doze(NULL);
    }
    crash_here((int *)strlen(deed), getpid());
    return NULL;
}

static int begin(pthread_t *thread, void *(*body)(void *), void *argument)
{
    pthread_attr_t small;

    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, STACK_BYTES);
    return pthread_create(thread, &small, body, argument);
}

static void print_cores(void)
{
    int cores[CPU_SETSIZE], count = 0;

#pragma omp parallel for ordered schedule(static, 1)
    for (int i = 0; i < (int)strtol(getenv("DEPTH"), NULL, 10); i++)
#pragma omp ordered
        cores[count++] = sched_getcpu();
    printf("%s:", getenv("PMI_RANK"));
    for (int i = 0; i < count; i++)
        printf(" %d", cores[i]);
    printf("\n");
}

int main(int count, char **arguments)
{
    char *deed = arguments[count - 1];
    pthread_t other;

    if (strcmp(deed, "cores") == 0) {
        print_cores();
    } else if (strcmp(deed, "many") == 0) {
        int made = 0, error;

        while ((error = begin(&sleeper, doze, NULL)) == 0)
            made++;
        printf("%d %s\n", made, strerrorname_np(error));
    } else {
        begin(&sleeper, doze, NULL);
        begin(&other, spin, NULL);
        begin(&other, end_all, deed);
        spin(NULL);
    }
    return 0;
}
