! The functions of a matrix that take no indices. saamg_indexed.f90 has the others.
module saamg_matrices
    use, intrinsic :: iso_c_binding
    use saamg_types
    use saamg_arguments
    implicit none
    private
    public :: saamg_matrix_destroy, saamg_matrix_prepare, saamg_matrix_assemble
    public :: saamg_matrix_set_coordinates, saamg_matrix_set_near_nullspace
    public :: saamg_matrix_set_kind, saamg_matrix_new_pattern
    public :: saamg_matrix_set_gaps, saamg_matrix_multipliers
    public :: saamg_matrix_multiply, saamg_matrix_reactions
    public :: saamg_matrix_use_mesh, saamg_matrix_stresses, saamg_matrix_set_operator

contains

    subroutine saamg_matrix_destroy(matrix)
        type(saamg_matrix), intent(inout) :: matrix
        interface
            subroutine c(matrix) bind(c, name='saamg_matrix_destroy')
                import
                type(c_ptr), value :: matrix
            end subroutine
        end interface
        call c(matrix%c)
        call let_go(matrix)
    end subroutine

    integer function saamg_matrix_prepare(matrix, options) result(status)
        type(saamg_matrix), intent(in) :: matrix
        type(saamg_options), intent(in), optional :: options
        interface
            integer(c_int) function c(matrix, options) bind(c, name='saamg_matrix_prepare')
                import
                type(c_ptr), value :: matrix, options
            end function
        end interface
        status = c(matrix%c, c_options(options))
    end function

    integer function saamg_matrix_set_kind(matrix, kind) result(status)
        type(saamg_matrix), intent(in) :: matrix
        integer, intent(in) :: kind
        interface
            integer(c_int) function c(matrix, kind) bind(c, name='saamg_matrix_set_kind')
                import
                type(c_ptr), value :: matrix
                integer(c_int), value :: kind
            end function
        end interface
        status = c(matrix%c, int(kind, c_int))
    end function

    integer function saamg_matrix_assemble(matrix) result(status)
        type(saamg_matrix), intent(in) :: matrix
        interface
            integer(c_int) function c(matrix) bind(c, name='saamg_matrix_assemble')
                import
                type(c_ptr), value :: matrix
            end function
        end interface
        status = c(matrix%c)
    end function

    integer function saamg_matrix_new_pattern(matrix) result(status)
        type(saamg_matrix), intent(in) :: matrix
        interface
            integer(c_int) function c(matrix) bind(c, name='saamg_matrix_new_pattern')
                import
                type(c_ptr), value :: matrix
            end function
        end interface
        status = c(matrix%c)
    end function

    ! xyz(dim, nodes)
    integer function saamg_matrix_set_coordinates(matrix, xyz) result(status)
        type(saamg_matrix), intent(in) :: matrix
        real(c_double), intent(in), contiguous, target :: xyz(:, :)
        interface
            integer(c_int) function c(matrix, dim, xyz) bind(c, name='saamg_matrix_set_coordinates')
                import
                type(c_ptr), value :: matrix, xyz
                integer(c_int), value :: dim
            end function
        end interface
        status = c(matrix%c, size(xyz, 1, c_int), &
                   address(xyz, extent(xyz, 1), matrix%unknowns/matrix%block))
    end function

    ! vectors(unknowns, count)
    integer function saamg_matrix_set_near_nullspace(matrix, vectors) result(status)
        type(saamg_matrix), intent(in) :: matrix
        real(c_double), intent(in), contiguous, target :: vectors(:, :)
        interface
            integer(c_int) function c(matrix, count, vectors) &
                bind(c, name='saamg_matrix_set_near_nullspace')
                import
                type(c_ptr), value :: matrix, vectors
                integer(c_int), value :: count
            end function
        end interface
        status = c(matrix%c, size(vectors, 2, c_int), &
                   address(vectors, matrix%unknowns, extent(vectors, 2)))
    end function

    pure integer(c_int64_t) function constraint_rows(matrix) result(rows)
        type(saamg_matrix), intent(in) :: matrix
        rows = 0
        if (associated(matrix%holder)) rows = matrix%holder%constraints
    end function

    integer function saamg_matrix_set_gaps(matrix, gaps) result(status)
        type(saamg_matrix), intent(in) :: matrix
        real(c_double), intent(in), contiguous, target, optional :: gaps(:)
        type(c_ptr) :: start
        interface
            integer(c_int) function c(matrix, gaps) bind(c, name='saamg_matrix_set_gaps')
                import
                type(c_ptr), value :: matrix, gaps
            end function
            integer(c_int) function refuse(matrix, format, count, unknowns, values) &
                bind(c, name='saamg_matrix_prescribe')
                import
                type(c_ptr), value :: matrix, unknowns, values
                integer(c_int), value :: format
                integer(c_int64_t), value :: count
            end function
        end interface
        start = if_present(gaps, constraint_rows(matrix))
        if (left_out(present(gaps), start, constraint_rows(matrix))) then
            ! Null gaps would pass for zeros. Any call that fails at once fails the other ranks' too.
            status = refuse(matrix%c, 0_c_int, int(MISFIT, c_int64_t), c_null_ptr, c_null_ptr)
        else
            status = c(matrix%c, start)
        end if
    end function

    integer function saamg_matrix_multipliers(matrix, f, u, multipliers) result(status)
        type(saamg_matrix), intent(in) :: matrix
        real(c_double), intent(in), contiguous, target :: f(:), u(:)
        real(c_double), intent(inout), contiguous, target :: multipliers(:)
        interface
            integer(c_int) function c(matrix, f, u, multipliers) &
                bind(c, name='saamg_matrix_multipliers')
                import
                type(c_ptr), value :: matrix, f, u, multipliers
            end function
        end interface
        status = c(matrix%c, address(f, matrix%unknowns), address(u, matrix%unknowns), &
                   address(multipliers, constraint_rows(matrix)))
    end function

    integer function saamg_matrix_multiply(matrix, x, y) result(status)
        type(saamg_matrix), intent(in) :: matrix
        real(c_double), intent(in), contiguous, target :: x(:)
        real(c_double), intent(inout), contiguous, target :: y(:)
        interface
            integer(c_int) function c(matrix, x, y) bind(c, name='saamg_matrix_multiply')
                import
                type(c_ptr), value :: matrix, x, y
            end function
        end interface
        status = c(matrix%c, address(x, matrix%unknowns), address(y, matrix%unknowns))
    end function

    integer function saamg_matrix_reactions(matrix, f, u, reactions) result(status)
        type(saamg_matrix), intent(in) :: matrix
        real(c_double), intent(in), contiguous, target :: f(:), u(:)
        real(c_double), intent(inout), contiguous, target :: reactions(:)
        interface
            integer(c_int) function c(matrix, f, u, reactions) bind(c, name='saamg_matrix_reactions')
                import
                type(c_ptr), value :: matrix, f, u, reactions
            end function
        end interface
        status = c(matrix%c, address(f, matrix%unknowns), address(u, matrix%unknowns), &
                   address(reactions, matrix%unknowns))
    end function

    integer function saamg_matrix_use_mesh(matrix, storage) result(status)
        type(saamg_matrix), intent(in) :: matrix
        integer, intent(in) :: storage
        interface
            integer(c_int) function c(matrix, storage) bind(c, name='saamg_matrix_use_mesh')
                import
                type(c_ptr), value :: matrix
                integer(c_int), value :: storage
            end function
        end interface
        status = c(matrix%c, int(storage, c_int))
        if (status == SAAMG_OK) matrix%holder%elements = matrix%holder%added
        if (associated(matrix%holder)) matrix%holder%added = 0
    end function

    ! strains(6, elements), stresses(6, elements)
    integer function saamg_matrix_stresses(matrix, u, strains, stresses) result(status)
        type(saamg_matrix), intent(in) :: matrix
        real(c_double), intent(in), contiguous, target :: u(:)
        real(c_double), intent(inout), contiguous, target, optional :: strains(:, :), stresses(:, :)
        integer(c_int64_t) :: elements
        type(c_ptr) :: motion, outputs(2)
        interface
            integer(c_int) function c(matrix, u, strains, stresses) &
                bind(c, name='saamg_matrix_stresses')
                import
                type(c_ptr), value :: matrix, u, strains, stresses
            end function
        end interface
        elements = 0
        if (associated(matrix%holder)) elements = matrix%holder%elements
        motion = address(u, matrix%unknowns)
        outputs(1) = if_present(strains, 6_c_int64_t, elements)
        outputs(2) = if_present(stresses, 6_c_int64_t, elements)
        if (left_out(present(strains), outputs(1), elements)) motion = c_null_ptr
        if (left_out(present(stresses), outputs(2), elements)) motion = c_null_ptr
        status = c(matrix%c, motion, outputs(1), outputs(2))
    end function

    integer function saamg_matrix_set_operator(matrix, apply, diagonal) result(status)
        type(saamg_matrix), intent(in) :: matrix
        procedure(saamg_operator_fn) :: apply
        real(c_double), intent(in), contiguous, target, optional :: diagonal(:)
        type(c_funptr) :: relay
        type(c_ptr) :: data, entries
        interface
            integer(c_int) function c(matrix, apply, data, diagonal) &
                bind(c, name='saamg_matrix_set_operator')
                import
                type(c_ptr), value :: matrix, data, diagonal
                type(c_funptr), value :: apply
            end function
        end interface
        data = c_null_ptr
        if (associated(matrix%holder)) data = c_loc(matrix%holder)
        relay = c_funloc(relay_operator)
        entries = if_present(diagonal, matrix%unknowns)
        if (left_out(present(diagonal), entries, matrix%unknowns)) relay = c_null_funptr
        status = c(matrix%c, relay, data, entries)
        if (status == SAAMG_OK) matrix%holder%apply => apply
    end function

    integer(c_int) function relay_operator(data, x, y) bind(c, name='')
        type(c_ptr), value :: data
        real(c_double), intent(in) :: x(*)
        real(c_double), intent(out) :: y(*)
        type(saamg_matrix) :: matrix
        call c_f_pointer(data, matrix%holder)
        associate (length => matrix%holder%unknowns)
            relay_operator = int(matrix%holder%apply(x(:length), y(:length)), c_int)
        end associate
    end function
end module
