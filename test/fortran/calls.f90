! Calls every binding on the ranks of the world. The argument is an empty folder.
program calls
    use, intrinsic :: iso_fortran_env, only: int64
    use, intrinsic :: iso_c_binding, only: c_null_ptr
    use mpi_f08
    use saamg_mpi
    use chain
    use forms_32, only: test_forms_32 => test_forms
    use forms_64, only: test_forms_64 => test_forms
    use motions, only: test_motions
    implicit none

    type(saamg_matrix) :: matrix
    type(saamg_options) :: options
    type(saamg_solver) :: solver
    integer :: rank, ranks

    call expect(saamg_context_create_mpi(MPI_COMM_WORLD, context) == SAAMG_ERROR_ARGUMENT, &
                'no context before MPI_Init')
    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)
    call test_other_contexts()

    call must(saamg_context_create_mpi(MPI_COMM_WORLD, context), 'a context from mpi_f08')
    call expect_ranks(rank, ranks)
    call test_descriptions()
    call test_devices()
    call test_forms_32()
    call test_forms_64()
    call test_motions()

    call create_chain(matrix)
    call test_options()
    call test_modes()
    call test_solver()
    call test_callbacks()
    call test_hierarchy()
    call test_files()
    call test_kinds()

    call saamg_context_destroy(context)
    call saamg_matrix_destroy(matrix)
    call saamg_options_destroy(options)
    call expect(saamg_options_set(options, 'rtol', '1') == SAAMG_ERROR_ARGUMENT, 'empty options')
    call saamg_solver_destroy(solver)
    call expect(saamg_solver_update(solver, SAAMG_KEEP) == SAAMG_ERROR_ARGUMENT, 'an empty solver')
    call saamg_solver_destroy(solver)
    call saamg_context_destroy(context)
    call MPI_Finalize()

