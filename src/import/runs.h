/* The rows of a matrix in which nodes are sought, in runs of those that look alike. The functions
 * are collective. */
#ifndef IMPORT_RUNS_H
#define IMPORT_RUNS_H

#include "import/row_sums.h"

/* A run is some consecutive rows with the same columns: a node, or a few nodes that lie in the same
 * elements. A longer one tells nothing, so a rank need see no further beyond its own rows. */
enum { LONGEST_RUN = 12 };

/* A component that is not known yet. Rows in the same place of runs of one length are kin. */
enum { UNTOLD = NO_NODE - 1 };

typedef struct Run {
    uint8_t length, place; /* a length of 0 is too long */
} Run;

typedef struct Runs {
    const Reader *reader;
    const Halo *halo;
    const Layout *rows;
    Comm *comm;
    Halo margins;   /* the LONGEST_RUN rows before and after this rank's */
    Run *run;       /* [owned rows] */
    Label *label;   /* [owned rows] with margins */
    bool are_loose; /* the rows of a run have only most of their columns in common */
} Runs;

/* The reader and the halo are as in row_sums.h. There are no runs or labels yet. */
int runs_start(Runs *runs, Pool *pool, const Reader *reader, const Halo *halo);
int runs_find(Runs *runs, bool loosely);

static inline bool run_is_whole(Run run, int block)
{
    return run.length >= block && run.length % block == 0;
}

/* The share of all rows whose runs are whole nodes of this size. */
int runs_measure(double *share, const Runs *runs, int block);

/* Fills those of an array, of up to 8 bytes a row, but for any beyond the ends of the matrix. */
int runs_fill_margins(const Runs *runs, size_t size, void *owned);

#endif
