! Natural frequencies and buckling.
module saamg_eigensolvers
    use, intrinsic :: iso_c_binding
    use saamg_types
    use saamg_arguments
    implicit none
    private
    public :: saamg_matrix_create_like, saamg_matrix_set_lumped_mass, saamg_matrix_effective_masses
    public :: saamg_eigensolver_create, saamg_eigensolver_destroy, saamg_eigensolver_set_option
    public :: saamg_eigensolver_set_monitor, saamg_eigensolver_modes, saamg_eigensolver_buckling
    public :: saamg_eigensolver_statistics

    abstract interface
        integer(c_int) function c_finder(eigensolver, other, count, values, vectors) bind(c)
            import
            type(c_ptr), value :: eigensolver, other, values, vectors
            integer(c_int), value :: count
        end function
    end interface
    procedure(c_finder), bind(c, name='saamg_eigensolver_modes') :: c_modes
    procedure(c_finder), bind(c, name='saamg_eigensolver_buckling') :: c_buckling

contains

    integer function saamg_matrix_create_like(stiffness, matrix) result(status)
        type(saamg_matrix), intent(in) :: stiffness
        type(saamg_matrix), intent(out), target :: matrix
        type(c_ptr) :: created
        interface
            integer(c_int) function c(stiffness, matrix) bind(c, name='saamg_matrix_create_like')
                import
                type(c_ptr), value :: stiffness, matrix
            end function
        end interface
        matrix = saamg_matrix(unknowns=stiffness%unknowns, block=stiffness%block)
        allocate (matrix%holder, stat=status)
        if (status == 0) matrix%holder%unknowns = stiffness%unknowns
        created = merge(c_loc(matrix%c), c_null_ptr, status == 0)
        status = c(stiffness%c, created)
        if (status /= SAAMG_OK) call let_go(matrix)
    end function

    integer function saamg_matrix_set_lumped_mass(mass, masses) result(status)
        type(saamg_matrix), intent(in) :: mass
        real(c_double), intent(in), contiguous, target, optional :: masses(:)
        real(c_double) :: none(1, 0), figures(6, 0), totals(6)
        type(c_ptr) :: extra
        interface
            integer(c_int) function c(mass, masses) bind(c, name='saamg_matrix_set_lumped_mass')
                import
                type(c_ptr), value :: mass, masses
            end function
        end interface
        extra = if_present(masses, mass%unknowns)
        if (left_out(present(masses), extra, mass%unknowns)) then
            ! This call has no count. Another that fails at once tells the other ranks just as well.
            status = saamg_matrix_effective_masses(mass, none, figures, totals(:0))
        else
            status = c(mass%c, extra)
        end if
    end function

    ! modes(unknowns, count), masses(6, count), totals(6)
    integer function saamg_matrix_effective_masses(mass, modes, masses, totals) result(status)
        type(saamg_matrix), intent(in) :: mass
        real(c_double), intent(in), contiguous, target :: modes(:, :)
        real(c_double), intent(inout), contiguous, target :: masses(:, :), totals(:)
        integer(c_int64_t) :: count
        interface
            integer(c_int) function c(mass, count, modes, masses, totals) &
                bind(c, name='saamg_matrix_effective_masses')
                import
                type(c_ptr), value :: mass, modes, masses, totals
                integer(c_int), value :: count
            end function
        end interface
        count = extent(modes, 2)
        status = c(mass%c, int(count, c_int), if_present(modes, mass%unknowns, count), &
                   if_present(masses, 6_c_int64_t, count), if_present(totals, 6_c_int64_t))
    end function

    integer function saamg_eigensolver_create(stiffness, eigensolver, options) result(status)
        type(saamg_matrix), intent(in) :: stiffness
        type(saamg_eigensolver), intent(out) :: eigensolver
        type(saamg_options), intent(in), optional :: options
        interface
            integer(c_int) function c(stiffness, options, eigensolver) &
                bind(c, name='saamg_eigensolver_create')
                import
                type(c_ptr), value :: stiffness, options
                type(c_ptr) :: eigensolver
            end function
        end interface
        eigensolver%unknowns = stiffness%unknowns
        status = c(stiffness%c, c_options(options), eigensolver%c)
        if (status == SAAMG_OK) call hold(stiffness, eigensolver%matrix)
    end function

    subroutine saamg_eigensolver_destroy(eigensolver)
        type(saamg_eigensolver), intent(inout) :: eigensolver
        interface
            subroutine c(eigensolver) bind(c, name='saamg_eigensolver_destroy')
                import
                type(c_ptr), value :: eigensolver
            end subroutine
        end interface
        call c(eigensolver%c)
        if (associated(eigensolver%holder)) deallocate (eigensolver%holder)
        call let_go(eigensolver%matrix)
        eigensolver = saamg_eigensolver()
    end subroutine

    integer function saamg_eigensolver_set_option(eigensolver, name, value) result(status)
        type(saamg_eigensolver), intent(in) :: eigensolver
        character(*), intent(in) :: name, value
        interface
            integer(c_int) function c(eigensolver, name, value) &
                bind(c, name='saamg_eigensolver_set_option')
                import
                type(c_ptr), value :: eigensolver
                character(kind=c_char), intent(in) :: name(*), value(*)
            end function
        end interface
        status = c(eigensolver%c, c_text(name), c_text(adjustl(value)))
    end function

    ! Without `monitor`, the eigensolver has none again.
    integer function saamg_eigensolver_set_monitor(eigensolver, monitor) result(status)
        type(saamg_eigensolver), intent(inout) :: eigensolver
        procedure(saamg_modes_monitor_fn), optional :: monitor
        interface
            integer(c_int) function c(eigensolver, monitor, data) &
                bind(c, name='saamg_eigensolver_set_monitor')
                import
                type(c_ptr), value :: eigensolver, data
                type(c_funptr), value :: monitor
            end function
        end interface
        status = c(eigensolver%c, c_null_funptr, c_null_ptr)
        if (status /= SAAMG_OK .or. .not. present(monitor)) return
        if (.not. associated(eigensolver%holder)) allocate (eigensolver%holder, stat=status)
        if (status /= 0) then
            status = SAAMG_ERROR_MEMORY
            return
        end if
        eigensolver%holder%monitor => monitor
        status = c(eigensolver%c, c_funloc(relay_monitor), c_loc(eigensolver%holder))
    end function

    integer(c_int) function relay_monitor(data, iteration, converged, residual) bind(c, name='')
        type(c_ptr), value :: data
        integer(c_int), value :: iteration, converged
        real(c_double), value :: residual
        type(saamg_eigensolver) :: owner
        call c_f_pointer(data, owner%holder)
        relay_monitor = merge(1_c_int, 0_c_int, &
                              owner%holder%monitor(int(iteration), int(converged), residual))
    end function

    ! values(count), vectors(unknowns, count)
    integer function saamg_eigensolver_modes(eigensolver, mass, values, vectors) result(status)
        type(saamg_eigensolver), intent(in) :: eigensolver
        type(saamg_matrix), intent(in) :: mass
        real(c_double), intent(inout), contiguous, target :: values(:), vectors(:, :)
        integer(c_int64_t) :: count
        count = size(values)
        status = c_modes(eigensolver%c, mass%c, int(count, c_int), if_present(values, count), &
                         if_present(vectors, eigensolver%unknowns, count))
    end function

    integer function saamg_eigensolver_buckling(eigensolver, geometric, factors, vectors) result(status)
        type(saamg_eigensolver), intent(in) :: eigensolver
        type(saamg_matrix), intent(in) :: geometric
        real(c_double), intent(inout), contiguous, target :: factors(:), vectors(:, :)
        integer(c_int64_t) :: count
        count = size(factors)
        status = c_buckling(eigensolver%c, geometric%c, int(count, c_int), if_present(factors, count), &
                            if_present(vectors, eigensolver%unknowns, count))
    end function

    type(saamg_statistics) function saamg_eigensolver_statistics(eigensolver) result(statistics)
        type(saamg_eigensolver), intent(in) :: eigensolver
        interface
            type(c_ptr) function c(eigensolver) bind(c, name='saamg_eigensolver_statistics')
                import
                type(c_ptr), value :: eigensolver
            end function
        end interface
        statistics%c = c(eigensolver%c)
    end function
end module
