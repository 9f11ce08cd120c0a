# Builds what `searchrun compile` wrote for a Cortex-M4, and runs it in QEMU.
#
#     make -f examples/cortex-m4/Makefile MODEL=firmware size self-test
#
# On Debian: apt install gcc-arm-none-eabi libnewlib-arm-none-eabi qemu-system-arm

MODEL ?= firmware
SOURCE ?= model.c
FUNCTIONS ?= $$(arm-none-eabi-nm --extern-only --defined-only $(MODEL)/alone.o | sed 's/.* //')
HERE := $(dir $(lastword $(MAKEFILE_LIST)))
TARGET := -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16 --specs=nano.specs
BUILD := arm-none-eabi-gcc $(TARGET) -std=c99 -Os -Wall -Wextra -Werror \
	-ffunction-sections -fdata-sections -Wl,--gc-sections -I$(MODEL)
QEMU := qemu-system-arm -machine mps2-an386 -display none -semihosting -icount shift=0

.PHONY: size self-test

size: $(MODEL)/alone.elf ## Flash is text plus data
	arm-none-eabi-size $<

self-test: run-self_test

run-%: $(MODEL)/%.elf
	$(QEMU) -kernel $<

# The FUNCTIONS, by default all, with what they need of the libraries and nothing else.
$(MODEL)/alone.elf: $(MODEL)/$(SOURCE)
	$(BUILD) -c $< -o $(MODEL)/alone.o
	$(BUILD) -nostartfiles -Wl,--entry=0 $$(printf -- '-u %s ' $(FUNCTIONS)) $(MODEL)/alone.o -lm -o $@

.PRECIOUS: $(MODEL)/%.elf
$(MODEL)/%.elf: $(MODEL)/%.c $(MODEL)/model.c
	$(BUILD) --specs=rdimon.specs -Wl,--section-start=.vectors=0,--undefined=vectors \
		-Wl,--defsym=__stack=0x20400000 $(HERE)startup.c $^ -lm -o $@
