# make          build build/program.elf
# make run      run it in the simulator, with any options in ARGS
# make test     check my_kernel() on many matrices, and compare its cycles with other kernels
# make gdb      run it under gdb, in this terminal
# make image    build build/board/program.bin, for the real board

KERNEL = kernel.c
SOURCES = main.c $(KERNEL)

# More compiler flags, such as -O0 for debugging. .npu-run/docs/building.md has the other settings.
NPU_CFLAGS =

.PHONY: all run test gdb gdb-server image clean
all: compile_commands.json

# .npu-run is a link to the simulator. In a new clone, it is made from the npu-run on your PATH.
NPU_RUN = .npu-run/run.sh
include .npu-run/guest/npu.mk
.npu-run/guest/npu.mk:
	@command -v npu-run >/dev/null || \
	    { echo "npu-run is not on PATH; run: ln -sfn /its/folder .npu-run" >&2; false; }
	ln -sfn "$$(dirname "$$(readlink -f "$$(command -v npu-run)")")" .npu-run

PROGRAM = $(NPU_BUILD)/program.elf
MACHINE = --boot $(NPU_PLATFORM) --isa $(NPU_ISA) $(ARGS)

all: $(PROGRAM)

$(PROGRAM): $(call npu_objects,$(SOURCES)) $(NPU_LINK_INPUTS) Makefile
	$(NPU_LINK)

run: all
	$(NPU_RUN) exec $(PROGRAM) $(MACHINE)

test:
	$(NPU_RUN) suite $(KERNEL:%=--driver %) --function my_kernel \
	    --cflags=$(call npu_quote,$(NPU_CFLAGS)) $(MACHINE)

gdb: all
	$(NPU_RUN) exec $(PROGRAM) --attach $(MACHINE)

# For .vscode/launch.json, which names the same port.
gdb-server: all
	$(NPU_RUN) exec $(PROGRAM) --gdb-port 1234 $(MACHINE)

image:
	$(MAKE) NPU_PLATFORM=board NPU_BUILD=build/board build/board/program.bin

compile_commands.json: Makefile $(NPU_BUILD)/settings
	@$(call npu_compile_commands,$(SOURCES))

clean:
	rm -rf build
