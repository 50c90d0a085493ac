! The constants, the handles and the callbacks' interfaces.
module saamg_types
    use, intrinsic :: iso_c_binding, only: c_double, c_int64_t, c_null_ptr, c_ptr
    implicit none
    private :: c_double, c_int64_t, c_null_ptr, c_ptr, log_holder, monitor_holder, matrix_holder
    private :: modes_monitor_holder

    integer, parameter :: SAAMG_VERSION_MAJOR = 1, SAAMG_VERSION_MINOR = 0, SAAMG_VERSION_PATCH = 0

    integer, parameter :: SAAMG_OK = 0
    integer, parameter :: SAAMG_NOT_CONVERGED = 1
    integer, parameter :: SAAMG_STOPPED = 2
    integer, parameter :: SAAMG_ERROR_ARGUMENT = 3
    integer, parameter :: SAAMG_ERROR_OPTION = 4
    integer, parameter :: SAAMG_ERROR_INPUT = 5
    integer, parameter :: SAAMG_ERROR_NOT_SYMMETRIC = 6
    integer, parameter :: SAAMG_ERROR_INDEFINITE = 7
    integer, parameter :: SAAMG_ERROR_SINGULAR = 8
    integer, parameter :: SAAMG_ERROR_MISMATCH = 9
    integer, parameter :: SAAMG_ERROR_LIMIT = 10
    integer, parameter :: SAAMG_ERROR_MEMORY = 11
    integer, parameter :: SAAMG_ERROR_FILE = 12
    integer, parameter :: SAAMG_ERROR_DEVICE = 13
    integer, parameter :: SAAMG_ERROR_MPI = 14
    integer, parameter :: SAAMG_ERROR_UNAVAILABLE = 15

    ! Flags for an optional argument `format`. The module sets those of the second line by itself.
    integer, parameter :: SAAMG_TRIANGLE = 8, SAAMG_LOCAL_COLUMNS = 16, SAAMG_EXPENDABLE = 64
    integer, parameter :: SAAMG_ONE_BASED = 1, SAAMG_OFFSETS_64 = 2, SAAMG_INDICES_64 = 4, &
                          SAAMG_COLUMN_MAJOR = 32

    integer, parameter :: SAAMG_DEFINITE = 0, SAAMG_INDEFINITE = 1, SAAMG_GENERAL = 2
    integer, parameter :: SAAMG_NUMBER = 0, SAAMG_COUNT = 1, SAAMG_FLAG = 2, SAAMG_TEXT = 3
    integer, parameter :: SAAMG_ONCE = 0, SAAMG_PER_LEVEL = 1, SAAMG_PER_CASE = 2
    integer, parameter :: SAAMG_KEEP = 0, SAAMG_REFRESH = 1, SAAMG_REBUILD = 2
    integer, parameter :: SAAMG_TRIANGLE_PLANE_STRAIN = 0, SAAMG_TRIANGLE_PLANE_STRESS = 1, &
                          SAAMG_TETRAHEDRON = 2, SAAMG_HEXAHEDRON = 3, SAAMG_BEAM = 4
    integer, parameter :: SAAMG_MATRIX_FREE = 0, SAAMG_ASSEMBLED = 1
    integer, parameter :: SAAMG_ELEMENTS = 0, SAAMG_NODES = 1

    abstract interface
        subroutine saamg_log_fn(line)
            character(*), intent(in) :: line
        end subroutine

        ! True stops the solve.
        logical function saamg_monitor_fn(iteration, residual)
            import :: c_double
            integer, intent(in) :: iteration
            real(c_double), intent(in) :: residual
        end function

        logical function saamg_modes_monitor_fn(iteration, converged, residual)
            import :: c_double
            integer, intent(in) :: iteration, converged
            real(c_double), intent(in) :: residual
        end function

        ! y = K x. A result other than zero is a failure.
        integer function saamg_operator_fn(x, y)
            import :: c_double
            real(c_double), intent(in) :: x(:)
            real(c_double), intent(out) :: y(:)
        end function
    end interface

    ! C cannot hold a Fortran procedure, but it can hold the address of one of these.
    type :: log_holder
        procedure(saamg_log_fn), pointer, nopass :: log => null()
    end type

    type :: monitor_holder
        procedure(saamg_monitor_fn), pointer, nopass :: monitor => null()
    end type

    type :: modes_monitor_holder
        procedure(saamg_modes_monitor_fn), pointer, nopass :: monitor => null()
    end type

    ! Like C's matrix, it lasts until the handles that use it are destroyed too.
    type :: matrix_holder
        integer(c_int64_t) :: unknowns = 0, references = 1
        integer(c_int64_t) :: added = 0, elements = 0 ! of the next mesh, and of the one in use
        integer(c_int64_t) :: constraints = 0
        procedure(saamg_operator_fn), pointer, nopass :: apply => null()
    end type

    ! In each handle, `c` is the pointer that C takes. The other components are the module's own.
    type :: saamg_context
        type(c_ptr) :: c = c_null_ptr
        type(log_holder), pointer :: holder => null()
    end type

    type :: saamg_options
        type(c_ptr) :: c = c_null_ptr
    end type

    type :: saamg_matrix
        type(c_ptr) :: c = c_null_ptr
        integer(c_int64_t) :: unknowns = 0, block = 1
        type(matrix_holder), pointer :: holder => null()
    end type

    type :: saamg_solver
        type(c_ptr) :: c = c_null_ptr
        integer(c_int64_t) :: unknowns = 0
        type(monitor_holder), pointer :: holder => null()
        type(saamg_matrix) :: matrix = saamg_matrix()
    end type

    type :: saamg_hierarchy
        type(c_ptr) :: c = c_null_ptr
        integer(c_int64_t) :: unknowns = 0
        type(saamg_matrix) :: matrix = saamg_matrix()
    end type

    type :: saamg_eigensolver
        type(c_ptr) :: c = c_null_ptr
        integer(c_int64_t) :: unknowns = 0
        type(modes_monitor_holder), pointer :: holder => null()
        type(saamg_matrix) :: matrix = saamg_matrix()
    end type

    type :: saamg_dynamics
        type(c_ptr) :: c = c_null_ptr
        integer(c_int64_t) :: unknowns = 0, loads = 0
        type(saamg_matrix) :: matrix = saamg_matrix()
    end type

    ! The counts are of the elements and nodes that this rank gave.
    type :: saamg_partition
        type(c_ptr) :: c = c_null_ptr
        integer(c_int64_t) :: counts(SAAMG_ELEMENTS:SAAMG_NODES) = 0
    end type

    type :: saamg_statistics
        type(c_ptr) :: c = c_null_ptr
    end type

    type :: saamg_arrays
        type(c_ptr) :: c = c_null_ptr
        integer(c_int64_t) :: rows = 0, columns = 0
    end type
end module
