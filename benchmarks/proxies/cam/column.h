/* The physics of one column of air: sunlight, heat radiation, and the overturning that they drive.
 */
#ifndef CAM_COLUMN_H
#define CAM_COLUMN_H

#define MAX_LEVELS 256

/* What the column's radiation did with its energy, added to by each call. */
struct budget {
    double entered, absorbed, left;
};

/*
 * Turns each level's depth, from the top, into the depth that it gains in unit time. The gains add
 * up to 0. `sun` is the cosine of the sun's angle from overhead; by night the work is far less.
 */
void column_run(double *levels, int count, double sun, struct budget *budget);

#endif
