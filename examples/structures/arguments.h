#ifndef ARGUMENTS_H
#define ARGUMENTS_H

#include "mesh.h"

#include <stdbool.h>

typedef struct Arguments {
    const Structure *structure;
    int div;
    int modes; /* natural ones to find, or 0 */
    saamg_storage storage;
    const char *vtk; /* or NULL */
    bool json;
    saamg_options *options; /* for the caller to destroy */
} Arguments;

/* Collective. Ends the program if the arguments are bad, or ask for help. */
Arguments arguments_parse(int argc, char **argv);

#endif
