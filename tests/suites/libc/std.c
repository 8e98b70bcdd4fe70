/* <stdlib.h> and <math.h>: numbers, sorting, the environment, jumps and the way out. */
#include "show.h"

#include <complex.h>
#include <fenv.h>
#include <math.h>
#include <search.h>
#include <setjmp.h>
#include <ucontext.h>

#define SORTED 50000

static void conversions(void)
{
    static const char *const texts[] = {
        "0",     " -17rest", "0x7fffffff", "0777",     "9223372036854775808",     "1e308",
        "1e309", "4.9e-324", "0x1.8p3",    "infinity", "2.2250738585072011e-308", "nan",
        "",      ".1",       "+z"};

    for (size_t i = 0; i < COUNT(texts); i++) {
        char *whole_end, *real_end;

        errno = 0;
        long whole = strtol(texts[i], &whole_end, 0);
        double real = strtod(texts[i], &real_end);

        printf("'%s': %ld '%s', %a '%s', %a, %La, %lu, errno %d\n", texts[i], whole, whole_end,
               real, real_end, strtof(texts[i], NULL), strtold(texts[i], NULL),
               strtoul(texts[i], NULL, 36), errno);
    }
    NUMBER(ldiv(-17, 5).rem);
    NUMBER(a64l(l64a(123456789)));
}

static void mathematics(void)
{
    static const double points[] = {-2.5, -0.0, 1e-300, 0.3, 1, 2.5, 50, 1e22};
    static const struct {
        const char *name;
        double (*of)(double);
    } functions[] = {{"sin", sin},   {"cos", cos},       {"tan", tan},   {"asin", asin},
                     {"atan", atan}, {"sinh", sinh},     {"tanh", tanh}, {"exp", exp},
                     {"log", log},   {"log1p", log1p},   {"sqrt", sqrt}, {"cbrt", cbrt},
                     {"erf", erf},   {"tgamma", tgamma}, {"j0", j0},     {"round", round}};
    static const int modes[] = {FE_DOWNWARD, FE_UPWARD, FE_TOWARDZERO, FE_TONEAREST};
    volatile double three = 3, half = -2.5;

    for (size_t f = 0; f < COUNT(functions); f++)
        for (size_t i = 0; i < COUNT(points); i++)
            printf("%s(%g) = %.12g\n", functions[f].name, points[i], functions[f].of(points[i]));
    for (size_t i = 0; i < COUNT(modes); i++) {
        fesetround(modes[i]);
        printf("rounding %zu: %a %La %ld\n", i, 1 / three, 1 / (long double)three, lrint(half));
    }
    REAL(pow(three, half));
    REAL(fma(three, 1 / three, -1));
    REAL(expl(three));
    REAL(fmodl(1e18L, three));
    REAL(cimag(csqrt(half + three * I)));
}

static void random_numbers(void)
{
    srandom(2008);
    srand48(2008);
    for (int i = 0; i < 8; i++) {
        NUMBER(random());
        REAL(drand48());
    }
}

static int compare(const void *first, const void *second)
{
    return sign_of(*(const long *)first - *(const long *)second);
}

static void show_node(const void *node, VISIT visit, int depth)
{
    if (visit == postorder || visit == leaf)
        printf("depth %d: %ld\n", depth, **(const long *const *)node);
}

/* qsort asks the kernel how much memory there is before it takes any. */
static void sorting(void)
{
    static long values[SORTED];
    void *tree = NULL;

    for (int i = 0; i < SORTED; i++)
        values[i] = random();
    for (int i = 0; i < 12; i++)
        tsearch(&values[i], &tree, compare);
    twalk(tree, show_node);
    long key = values[0];

    qsort(values, SORTED, sizeof *values, compare);
    NUMBER(digest(0, values, sizeof values));
    NUMBER((long *)bsearch(&key, values, SORTED, sizeof *values, compare) - values);
}

static void environment(void)
{
    NUMBER(setenv("COLOUR", "red", 0));
    NUMBER(setenv("COLOUR", "blue", 0));
    TEXT(getenv("COLOUR"));
    NUMBER(putenv("COLOUR=green"));
    TEXT(secure_getenv("COLOUR"));
    NUMBER(setenv("A=B", "", 1));
    TEXT(getenv("HOME"));
    NUMBER(clearenv());
    TEXT(getenv("COLOUR"));
}

static ucontext_t caller, coroutine;

static void count_and_yield(void)
{
    for (int turn = 0; turn < 2; turn++) {
        NUMBER(turn);
        swapcontext(&coroutine, &caller);
    }
}

static void jumps(void)
{
    static jmp_buf back;

    if (setjmp(back) == 0)
        longjmp(back, 1);
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = map_pages(16), .ss_size = 16 * PAGE};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, count_and_yield, 0);
    for (int i = 0; i < 3; i++)
        NUMBER(swapcontext(&caller, &coroutine));
}

static void say(int status, void *words)
{
    printf("%s, with status %d\n", (const char *)words, status);
}

int main(void)
{
    on_exit(say, "registered first");
    on_exit(say, "registered second");
    conversions();
    mathematics();
    random_numbers();
    sorting();
    environment();
    jumps();
    return 0;
}
