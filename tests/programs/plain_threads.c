/* Starts threads that nobody binds, twice over, and prints each one's core and how many it may use.
 */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>

#define THREADS 3

static pthread_barrier_t all_are_here;

static void *look(void *where)
{
    cpu_set_t allowed;

    pthread_barrier_wait(&all_are_here);
    sched_getaffinity(0, sizeof allowed, &allowed);
    sprintf(where, "%d/%d", sched_getcpu(), CPU_COUNT(&allowed));
    return where;
}

int main(void)
{
    pthread_barrier_init(&all_are_here, NULL, THREADS);
    for (int round = 0; round < 2; round++) {
        pthread_t threads[THREADS];
        char places[THREADS][32];

        for (int i = 1; i < THREADS; i++)
            pthread_create(&threads[i], NULL, look, places[i]);
        void *place = look(places[0]);

        printf("%s", (char *)place);
        for (int i = 1; i < THREADS && pthread_join(threads[i], &place) == 0; i++)
            printf(" %s", (char *)place);
        printf("\n");
    }
}
