! Reading and writing files. saamg_read_dense and saamg_read_constraints are in saamg_indexed.f90.
module saamg_files
    use, intrinsic :: iso_c_binding
    use saamg_types
    use saamg_arguments
    implicit none
    private
    public :: saamg_read_size, saamg_read_sparse
    public :: saamg_arrays_get_csr, saamg_arrays_get_dense, saamg_arrays_destroy
    public :: saamg_write_dense, saamg_write_system

contains

    integer function saamg_read_size(context, path, rows, columns) result(status)
        type(saamg_context), intent(in) :: context
        character(*), intent(in) :: path
        integer(c_int64_t), intent(out) :: rows, columns
        interface
            integer(c_int) function c(context, path, rows, columns) bind(c, name='saamg_read_size')
                import
                type(c_ptr), value :: context
                character(kind=c_char), intent(in) :: path(*)
                integer(c_int64_t) :: rows, columns
            end function
        end interface
        status = c(context%c, c_text(path), rows, columns)
    end function

    integer function saamg_read_sparse(context, path, block, arrays) result(status)
        type(saamg_context), intent(in) :: context
        character(*), intent(in) :: path
        integer, intent(in) :: block
        type(saamg_arrays), intent(out) :: arrays
        interface
            integer(c_int) function c(context, path, block, arrays) bind(c, name='saamg_read_sparse')
                import
                type(c_ptr), value :: context
                character(kind=c_char), intent(in) :: path(*)
                integer(c_int), value :: block
                type(c_ptr) :: arrays
            end function
        end interface
        status = c(context%c, c_text(path), int(block, c_int), arrays%c)
    end function

    ! Copies that are yours, and that saamg_matrix_set_csr takes in this order.
    integer function saamg_arrays_get_csr(arrays, offsets, columns, values, format) result(status)
        type(saamg_arrays), intent(in) :: arrays
        integer(c_int64_t), allocatable, intent(out) :: offsets(:), columns(:)
        real(c_double), allocatable, intent(out) :: values(:)
        integer, intent(out) :: format
        integer(c_int64_t) :: rows
        integer(c_int) :: flags
        type(c_ptr) :: starts(3)
        interface
            integer(c_int) function c(arrays, rows, format, offsets, columns, values) &
                bind(c, name='saamg_arrays_get_csr')
                import
                type(c_ptr), value :: arrays
                integer(c_int64_t) :: rows
                integer(c_int) :: format
                type(c_ptr) :: offsets, columns, values
            end function
        end interface
        format = 0
        status = c(arrays%c, rows, flags, starts(1), starts(2), starts(3))
        if (status /= SAAMG_OK) return
        format = iand(int(flags), SAAMG_TRIANGLE)
        status = copy_indices(starts(1), rows + 1, int(flags), SAAMG_OFFSETS_64, offsets)
        if (status /= SAAMG_OK) return
        status = copy_indices(starts(2), offsets(rows + 1) - 1, int(flags), SAAMG_INDICES_64, columns)
        if (status /= SAAMG_OK) return
        allocate (values(offsets(rows + 1) - 1), stat=status)
        status = merge(SAAMG_OK, SAAMG_ERROR_MEMORY, status == 0)
        if (status == SAAMG_OK) call copy_reals(starts(3), size(values, kind=c_int64_t), values)
    end function

    ! A copy that is yours: values(rows, columns).
    integer function saamg_arrays_get_dense(arrays, values) result(status)
        type(saamg_arrays), intent(in) :: arrays
        real(c_double), allocatable, intent(out) :: values(:, :)
        type(c_ptr) :: start
        interface
            integer(c_int) function c(arrays, values) bind(c, name='saamg_arrays_get_dense')
                import
                type(c_ptr), value :: arrays
                type(c_ptr) :: values
            end function
        end interface
        status = c(arrays%c, start)
        if (status /= SAAMG_OK) return
        allocate (values(arrays%rows, arrays%columns), stat=status)
        status = merge(SAAMG_OK, SAAMG_ERROR_MEMORY, status == 0)
        if (status == SAAMG_OK) call copy_reals(start, size(values, kind=c_int64_t), values)
    end function

    ! Indices from 1, out of a C array that is 64 bits wide if `format` has the flag `wide`.
    integer function copy_indices(start, count, format, wide, copy) result(status)
        type(c_ptr), intent(in) :: start
        integer(c_int64_t), intent(in) :: count
        integer, intent(in) :: format, wide
        integer(c_int64_t), allocatable, intent(out) :: copy(:)
        integer(c_int32_t), pointer :: indices_32(:)
        integer(c_int64_t), pointer :: indices_64(:)
        allocate (copy(count), stat=status)
        status = merge(SAAMG_OK, SAAMG_ERROR_MEMORY, status == 0)
        if (status /= SAAMG_OK .or. count == 0) return
        if (iand(format, wide) /= 0) then
            call c_f_pointer(start, indices_64, [count])
            copy(:) = indices_64
        else
            call c_f_pointer(start, indices_32, [count])
            copy(:) = indices_32
        end if
        if (iand(format, SAAMG_ONE_BASED) == 0) copy(:) = copy + 1
    end function

    subroutine copy_reals(start, count, copy)
        type(c_ptr), intent(in) :: start
        integer(c_int64_t), intent(in) :: count
        real(c_double), intent(out) :: copy(count)
        real(c_double), pointer :: reals(:)
        if (count == 0) return
        call c_f_pointer(start, reals, [count])
        copy = reals
    end subroutine

    subroutine saamg_arrays_destroy(arrays)
        type(saamg_arrays), intent(inout) :: arrays
        interface
            subroutine c(arrays) bind(c, name='saamg_arrays_destroy')
                import
                type(c_ptr), value :: arrays
            end subroutine
        end interface
        call c(arrays%c)
        arrays = saamg_arrays()
    end subroutine

    ! values(rows, columns)
    integer function saamg_write_dense(context, path, values) result(status)
        type(saamg_context), intent(in) :: context
        character(*), intent(in) :: path
        real(c_double), intent(in), contiguous, target :: values(:, :)
        interface
            integer(c_int) function c(context, path, rows, columns, values) &
                bind(c, name='saamg_write_dense')
                import
                type(c_ptr), value :: context, values
                character(kind=c_char), intent(in) :: path(*)
                integer(c_int64_t), value :: rows
                integer(c_int), value :: columns
            end function
        end interface
        status = c(context%c, c_text(path), extent(values, 1), size(values, 2, c_int), &
                   address(values, extent(values, 1), extent(values, 2)))
    end function

    ! f(unknowns, cases)
    integer function saamg_write_system(matrix, folder, f) result(status)
        type(saamg_matrix), intent(in) :: matrix
        character(*), intent(in) :: folder
        real(c_double), intent(in), contiguous, target :: f(:, :)
        interface
            integer(c_int) function c(matrix, folder, count, f) bind(c, name='saamg_write_system')
                import
                type(c_ptr), value :: matrix, f
                character(kind=c_char), intent(in) :: folder(*)
                integer(c_int), value :: count
            end function
        end interface
        status = c(matrix%c, c_text(folder), size(f, 2, c_int), &
                   address(f, matrix%unknowns, extent(f, 2)))
    end function
end module
