/* With -DLIBRARY, a shared library. Otherwise a program that needs it. */
#include <stdio.h>

const char *library_word(void);

#ifdef LIBRARY
const char *library_word(void)
{
    return "from the library";
}
#else
int main(void)
{
    puts(library_word());
    return 0;
}
#endif
