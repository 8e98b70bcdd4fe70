#include "column.h"

#include "shared/numbers.h"
#include "shared/shallow.h"

#define SOLAR_BANDS   12
#define THERMAL_BANDS 2
#define ALBEDO        0.3
#define OVERTURNING   0.01

/* Follows one stream through the levels. Each takes its share, and gives as much of its own glow.
 */
static double pass(double stream, const double *clear, const double *glow, double *heating,
                   int count, int step)
{
    for (int level = step > 0 ? 0 : count - 1; level >= 0 && level < count; level += step) {
        const double taken = (1 - clear[level]) * (stream - glow[level]);
        heating[level] += taken;
        stream -= taken;
    }
    return stream;
}

static void find_clearness(const double *levels, int count, double opacity, double *clear)
{
    for (int level = 0; level < count; level++)
        clear[level] = exp(-opacity * (MEAN_DEPTH + levels[level]) / count);
}

static void shine(const double *levels, int count, double sun, double *heating,
                  struct budget *budget)
{
    static const double no_glow[MAX_LEVELS];
    double clear[MAX_LEVELS];
    for (int band = 0; band < SOLAR_BANDS; band++) {
        find_clearness(levels, count, 0.05 * (band + 1) / (sun + 0.1), clear);
        const double ground = pass(sun / SOLAR_BANDS, clear, no_glow, heating, count, 1);
        budget->entered += sun / SOLAR_BANDS;
        budget->left +=
            (1 - ALBEDO) * ground + pass(ALBEDO * ground, clear, no_glow, heating, count, -1);
    }
}

/* A level's temperature goes with its depth, and the ground is as warm as the lowest. */
static void radiate(const double *levels, int count, double *heating, struct budget *budget)
{
    double clear[MAX_LEVELS], glow[MAX_LEVELS];
    if (count < 1)
        return;
    for (int level = 0; level < count; level++)
        glow[level] = square(square(MEAN_DEPTH + levels[level])) / THERMAL_BANDS;
    for (int band = 0; band < THERMAL_BANDS; band++) {
        find_clearness(levels, count, 1 + 2 * band, clear);
        budget->entered += glow[count - 1];
        budget->left += pass(0, clear, glow, heating, count, 1);
        budget->left += pass(glow[count - 1], clear, glow, heating, count, -1);
    }
}

/* Air that is heated rises into the level above, and air that is cooled sinks. */
void column_run(double *levels, int count, double sun, struct budget *budget)
{
    double heating[MAX_LEVELS];
    for (int level = 0; level < count; level++)
        heating[level] = 0;
    if (sun > 0)
        shine(levels, count, sun, heating, budget);
    radiate(levels, count, heating, budget);
    for (int level = 0; level < count; level++) {
        const double risen = level > 0 ? OVERTURNING * heating[level] : 0;
        budget->absorbed += heating[level];
        levels[level] = -risen;
        if (level > 0)
            levels[level - 1] += risen;
    }
}
