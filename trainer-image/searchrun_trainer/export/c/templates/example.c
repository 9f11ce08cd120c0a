/* Reads a reading from each line of its input, and predicts after it.
 *
 *     cc example.c model.c -lm -o example
 *     ./example < readings.txt
 *
 * A line has the time and then the signals, with blanks between them and `nan` for a gap.
 */

#include "model.h"

#include <stdio.h>

static model_state state;
static float signals[MODEL_SIGNALS];
static float value[MODEL_OUTPUTS], lower[MODEL_OUTPUTS], upper[MODEL_OUTPUTS];

static void print_prediction(double time)
{
    const int status = model_predict(&state, value, lower, upper);
    printf("%.15g:", time);
    if (status == MODEL_OK) {
        for (int i = 0; i < MODEL_OUTPUTS; i++) {
            printf(" %g (%g to %g)", (double)value[i], (double)lower[i], (double)upper[i]);
        }
        printf("\n");
        return;
    }
    if (MODEL_SIGNAL(status) >= 0) printf(" %s", model_signal_names[MODEL_SIGNAL(status)]);
    printf(" %s\n", model_status_text(status));
}

int main(void)
{
    double time;
    fprintf(stderr, "Each line: time");
    for (int i = 0; i < MODEL_SIGNALS; i++) fprintf(stderr, " %s", model_signal_names[i]);
    fprintf(stderr, "\n");

    model_reset(&state);
    while (scanf("%lf", &time) == 1) {
        for (int i = 0; i < MODEL_SIGNALS; i++) {
            if (scanf("%f", &signals[i]) != 1) {
                fprintf(stderr, "At time %.15g, %s is no number\n", time, model_signal_names[i]);
                return 2;
            }
        }
        model_push(&state, time, signals);
        print_prediction(time);
    }
    if (feof(stdin)) return 0;
    fprintf(stderr, "A line begins with no number\n");
    return 2;
}
