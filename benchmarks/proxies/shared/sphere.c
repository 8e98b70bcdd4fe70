#include "sphere.h"

#include "complex_numbers.h"
#include "numbers.h"

#define NEWTON_ITERATIONS 6

/* The least power of two that keeps a product of two fields free of aliases, halved. */
int sphere_latitudes(int truncation)
{
    int longitudes = 4;
    while (longitudes < 3 * truncation + 1)
        longitudes *= 2;
    return longitudes / 2;
}

/* The roots of Legendre's polynomial. The weights add up to 1. */
static void find_latitudes(struct sphere *sphere)
{
    const int count = sphere->latitudes;
    for (int each = 0; each < count; each++) {
        double root = -cos(M_PI * (each + 0.75) / (count + 0.5)), slope = 1;
        for (int iteration = 0; iteration < NEWTON_ITERATIONS; iteration++) {
            double value = 1, lower = 0;
            for (int degree = 1; degree <= count; degree++) {
                const double higher =
                    ((2 * degree - 1) * root * value - (degree - 1) * lower) / degree;
                lower = value;
                value = higher;
            }
            slope = count * (lower - root * value) / (1 - square(root));
            root -= value / slope;
        }
        sphere->sine[each] = root;
        sphere->weight[each] = 1 / ((1 - square(root)) * square(slope));
    }
}

static double coupling(int degree, int order)
{
    return sqrt((square(degree) - square(order)) / (4 * square(degree) - 1));
}

/* Each function's mean square is 1. */
static void tabulate(struct sphere *sphere, int order, long first_harmonic, int latitude)
{
    const double sine = sphere->sine[latitude];
    double value = 1, lower = 0;
    for (int step = 1; step <= order; step++)
        value *= sqrt((1 - square(sine)) * (2 * step + 1) / (2 * step));
    for (int degree = order; degree <= sphere->truncation; degree++) {
        const double down = coupling(degree, order), up = coupling(degree + 1, order);
        const double higher = (sine * value - down * lower) / up;
        const long entry = (first_harmonic + degree - order) * sphere->latitudes + latitude;
        sphere->legendre[entry] = value;
        sphere->legendre_slope[entry] = (degree + 1) * down * lower - degree * up * higher;
        lower = value;
        value = higher;
    }
}

static void prepare_spectrum(struct sphere *sphere)
{
    for (int each = 0; each < sphere->own_orders; each++)
        sphere->harmonics +=
            sphere->truncation + 1 - sphere_order_at(sphere, sphere->first_place + each);
    sphere->legendre = NEW(double, (long)sphere->harmonics * sphere->latitudes);
    sphere->legendre_slope = NEW(double, (long)sphere->harmonics * sphere->latitudes);
    for (int each = 0, first = 0; each < sphere->own_orders; each++) {
        const int order = sphere_order_at(sphere, sphere->first_place + each);
        for (int latitude = 0; latitude < sphere->latitudes; latitude++)
            tabulate(sphere, order, first, latitude);
        first += sphere->truncation + 1 - order;
    }
}

static int fields_of(enum heading heading)
{
    return heading == OUTWARD ? OUTWARD_FIELDS : INWARD_FIELDS;
}

/* The transposes' form 0 is that of `fourier`, and form 1 that of `bands`. */
void sphere_prepare(struct sphere *sphere, MPI_Comm comm, int truncation, int levels)
{
    int rank, ranks;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    const int latitudes = sphere_latitudes(truncation), orders = truncation + 1;
    *sphere = (struct sphere){
        .truncation = truncation,
        .levels = levels,
        .longitudes = 2 * latitudes,
        .latitudes = latitudes,
        .sine = NEW(double, latitudes),
        .weight = NEW(double, latitudes),
        .first_latitude = share_start(latitudes, ranks, rank),
        .own_latitudes = share_size(latitudes, ranks, rank),
        .first_place = share_start(orders, ranks, rank),
        .own_orders = share_size(orders, ranks, rank),
        .line = NEW(double complex, 2 * latitudes),
        .twiddles = NEW(double complex, latitudes),
    };
    find_latitudes(sphere);
    prepare_spectrum(sphere);
    for (int each = 0; each < latitudes; each++)
        sphere->twiddles[each] = cexp(I * M_PI * each / latitudes);

    const long fields = (long)levels * INWARD_FIELDS;
    sphere->grid = NEW(double, fields * sphere->own_latitudes * sphere->longitudes);
    sphere->fourier = NEW(double complex, fields * sphere->own_orders * latitudes);
    sphere->bands = NEW(double complex, fields * sphere->own_latitudes * orders);
    for (enum heading heading = OUTWARD; heading <= INWARD; heading++) {
        const int words = 2 * levels * fields_of(heading);
        sphere->transposes[heading] = (struct transpose){
            .comm = comm,
            .forms = {{orders, (long)latitudes * words, words, 0},
                      {latitudes, (long)orders * words, words, 0}},
            .layers = 1,
            .words = words,
        };
        transpose_prepare(&sphere->transposes[heading]);
    }
}

