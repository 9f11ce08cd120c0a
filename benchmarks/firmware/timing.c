/* Prints the nanoseconds for a reading and a prediction, over the rows of rows.bin. */

#define _POSIX_C_SOURCE 199309L
#include "model.h"

#include <stdio.h>
#include <time.h>

static float rows[100000][1 + MODEL_SIGNALS];
static model_state state;

int main(void)
{
    const size_t count = fread(rows, sizeof rows[0], 100000, fopen("rows.bin", "rb"));
    float value, lower, upper;
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (size_t row = 0; row < count; row++) {
        if (rows[row][0] == 1) model_reset(&state);
        model_push(&state, rows[row][0], rows[row] + 1);
        model_predict(&state, &value, &lower, &upper);
    }
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%f\n", (1e9 * (end.tv_sec - start.tv_sec) + (end.tv_nsec - start.tv_nsec)) / count);
    return 0;
}
