#ifndef VTK_H
#define VTK_H

#include "mesh.h"

typedef struct Fields {
    const double *u, *von_mises;
    int modes;
    const double *shapes; /* one after another */
} Fields;

/* Collective. Writes one grid in VTK's legacy binary format, with the displacement and the modes of
 * each node, and the von Mises stress and the rank of each element. */
void vtk_write(const char *path, const Share *share, const Fields *fields);

#endif