/* Sums `line` with the factors exp(+i m longitude), in place, by Cooley and Tukey's method. */
static void transform_line(const struct sphere *sphere)
{
    double complex *line = sphere->line;
    const int length = sphere->longitudes;
    for (int each = 1, reversed = 0; each < length; each++) {
        int bit = length / 2;
        for (; reversed & bit; bit /= 2)
            reversed ^= bit;
        reversed ^= bit;
        if (each < reversed) {
            const double complex kept = line[each];
            line[each] = line[reversed];
            line[reversed] = kept;
        }
    }
    for (int half = 1, step = length / 2; half < length; half *= 2, step /= 2) {
        for (int first = 0; first < half; first++) {
            const double complex twiddle = sphere->twiddles[first * step];
            for (int each = first; each < length; each += 2 * half) {
                const double complex turned = times(twiddle, line[each + half]);
                line[each + half] = line[each] - turned;
                line[each] += turned;
            }
        }
    }
}

static double complex *band_of(const struct sphere *sphere, enum heading heading, int latitude,
                               int place, int level)
{
    return sphere->bands +
           (((long)latitude * (sphere->truncation + 1) + place) * sphere->levels + level) *
               fields_of(heading);
}

/* Two real fields travel through one complex transform, as its real and imaginary parts. */
static void pair_to_grid(const struct sphere *sphere, int latitude, int level, int field)
{
    for (int each = 0; each < sphere->longitudes; each++)
        sphere->line[each] = 0;
    for (int place = 0; place <= sphere->truncation; place++) {
        const double complex *pair = band_of(sphere, OUTWARD, latitude, place, level) + field;
        const int order = sphere_order_at(sphere, place);
        sphere->line[order] = pair[0] + times_i(pair[1]);
        if (order)
            sphere->line[sphere->longitudes - order] = conj(pair[0]) + times_i(conj(pair[1]));
    }
    transform_line(sphere);
    double *first = sphere_row(sphere, latitude, level, field),
           *second = first + sphere->longitudes;
    for (int each = 0; each < sphere->longitudes; each++) {
        first[each] = creal(sphere->line[each]);
        second[each] = cimag(sphere->line[each]);
    }
}

static void pair_from_grid(const struct sphere *sphere, int latitude, int level, int field)
{
    const double *first = sphere_row(sphere, latitude, level, field),
                 *second = first + sphere->longitudes;
    for (int each = 0; each < sphere->longitudes; each++)
        sphere->line[each] = CMPLX(first[each], second[each]);
    transform_line(sphere);
    const double scale = 0.5 / sphere->longitudes;
    for (int place = 0; place <= sphere->truncation; place++) {
        double complex *pair = band_of(sphere, INWARD, latitude, place, level) + field;
        const int order = sphere_order_at(sphere, place);
        const double complex own = sphere->line[order ? sphere->longitudes - order : 0],
                             mirror = conj(sphere->line[order]);
        pair[0] = scale * (own + mirror);
        pair[1] = scale * times_i(mirror - own);
    }
}

void sphere_to_grid(const struct sphere *sphere)
{
    proxy_enter(SPHERE_TRANSPOSES);
    transpose_run(&sphere->transposes[OUTWARD], 0, (double *)sphere->fourier,
                  (double *)sphere->bands);
    proxy_enter(SPHERE_FOURIER);
    for (int latitude = 0; latitude < sphere->own_latitudes; latitude++)
        for (int level = 0; level < sphere->levels; level++)
            for (int field = 0; field < OUTWARD_FIELDS; field += 2)
                pair_to_grid(sphere, latitude, level, field);
}

void sphere_from_grid(const struct sphere *sphere)
{
    proxy_enter(SPHERE_FOURIER);
    for (int latitude = 0; latitude < sphere->own_latitudes; latitude++)
        for (int level = 0; level < sphere->levels; level++)
            for (int field = 0; field < INWARD_FIELDS; field += 2)
                pair_from_grid(sphere, latitude, level, field);
    proxy_enter(SPHERE_TRANSPOSES);
    transpose_run(&sphere->transposes[INWARD], 1, (double *)sphere->bands,
                  (double *)sphere->fourier);
}
