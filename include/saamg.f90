! libsaamg for Fortran 2008. Compile this one file for the module saamg, and then saamg_mpi.f90 if
! you use MPI. saamg.h documents each function; these files say only where Fortran differs.
!  - A function that can fail returns a status. Destroying is a subroutine, which empties the handle.
!  - Indices count from 1, and sizes come from the arrays. An array that is too short is an error.
!  - The other modules below are parts of this one, and not for direct use.

include 'saamg_types.f90'
include 'saamg_arguments.f90'
include 'saamg_contexts.f90'
include 'saamg_matrices.f90'
include 'saamg_partitions.f90'
include 'saamg_solvers.f90'
include 'saamg_eigensolvers.f90'
include 'saamg_motions.f90'
include 'saamg_reports.f90'
include 'saamg_files.f90'

module saamg_indexed_32
    use, intrinsic :: iso_fortran_env, only: index_kind => int32
    include 'saamg_indexed.f90'
end module

module saamg_indexed_64
    use, intrinsic :: iso_fortran_env, only: index_kind => int64
    include 'saamg_indexed.f90'
end module

module saamg_partitions_32
    use, intrinsic :: iso_fortran_env, only: index_kind => int32
    include 'saamg_partitions_indexed.f90'
end module

module saamg_partitions_64
    use, intrinsic :: iso_fortran_env, only: index_kind => int64
    include 'saamg_partitions_indexed.f90'
end module

module saamg
    use saamg_types
    use saamg_contexts
    use saamg_matrices
    use saamg_indexed_32
    use saamg_indexed_64
    use saamg_partitions
    use saamg_partitions_32
    use saamg_partitions_64
    use saamg_solvers
    use saamg_eigensolvers
    use saamg_motions
    use saamg_reports
    use saamg_files
    implicit none
end module
