/* Prints the rate of the host's cycle counter, which is also its nodes' by the wall clock, in MHz.
 */
#include <catamount/dclock.h>
#include <stdio.h>

int main(void)
{
    return printf("%u\n", __cpu_mhz) < 0;
}
