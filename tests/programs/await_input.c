/* Says that it has no input yet, waits for some with poll, and prints it. */
#include <poll.h>
#include <stdio.h>

int main(void)
{
    struct pollfd input = {.fd = 0, .events = POLLIN};

    printf("%d\n", poll(&input, 1, 5));
    fflush(stdout);
    printf("%d\n", poll(&input, 1, -1));
    putchar(getchar());
    return 0;
}