contains

    subroutine expect_ranks(own, count)
        integer, intent(in) :: own, count
        integer :: found
        call build_chain(own, count)
        call create_chain(matrix)
        call must(saamg_solver_create(matrix, solver), 'solver_create')
        call must(saamg_statistics_get(saamg_solver_statistics(solver), 'ranks', found), 'ranks')
        call expect(found == count, 'the ranks of the context')
        call saamg_solver_destroy(solver)
        call expect_chain(matrix, mine, 'a context')
    end subroutine

    subroutine test_other_contexts()
        use mpi, only: integer_world => MPI_COMM_WORLD, integer_self => MPI_COMM_SELF
        call must(saamg_context_create(context), 'a serial context')
        call expect_ranks(0, 1)
        call saamg_context_destroy(context)
        call must(saamg_context_create_mpi(integer_world, context), 'a context from mpi')
        call expect_ranks(rank, ranks)
        call saamg_context_destroy(context)
        call must(saamg_context_create_fortran(integer_self, context), 'a context of one rank')
        call expect_ranks(0, 1)
        call saamg_context_destroy(context)
        call expect(saamg_context_create_mpi(MPI_COMM_NULL, context) == SAAMG_ERROR_ARGUMENT, &
                    'no context on the null communicator')
    end subroutine

    subroutine test_descriptions()
        character(:), allocatable :: name, default, range, help
        character(20) :: version
        integer :: type, scope, k
        write (version, '(i0, ".", i0, ".", i0)') SAAMG_VERSION_MAJOR, SAAMG_VERSION_MINOR, &
            SAAMG_VERSION_PATCH
        call expect(saamg_version() == version, 'the version')
        call expect(saamg_status_text(SAAMG_ERROR_MEMORY) == 'out of memory', 'a status text')

        call must(saamg_option_describe(1, name, default, range, help), 'option_describe')
        call expect(name == 'rtol' .and. default == '1e-8' .and. range == '0 to 1', 'the first option')
        call expect(index(help, 'Residual') > 0, 'the help of an option')
        call expect(saamg_option_describe(0, help=help) == SAAMG_ERROR_ARGUMENT, 'no option 0')

        k = 0
        do while (name /= 'case_reason')
            k = k + 1
            call must(saamg_statistic_describe(k, name), 'statistic_describe')
            call expect(k > 1 .or. name == 'converged', 'the first statistic')
        end do
        call must(saamg_statistic_describe(k, type=type, scope=scope, help=help), 'statistic_describe')
        call expect(type == SAAMG_TEXT .and. scope == SAAMG_PER_CASE, 'a type and a scope')
        call expect(index(help, 'tolerance') > 0, 'the help of a statistic')
    end subroutine

    subroutine test_devices()
        character(:), allocatable :: text
        integer :: count, status
        status = saamg_device_count(context, count)
        call expect(status == SAAMG_OK .or. count == 0, 'no devices after a failure')
        if (count > 0) then
            call must(saamg_device_describe(context, count - 1, text), 'device_describe')
            call expect(len(text) > 0, 'the description of a device')
        end if
        call expect(saamg_device_describe(context, count, text) /= SAAMG_OK, 'no device past the last')
        call expect(len(text) == 0, 'no description of a missing device')
        call refused_on_device(saamg_context_set_queue(context, c_null_ptr), 'the queue is a null handle')
    end subroutine

    subroutine refused_on_device(status, words)
        integer, intent(in) :: status
        character(*), intent(in) :: words
        if (status /= SAAMG_ERROR_UNAVAILABLE) call refused(status, SAAMG_ERROR_ARGUMENT, words)
    end subroutine

    subroutine test_options()
        character(30) :: name, value
        name = 'coarse_size'
        write (value, *) 70
        call must(saamg_options_create(context, options), 'options_create')
        call must(saamg_options_set(options, name, value), 'an option padded with blanks')
        call must(saamg_options_set(options, 'method', 'amg'), 'options_set')
        call expect(len(saamg_context_message(context)) == 0, 'no message after a success')
        call refused(saamg_options_set(options, 'smoothr', 'jacobi'), SAAMG_ERROR_OPTION, 'smoother')
    end subroutine

    subroutine test_modes()
        real(dp) :: vectors(size(mine) + 1, 2)
        call expect_modes(matrix, 'constants')
        call refused(saamg_matrix_set_coordinates(matrix, positions(my_nodes(2:))), &
                     SAAMG_ERROR_ARGUMENT, '"xyz"')
        call must(saamg_matrix_set_coordinates(matrix, positions(my_nodes)), 'set_coordinates')
        call expect_modes(matrix, 'rigid_body')
        vectors = 0
        vectors(1::2, 1) = 1
        vectors(2::2, 2) = 1
        call refused(saamg_matrix_set_near_nullspace(matrix, vectors), SAAMG_ERROR_ARGUMENT, '"vectors"')
        call must(saamg_matrix_set_near_nullspace(matrix, vectors(:size(mine), :)), 'near_nullspace')
        call expect_modes(matrix, 'given')
    end subroutine

    subroutine test_solver()
        type(saamg_statistics) :: statistics
        real(dp) :: f(size(mine), 2), u(size(mine), 2), strided(2, size(mine)), residual
        character(:), allocatable :: text
        integer(int64) :: unknowns
        integer :: levels, iterations
        logical :: converged
        f(:, 1) = load(mine)
        f(:, 2) = 0
        call must(saamg_solver_create(matrix, solver, options), 'solver_create')
        statistics = saamg_solver_statistics(solver)
        call must(saamg_statistics_get(statistics, 'levels', levels), 'levels')
        call expect(levels > 1, 'the options reach the solver')
        call must(saamg_statistics_get(statistics, 'level_unknowns', unknowns, 1), 'level_unknowns')
        call expect(unknowns == total, 'level 1 is the finest')
        call must(saamg_statistics_get_text(statistics, 'level_smoother', text, levels), 'smoother')
        call expect(text == 'direct', 'the last level is the coarsest')

        ! Only the last rank is at fault, and all hear of it.
        call refused(saamg_solver_solve(solver, f(merge(2, 1, rank == ranks - 1):, 1), u(:, 1)), &
                     SAAMG_ERROR_ARGUMENT, '"f" is of a size')
        strided = 7
        call must(saamg_solver_solve(solver, f(:, 1), strided(1, :)), 'solve')
        call expect_close([strided(1, :), strided(2, :)], [answer(mine), 7 + f(:, 2)], 'a strided u')
        call must(saamg_statistics_get(statistics, 'residual', residual), 'residual')
        call must(saamg_statistics_get(statistics, 'converged', converged), 'converged')
        call expect(converged .and. residual > 0 .and. residual <= 1e-8_dp, 'the outcome')

        call give_entries(matrix, 2)
        call must(saamg_solver_update(solver, SAAMG_REFRESH), 'solver_update')
        call refused(saamg_solver_update(solver, 7), SAAMG_ERROR_ARGUMENT, '7 is not')
        call refused(saamg_solver_solve_cases(solver, f, u(:, :1)), SAAMG_ERROR_ARGUMENT, '"u"')
        call must(saamg_solver_solve_cases(solver, f, u), 'solve_cases')
        call expect_close([u], [answer(mine)/2, f(:, 2)], 'two cases')
        call must(saamg_statistics_get(statistics, 'case_iterations', iterations, index=2), 'case 2')
        call expect(iterations == 0, 'case 2 has no load')
        call give_entries(matrix, 1)

        call must(saamg_solver_set_option(solver, 'max_iterations', '1'), 'solver_set_option')
        call expect(saamg_solver_solve(solver, f(:, 1), u(:, 1)) == SAAMG_NOT_CONVERGED, 'one iteration')
        call must(saamg_statistics_get(statistics, 'converged', converged), 'converged')
        call expect(.not. converged, 'a false flag')
        call saamg_solver_destroy(solver)
    end subroutine

    subroutine test_callbacks()
        real(dp) :: u(size(mine))
        call must(saamg_context_set_log(context, count_line), 'set_log')
        call must(saamg_solver_create(matrix, solver, options), 'solver_create')
        call expect(logged > 0 .or. rank > 0, 'lines in the log')
        call must(saamg_context_set_log(context), 'removing the log')
        call must(saamg_context_set_threads(context, 1), 'set_threads')
        logged = 0
        call must(saamg_solver_update(solver, SAAMG_REBUILD), 'solver_update')
        call expect(logged == 0, 'silence')

        stop_at = 2
        call must(saamg_solver_set_monitor(solver, monitor), 'set_monitor')
        call expect(saamg_solver_solve(solver, load(mine), u) == SAAMG_STOPPED, 'a stop')
        call expect(monitored == 3 .and. abs(first_residual - 1) < 1e-12_dp, 'what the monitor saw')
        call must(saamg_solver_set_monitor(solver), 'removing the monitor')
        call must(saamg_solver_solve(solver, load(mine), u), 'solve')
        call expect(monitored == 3, 'no monitor')
        call refused_on_device(saamg_solver_solve_buffers(solver, c_null_ptr, c_null_ptr), 'set_queue')
    end subroutine

    ! With one level and a direct solve, the cycle is the inverse.
    subroutine test_hierarchy()
        type(saamg_hierarchy) :: hierarchy
        real(dp) :: z(size(mine))
        call must(saamg_hierarchy_create(matrix, hierarchy), 'hierarchy_create')
        call give_entries(matrix, 4)
        call must(saamg_hierarchy_update(hierarchy, SAAMG_REBUILD), 'hierarchy_update')
        call refused(saamg_hierarchy_update(hierarchy, 7), SAAMG_ERROR_ARGUMENT, '7 is not')
        call must(saamg_hierarchy_apply(hierarchy, load(mine), z), 'hierarchy_apply')
        call expect_close(z, answer(mine)/4, 'one cycle')
        call refused_on_device(saamg_hierarchy_apply_buffers(hierarchy, c_null_ptr, c_null_ptr), 'set_queue')
        call saamg_hierarchy_destroy(hierarchy)
        call give_entries(matrix, 1)

        call must(saamg_options_set(options, 'method', 'jacobi'), 'options_set')
        call must(saamg_matrix_prepare(matrix, options), 'matrix_prepare')
        call must(saamg_hierarchy_create(matrix, hierarchy, options), 'hierarchy_create')
        call expect_text(saamg_hierarchy_statistics(hierarchy), 'method', 'jacobi')
        call saamg_hierarchy_destroy(hierarchy)
    end subroutine

    ! The chain's pattern grows by one entry, far from the diagonal and without its mirror image.
    subroutine test_kinds()
        real(dp) :: u(size(mine))
        stiffness(1, total) = 0.5_dp
        load = matmul(stiffness, answer)
        call refused(saamg_matrix_set_kind(matrix, 7), SAAMG_ERROR_ARGUMENT, '7')
        call must(saamg_matrix_set_kind(matrix, SAAMG_GENERAL), 'set_kind')
        call must(saamg_matrix_new_pattern(matrix), 'new_pattern')
        call give_entries(matrix, 1)
        call must(saamg_solver_update(solver, SAAMG_REBUILD), 'solver_update')
        call must(saamg_solver_solve(solver, load(mine), u), 'solve')
        call expect_close(u, answer(mine), 'the solution of a general matrix')
    end subroutine

    subroutine test_files()
        character(4096) :: folder, path
        type(saamg_arrays) :: arrays
        type(saamg_matrix) :: copy
        integer(int64), allocatable :: offsets(:), columns(:)
        real(dp), allocatable :: values(:), table(:, :)
        real(dp) :: f(size(mine), 2)
        integer(int64) :: rows, cases
        integer :: format, k
        call get_command_argument(1, folder)
        f = reshape([load(mine), answer(mine)], shape(f))

        path = trim(folder)//'/table.mtx'
        call must(saamg_write_dense(context, path, f), 'write_dense')
        call must(saamg_read_size(context, path, rows, cases), 'read_size')
        call expect(rows == total .and. cases == 2, 'the size of a file')
        call must(saamg_read_dense(context, path, size(mine), 2, arrays), 'read_dense')
        call must(saamg_arrays_get_dense(arrays, table), 'get_dense')
        call refused(saamg_arrays_get_csr(arrays, offsets, columns, values, format), &
                     SAAMG_ERROR_ARGUMENT, 'dense')
        call saamg_arrays_destroy(arrays)
        call expect(all(shape(table) == shape(f)), 'the shape of a table')
        call expect_close([table], [f], 'a table read back')

        call must(saamg_write_system(matrix, folder, f), 'write_system')
        call must(saamg_read_dense(context, trim(folder)//'/f.mtx', size(mine, kind=int64), 2, arrays), &
                  'read_dense')
        call must(saamg_arrays_get_dense(arrays, table), 'get_dense')
        call saamg_arrays_destroy(arrays)
        call expect_close([table], [f], 'the loads of a system')
        call must(saamg_read_sparse(context, trim(folder)//'/K.mtx', 2, arrays), 'read_sparse')
        call must(saamg_arrays_get_csr(arrays, offsets, columns, values, format), 'get_csr')
        call saamg_arrays_destroy(arrays)
        call must(saamg_matrix_create(context, size(offsets) - 1, 2, copy), 'matrix_create')
        call must(saamg_matrix_set_csr(copy, offsets, columns, values, format), 'set_csr')
        call expect_chain(copy, mine, 'a matrix read back')

        call must(saamg_read_constraints(context, trim(folder)//'/K.mtx', total, arrays), 'read_constraints')
        call must(saamg_arrays_get_csr(arrays, offsets, columns, values, format), 'get_csr')
        call saamg_arrays_destroy(arrays)
        call expect_close([(dot_product(values(offsets(k):offsets(k + 1) - 1), &
                                        answer(columns(offsets(k):offsets(k + 1) - 1))), &
                            k=1, size(offsets) - 1)], load(mine), 'whole rows of constraints')
        call refused(saamg_read_constraints(context, path, int(total, int64), arrays), SAAMG_ERROR_FILE, &
                     'the constraints are 120 by 2')
    end subroutine
end program
