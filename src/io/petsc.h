/* PETSc's binary format. Everything is big-endian; integers have 4 or 8 bytes, reals 8.
 *
 *     Vec          PETSC_VECTOR_ID, length, values
 *     dense Mat    PETSC_MATRIX_ID, rows, columns, PETSC_DENSE_MARK, values row by row
 *     sparse Mat   PETSC_MATRIX_ID, rows, columns, entries, row lengths, 0-based columns, values
 *
 * Objects follow one another. An SBAIJ matrix is written as a sparse one of its upper blocks. */
#ifndef IO_PETSC_H
#define IO_PETSC_H

enum { PETSC_VECTOR_ID = 1211214, PETSC_MATRIX_ID = 1211216, PETSC_DENSE_MARK = -1 };

#endif
