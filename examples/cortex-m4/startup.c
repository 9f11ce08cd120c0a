/* The least that starts a program on a Cortex-M4, here QEMU's board mps2-an386. */

#include <stdint.h>
#include <stdlib.h>

extern uint32_t __stack;
extern void _start(void); /* newlib's, which prepares memory and calls main */

static void reset(void)
{
    *(volatile uint32_t *)0xE000ED88 |= 0xFu << 20; /* turns the floating-point unit on */
    __asm volatile("dsb\n isb");
    _start();
}

static void fault(void)
{
    _Exit(3);
}

__attribute__((section(".vectors"), used)) const struct {
    uint32_t *stack;
    void (*handlers[3])(void);
} vectors = {&__stack, {reset, fault, fault}};
