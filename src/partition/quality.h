/* How well a mesh's elements, or a matrix's nodes, are split. */
#ifndef PARTITION_QUALITY_H
#define PARTITION_QUALITY_H

#include <stdint.h>

typedef struct Quality {
    int64_t edge_cut; /* pairs of neighbours in different parts */
    int64_t halo;     /* nodes that a part has but does not own, summed over the parts */
    double imbalance; /* the size of the largest part over the mean */
} Quality;

#endif
