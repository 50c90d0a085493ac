# make registers compiles each kernel for an H100 and an MI200, and lists what it needs there. That
# takes clang, libclc and CUDA's ptxas, but no GPU. PROGRAMS='block element' picks some.

# A program's files after cl/common.cl, as src/backend/opencl/program.c joins them, and its usual
# variants: the type of Real, the shape of a block, and "wide" for panels.
program_vector := vector tile : double-0x0 float-0x0 double-0x0-wide float-0x0-wide
program_pattern := integers pattern slices layout lines aggregate symbolic midside p_coarsening : \
                   double-0x0
program_block := slices matrix fill level prolongator galerkin : double-3x3 double-6x6 float-2x2 \
                 float-2x3 float-3x3 float-3x6 float-6x6 double-3x3-wide float-3x3-wide \
                 float-3x6-wide float-6x6-wide
program_element := formulas element : double-0x2 double-2x3 double-3x3 double-4x6
program_vector_io := vector_io : double-0x0

PROGRAMS ?= $(sort $(patsubst program_%,%,$(filter program_%,$(.VARIABLES))))
CLANG ?= clang
PTXAS ?= ptxas
LIBCLC ?= /usr/lib/clc

registers:
	@$(foreach name,$(PROGRAMS),CLANG='$(CLANG)' PTXAS='$(PTXAS)' LIBCLC='$(LIBCLC)' \
	    mk/registers.sh $(BUILD)/registers/$(name) $(program_$(name)) &&) true

.PHONY: registers
