/* Lets a nonlinear step answer a failed solve with a smaller increment. */
#ifndef CALCULIX_INCREMENT_H
#define CALCULIX_INCREMENT_H

#include <stdbool.h>

typedef struct Increment {
    bool is_automatic; /* the step may change its increments */
    bool is_iterating; /* each call of `spooles` is a Newton iteration, whose outcome is checked */
    bool has_failed;   /* the last such solve did */
} Increment;

/* The hooks keep the first two current, and act on the third. */
extern Increment increment;

#endif
