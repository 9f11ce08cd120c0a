/* Carries out the commands in script.bin, and writes what the model gave to answers.bin. */

#include "model.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { RESET, PUSH, PREDICT, RESTART, DAMAGE };

static struct { double time; int32_t kind; float signals[MODEL_SIGNALS]; } command;
static struct {
    double time;
    char status[240];
    uint32_t instructions, stack_bytes, state_bytes;
    float risk, values[3][MODEL_OUTPUTS];
} answer;
static model_state states[2];

#ifdef __arm__
/* QEMU takes a nanosecond for each instruction, and the board's timer counts down at 25 MHz.
 * The stack's depth shows in how many of these `words` are no longer painted. */
#define TIMER ((volatile uint32_t *)0x40000000)
#define MEASURED(words, call) do { \
    volatile uint32_t *top, *word; \
    __asm volatile("mov %0, sp" : "=r"(top)); \
    for (word = top - words; word < top; word++) *word = 0xDEADBEEF; \
    TIMER[2] = TIMER[1] = UINT32_MAX; \
    TIMER[0] = 1; \
    call; \
    answer.instructions += 40 * (UINT32_MAX - TIMER[1]); \
    for (word = top - words; *word == 0xDEADBEEF; word++) {} \
    if (4u * (top - word) > answer.stack_bytes) answer.stack_bytes = 4u * (top - word); \
} while (0)
#else
#define MEASURED(words, call) call
#endif

static void predict(const model_state *state, FILE *answers)
{
    int status;
    MEASURED(16384, status = model_predict(state, answer.values[0], answer.values[1], answer.values[2]));
    const int signal = MODEL_SIGNAL(status);
    memset(answer.status, 0, sizeof answer.status);
    snprintf(answer.status, sizeof answer.status, "%s%s%s", signal < 0 ? "" : model_signal_names[signal],
             signal < 0 ? "" : " ", model_status_text(status));
#ifdef HAS_RISK
    answer.risk = model_risk(answer.values[0][0], (float)command.time);
#endif
#ifdef IS_FORECAST
    answer.time = model_output_time(state, 0);
#endif
    answer.state_bytes = sizeof *state;
    fwrite(&answer, sizeof answer, 1, answers);
}

int main(void)
{
    FILE *script = fopen("script.bin", "rb"), *answers = fopen("answers.bin", "wb");
    int current = 0;
    while (fread(&command, sizeof command, 1, script)) {
        model_state *state = &states[current];
        if (command.kind == RESET) model_reset(state);
#ifndef IS_FORECAST
        if (command.kind == RESET && !isnan(command.time)) model_reset_since(state, command.time);
#endif
        if (command.kind == PUSH) {
            answer.instructions = 0;
            MEASURED(256, model_push(state, command.time, command.signals));
        }
        if (command.kind == PREDICT) predict(state, answers);
        if (command.kind == RESTART || command.kind == DAMAGE) {
            current = !current;
            model_seal(state);
            memcpy(&states[current], state, sizeof *state);
            memset(state, 0xA5, sizeof *state);
            if (command.kind == DAMAGE) ((unsigned char *)&states[current])[(size_t)command.time % sizeof *state] ^= 1;
            model_restore(&states[current]);
        }
    }
    fclose(script);
    return fclose(answers);
}
