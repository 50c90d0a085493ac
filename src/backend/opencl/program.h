/* The kernels of cl/, built for a device in the shapes that its solvers use. */
#ifndef BACKEND_OPENCL_PROGRAM_H
#define BACKEND_OPENCL_PROGRAM_H

#include "backend/opencl/device.h"

/* A group is at least a slice of a matrix, and at best four, which keeps a GPU's schedulers fed. */
enum { LEAST_GROUP = 32, BEST_GROUP = 128 };

typedef enum Source {
    VECTOR_SOURCE,
    PATTERN_SOURCE, /* all of the set-up that no shape of blocks matters to */
    BLOCK_SOURCE,   /* the rest of it, and the products, also with the transposed shape */
    ELEMENT_SOURCE,
    VECTOR_IO_SOURCE
} Source;

typedef struct Variant {
    Source source;
    Precision precision;
    int height, width;
    int is_wide; /* its vectors are panels; an int, as variants are compared by their bytes */
} Variant;

#define PATTERNS ((Variant){PATTERN_SOURCE, DOUBLE})

typedef struct Program Program;

/* Builds the program at its first use, or waits for the build that is under way. */
int device_program(Device *device, Variant variant, const Program **found);

/* The same source and shape, for panels. */
int device_wide_program(Device *device, const Program *plain, const Program **found);

/* Starts to build the programs of a multigrid solve, each on a thread of its own. Its finest level
 * has `block` unknowns a node, and the others `modes`. */
int device_start_programs(Device *device, Precision precision, int block, int modes);

/* The kernel that has this name in its source, or NULL, which no launch accepts. */
cl_kernel kernel_named(const Program *program, const char *name);

#endif
