! The tests of the operator callback and of dynamics, with a spring of 4 on each unknown; and of modes.
module motions
    use chain
    implicit none
    private
    public :: test_motions

contains

    subroutine test_motions()
        call test_operator()
        call test_dynamics()
        call test_modes()
    end subroutine

    logical function stop_at_once(iteration, converged, residual)
        integer, intent(in) :: iteration, converged
        real(dp), intent(in) :: residual
        stop_at_once = iteration == 0 .and. converged == 0 .and. residual > 0
    end function

    ! With masses of 2, and minus them as the geometric stiffness, the two problems are one.
    subroutine test_modes()
        type(saamg_matrix) :: matrix, mass
        type(saamg_eigensolver) :: eigensolver
        real(dp) :: twos(size(mine)), values(3), factors(3), x(size(mine), 3), y(size(mine))
        real(dp) :: masses(6, 3), totals(6)
        twos = 2
        call create_chain(matrix)
        call must(saamg_matrix_set_coordinates(matrix, positions(my_nodes)), 'set_coordinates')
        call must(saamg_matrix_create_like(matrix, mass), 'create_like')
        call refused(saamg_matrix_set_lumped_mass(mass, twos(2:)), SAAMG_ERROR_ARGUMENT, 'of a size')
        call must(saamg_matrix_set_lumped_mass(mass, twos), 'set_lumped_mass')
        call must(saamg_eigensolver_create(matrix, eigensolver), 'eigensolver_create')
        call must(saamg_eigensolver_set_option(eigensolver, 'rtol', '1e-15'), 'set_option')
        call must(saamg_eigensolver_set_monitor(eigensolver, stop_at_once), 'set_monitor')
        call refused(saamg_eigensolver_modes(eigensolver, mass, values, x), SAAMG_STOPPED, 'monitor')
        call must(saamg_eigensolver_set_monitor(eigensolver), 'set_monitor')
        call refused(saamg_eigensolver_modes(eigensolver, mass, values, x(:, :2)), &
                     SAAMG_ERROR_ARGUMENT, 'of a size')
        call must(saamg_eigensolver_modes(eigensolver, mass, values, x), 'modes')
        call expect_text(saamg_eigensolver_statistics(eigensolver), 'reason', 'tolerance')
        call must(saamg_matrix_multiply(matrix, x(:, 3), y), 'multiply')
        call expect_close(y, 2*values(3)*x(:, 3), 'the third mode')
        call must(saamg_matrix_effective_masses(mass, x, masses, totals), 'effective_masses')
        call expect_close(totals(:3), [2.0_dp*nodes, 2.0_dp*nodes, 0.0_dp], 'the total masses')
        call must(saamg_matrix_set_lumped_mass(mass, -twos), 'set_lumped_mass')
        call saamg_matrix_destroy(matrix)
        call must(saamg_eigensolver_buckling(eigensolver, mass, factors, x), 'buckling')
        call expect_close(factors, values, 'the load factors')
        call saamg_eigensolver_destroy(eigensolver)
        call saamg_matrix_destroy(mass)
    end subroutine

    integer function four_times(x, y)
        real(dp), intent(in) :: x(:)
        real(dp), intent(out) :: y(:)
        y = 4*x
        four_times = merge(0, 1, size(x) == size(mine))
    end function

    integer function failing(x, y)
        real(dp), intent(in) :: x(:)
        real(dp), intent(out) :: y(:)
        y = x
        failing = 7
    end function

    subroutine create_springs(matrix)
        type(saamg_matrix), intent(out) :: matrix
        call must(saamg_matrix_create(context, size(mine), 2, matrix), 'matrix_create')
        call must(saamg_matrix_set_operator(matrix, four_times, answer(mine)), 'set_operator')
    end subroutine

    subroutine test_operator()
        type(saamg_matrix) :: matrix
        type(saamg_solver) :: solver
        real(dp) :: u(size(mine))
        call create_springs(matrix)
        call must(saamg_matrix_set_operator(matrix, failing), 'set_operator')
        call refused(saamg_matrix_multiply(matrix, answer(mine), u), SAAMG_ERROR_ARGUMENT, 'returned 7')
        call must(saamg_matrix_set_operator(matrix, four_times), 'set_operator')
        call refused(saamg_matrix_set_operator(matrix, failing, answer(:1)), SAAMG_ERROR_ARGUMENT, &
                     'of a size')
        call must(saamg_solver_create(matrix, solver), 'solver_create')
        call saamg_matrix_destroy(matrix)
        call must(saamg_solver_solve(solver, 4*answer(mine), u), 'solve')
        call expect_close(u, answer(mine), 'the solution, after the matrix was given up')
        call saamg_solver_destroy(solver)
    end subroutine

    ! u'' + u' + 4 u = 3 sin t + cos t is met by u = sin t, from u = 0 and v = 1.
    subroutine test_dynamics()
        integer, parameter :: steps = 200
        real(dp), parameter :: step = 1e-3_dp, end_time = steps*step
        type(saamg_matrix) :: matrix
        type(saamg_dynamics) :: dynamics
        real(dp), dimension(size(mine)) :: ones, u, v
        real(dp) :: f(size(mine), 2), weights(2, 0:steps), stable, time, kinetic, strain, work
        integer :: n, enough
        ones = 1
        f = reshape([3*ones, ones], shape(f))
        weights = reshape([(sin(n*step), cos(n*step), n=0, steps)], shape(weights))
        enough = size(mine) - merge(1, 0, mine(1) == 1) ! too few on the first rank alone

        call create_springs(matrix)
        call refused(saamg_dynamics_create(matrix, dynamics, masses=ones(:enough)), &
                     SAAMG_ERROR_ARGUMENT, 'of a size')
        call must(saamg_dynamics_create(matrix, dynamics, masses=ones), 'dynamics_create')
        call saamg_matrix_destroy(matrix)
        call must(saamg_dynamics_stable_step(dynamics, stable), 'stable_step')
        call expect(stable > 0.9_dp .and. stable < 1, 'the stable step')
        call refused(saamg_dynamics_start(dynamics, step, u=ones(:enough)), SAAMG_ERROR_ARGUMENT, &
                     'an array is of a size')
        call must(saamg_dynamics_start(dynamics, step, 1.0_dp, v=ones, f=f), 'dynamics_start')
        call refused(saamg_dynamics_advance(dynamics, steps + 1, weights), SAAMG_ERROR_ARGUMENT, &
                     'an array is of a size')
        call must(saamg_dynamics_advance(dynamics, steps, weights), 'dynamics_advance')
        call refused(saamg_dynamics_get(dynamics, v=v(:enough)), SAAMG_ERROR_ARGUMENT, &
                     'an array is of a size')
        call must(saamg_dynamics_get(dynamics, u, v), 'dynamics_get')
        call expect_close([u, v], [sin(end_time)*ones, cos(end_time)*ones], 'the motion')
        call must(saamg_dynamics_energy(dynamics, time, kinetic, strain, work), 'dynamics_energy')
        call expect_close([time, kinetic/total, strain/total, work/total], &
                          [end_time, v(1)**2/2, 2*u(1)**2, (3*u(1)**2 + end_time + u(1)*v(1))/2], &
                          'the energies')
        call saamg_dynamics_destroy(dynamics)
    end subroutine
end module
