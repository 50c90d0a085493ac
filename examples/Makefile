# Builds the examples against an installed libsaamg, which pkg-config finds.
#     make [STATIC=1]

VPATH := $(dir $(lastword $(MAKEFILE_LIST)))
CFLAGS ?= -O2
FFLAGS ?= -O2

# The wrappers of the MPI that the library was built with, if any.
MPICC := $(shell pkg-config --variable=mpicc saamg)
MPIFC := $(patsubst %$(notdir $(MPICC)),%$(subst mpicc,mpif90,$(notdir $(MPICC))),$(MPICC))

ifeq ($(STATIC),1)
libs = $(subst -lsaamg ,-l:libsaamg.a ,$(shell pkg-config --static --libs $(1)))
else
libs = $(shell pkg-config --libs $(1)) -Wl,-rpath,$(shell pkg-config --variable=libdir $(1))
endif

programs := first_solve frame tied
ifneq ($(MPICC),)
programs += cantilever
programs += $(shell command -v $(MPIFC) >/dev/null && pkg-config --exists saamg-fortran && echo cantilever_fortran)
endif
all: $(programs)

first_solve: first_solve.c
	$(CC) $(CFLAGS) $(shell pkg-config --cflags saamg) $< $(LDFLAGS) $(call libs,saamg) -o $@

frame tied: %: %.c
	$(CC) $(CFLAGS) $(shell pkg-config --cflags saamg) $< $(LDFLAGS) $(call libs,saamg) -lm -o $@

cantilever: cantilever.c
	$(MPICC) $(CFLAGS) $(shell pkg-config --cflags saamg) $< $(LDFLAGS) $(call libs,saamg) -lm -o $@

cantilever_fortran: cantilever.f90
	$(MPIFC) $(FFLAGS) $(shell pkg-config --cflags saamg-fortran) $< $(LDFLAGS) $(call libs,saamg-fortran) -o $@

clean:
	rm -f first_solve frame tied cantilever cantilever_fortran *.mod

.PHONY: all clean
