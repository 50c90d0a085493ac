/* Where a nonlinear step stands, so that it keeps its solver and survives a failed solve. */
#ifndef CALCULIX_INCREMENT_H
#define CALCULIX_INCREMENT_H

#include <stdbool.h>

typedef struct Increment {
    bool is_automatic; /* a failed solve may cut the increment */
    bool is_iterating; /* each call of `spooles` is one of a series of iterations */
    bool has_failed;   /* the last such solve did */
} Increment;

/* The hooks keep the first two current, and act on the third. */
extern Increment increment;

#endif
