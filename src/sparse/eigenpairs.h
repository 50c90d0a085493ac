/* All eigenpairs of a small dense symmetric matrix. */
#ifndef SPARSE_EIGENPAIRS_H
#define SPARSE_EIGENPAIRS_H

/* `a` is n by n, finite and whole, and is lost. `values` ascend, and row k of `vectors` is the unit
 * eigenvector of the k-th. `work` has room for 2 n. */
void dense_eigenpairs(int n, double *a, double *values, double *vectors, double *work);

#endif
