/* The formulas in SIMD registers. */
#ifndef ELEMENT_ELEMENT_KERNELS_H
#define ELEMENT_ELEMENT_KERNELS_H

#include "base/isa.h"
#include "element/mesh.h"

/* The most unknowns of a built-in element, and the most entries in its blocks up to the diagonal.
 */
enum { BUILT_IN_ORDER = 24, BUILT_IN_ENTRIES = 36 * 9, AT_ONCE = 8 };

typedef struct ElementKernels {
    /* f += K u over a group, a lane for each element. Forces are added in the elements' order, so
     * the sum repeats bit for bit. Nodes lie `stride` apart in both vectors. */
    void (*add_forces)(const Group *, const double *xyz, int stride, const double *u, double *f);
} ElementKernels;

typedef struct StiffnessKernels {
    /* The matrices of so many built-in elements: the blocks up to the diagonal, row after row,
     * with each entry of all the elements side by side. */
    void (*stiffness)(const Group *, const int64_t elements[AT_ONCE], const double *xyz, double *k);
} StiffnessKernels;

ISA_DECLARE(ElementKernels, element_kernels);
ISA_DECLARE(StiffnessKernels, stiffness_kernels);

#endif
