! The body of each module in forms.f90.
    use chain
    implicit none
    private
    public :: test_forms

    type(saamg_matrix) :: matrix
    integer, allocatable :: offsets(:), columns(:)
    real(dp), allocatable :: values(:)

contains

    subroutine test_forms()
        call test_rows()
        call test_split_rows()
        call test_block_rows()
        call test_additions()
        call test_ids()
        call test_dofs()
        call test_supports()
        call test_constraints()
        call test_own_elements()
        call test_stresses()
        call test_partition()
        call test_distributed_partition()
    end subroutine

    subroutine create()
        call must(saamg_matrix_create(context, size(mine, kind=ik), 2, matrix), 'matrix_create')
    end subroutine

    ! Each rank has a chain of its own here.
    subroutine test_own_elements()
        integer(ik) :: pairs(2, nodes - 1), e
        integer :: i
        pairs = reshape([(e, e + 1_ik, e=1, nodes - 1)], shape(pairs))
        call must(saamg_matrix_create(context, total, 2, matrix), 'matrix_create')
        call must(saamg_matrix_prepare(matrix), 'prepare')
        call refused(saamg_matrix_add_mesh_matrices(matrix, pairs, element, [1.0_dp]), &
                     SAAMG_ERROR_ARGUMENT, 'an array is of a size')
        call refused(saamg_matrix_use_mesh(matrix, SAAMG_ASSEMBLED), SAAMG_ERROR_ARGUMENT, 'of a size')
        call must(saamg_matrix_add_mesh_matrices(matrix, pairs(:, :2), element/4, [4.0_dp, 4.0_dp]), &
                  'one matrix with factors')
        call must(saamg_matrix_add_mesh_matrices(matrix, pairs(:, 3:), spread(element, 3, nodes - 3)), &
                  'a matrix each')
        call must(saamg_matrix_use_mesh(matrix, SAAMG_ASSEMBLED), 'use_mesh')
        call expect_chain(matrix, [(i, i=1, total)], 'element matrices')
    end subroutine

    ! A square of two triangles, stretched along x.
    subroutine test_stresses()
        integer(ik), parameter :: corners(3, 2) = reshape([integer(ik) :: 1, 2, 3, 1, 3, 4], [3, 2])
        real(dp), parameter :: xy(2, 4) = reshape([0, 0, 1, 0, 1, 1, 0, 1], [2, 4])
        real(dp), parameter :: u(8) = [0, 0, 2, 0, 2, 0, 0, 0]
        real(dp), parameter :: sets(4, 2) = reshape([3, 0, 1, 1, 5, 0, 1, 1], [4, 2])
        real(dp) :: strains(6, 2), stresses(6, 2)
        call must(saamg_matrix_create(context, 8, 2, matrix), 'matrix_create')
        call must(saamg_matrix_set_coordinates(matrix, xy), 'set_coordinates')
        call refused(saamg_matrix_add_mesh(matrix, SAAMG_TRIANGLE_PLANE_STRESS, corners(:2, :), sets), &
                     SAAMG_ERROR_ARGUMENT, '"nodes" is of a size')
        call refused(saamg_matrix_use_mesh(matrix, SAAMG_MATRIX_FREE), SAAMG_ERROR_ARGUMENT, 'nodes')

        call must(saamg_matrix_add_mesh(matrix, SAAMG_TRIANGLE_PLANE_STRESS, corners, sets), 'add_mesh')
        call must(saamg_matrix_use_mesh(matrix, SAAMG_MATRIX_FREE), 'use_mesh')
        call must(saamg_matrix_stresses(matrix, u, strains, stresses), 'stresses')
        call expect_close([strains(1, :), stresses(1, :)], [real(dp) :: 2, 2, 6, 10], 'a set each')

        call must(saamg_matrix_add_mesh(matrix, SAAMG_TRIANGLE_PLANE_STRAIN, corners, sets(:, 2)), &
                  'add_mesh')
        call must(saamg_matrix_use_mesh(matrix, SAAMG_MATRIX_FREE), 'use_mesh')
        call must(saamg_matrix_stresses(matrix, u, stresses=stresses), 'stresses')
        call expect_close(stresses(1, :), [real(dp) :: 10, 10], 'one set for all')
        call refused(saamg_matrix_stresses(matrix, u, strains(:, :1)), SAAMG_ERROR_ARGUMENT, 'of a size')
        call saamg_matrix_destroy(matrix)
    end subroutine

    subroutine test_rows()
        call create()
        call compress(mine, .false., offsets, columns, values)
        call refused(saamg_matrix_set_csr(matrix, int(offsets(2:), ik), int(columns, ik), values), &
                     SAAMG_ERROR_ARGUMENT, '"offsets" is of a size')
        call refused(saamg_matrix_set_csr(matrix, int(offsets, ik), int(columns(2:), ik), values), &
                     SAAMG_ERROR_ARGUMENT, 'values are of a size')
        call must(saamg_matrix_set_csr(matrix, int(offsets, ik), int(columns, ik), values), 'set_csr')
        call expect_chain(matrix, mine, 'whole rows')

        call create()
        call compress(mine, .true., offsets, columns, values)
        call must(saamg_matrix_set_csr(matrix, int(offsets, other_kind), int(columns, ik), values, &
                                       format=SAAMG_TRIANGLE + SAAMG_INDICES_64), 'set_csr')
        call expect_chain(matrix, mine, 'a triangle, with mixed kinds and a needless flag')
    end subroutine

    subroutine test_split_rows()
        real(dp) :: diagonal(size(mine))
        integer :: i
        call create()
        call compress(mine, .true., offsets, columns, values)
        do i = 1, size(mine)
            diagonal(i) = stiffness(mine(i), mine(i))
            associate (first => offsets(i), last => offsets(i + 1) - 1)
                where (columns(first:last) == mine(i)) values(first:last) = 0
            end associate
        end do
        call refused(saamg_matrix_set_split_csr(matrix, diagonal(2:), int(offsets, other_kind), &
                                                int(columns, ik), values, SAAMG_TRIANGLE), &
                     SAAMG_ERROR_ARGUMENT, '"diagonal" is of a size')
        call must(saamg_matrix_set_split_csr(matrix, diagonal, int(offsets, ik), int(columns, ik), &
                                             values, SAAMG_TRIANGLE), 'set_split_csr')
        call expect_chain(matrix, mine, 'a triangle and its diagonal')
    end subroutine

    subroutine test_block_rows()
        real(dp) :: blocks(2, 2, 3*nodes)
        integer :: neighbours(3*nodes), starts(size(my_nodes) + 1), i, j, k, count
        count = 0
        starts(1) = 1
        do k = 1, size(my_nodes)
            i = my_nodes(k)
            do j = max(i - 1, 1), min(i + 1, nodes)
                count = count + 1
                neighbours(count) = j
                blocks(:, :, count) = stiffness(2*i - 1:2*i, 2*j - 1:2*j)
            end do
            starts(k + 1) = count + 1
        end do
        call create()
        call refused(saamg_matrix_set_bsr(matrix, int(starts, ik), int(neighbours(:count), ik), &
                                          blocks(:, :1, :)), SAAMG_ERROR_ARGUMENT, 'of a size')
        call must(saamg_matrix_set_bsr(matrix, int(starts, ik), int(neighbours(:count), ik), blocks), &
                  'set_bsr')
        call expect_chain(matrix, mine, 'block rows')
        call create()
        call must(saamg_matrix_set_bsr(matrix, int(starts, other_kind), int(neighbours(:count), ik), &
                                       blocks), 'set_bsr')
        call expect_chain(matrix, mine, 'block rows, with mixed kinds')
    end subroutine

    subroutine test_additions()
        real(dp) :: padded(6, 6)
        integer(ik), allocatable :: rows(:)
        integer :: i, k
        padded = 99
        padded(:4, :4) = element
        call create()
        call refused(saamg_matrix_add_element(matrix, [1_ik, 2_ik], padded), SAAMG_ERROR_ARGUMENT, &
                     '"values"')
        call refused(saamg_matrix_assemble(matrix), SAAMG_ERROR_ARGUMENT, '"values"')
        do k = 1, size(my_nodes)
            i = 2*my_nodes(k)
            if (i == total) cycle
            if (mod(k, 2) == 0) then
                call must(saamg_matrix_add_element(matrix, int(i + [-1, 0, 1, 2], ik), padded(:4, :4)), &
                          'an element that is a section')
            else
                call must(saamg_matrix_add_element(matrix, int([i - 1, i, i + 1, i + 2, 0, 0], ik), &
                                                   padded), 'an element with ids to skip')
            end if
        end do
        call must(saamg_matrix_assemble(matrix), 'assemble')
        call expect_chain(matrix, mine, 'elements')

        call create()
        call compress(mine, .true., offsets, columns, values)
        rows = [((int(mine(i), ik), k=offsets(i), offsets(i + 1) - 1), i=1, size(mine))]
        call must(saamg_matrix_add_entries(matrix, rows, int(columns, ik), values, SAAMG_TRIANGLE), &
                  'add_entries')
        call must(saamg_matrix_assemble(matrix), 'assemble')
        call expect_chain(matrix, mine, 'single entries')
    end subroutine

    ! Each rank has its nodes in reverse.
    subroutine test_ids()
        integer :: ids(size(mine)), k
        ids = [(2*my_nodes(k) - [1, 0], k=size(my_nodes), 1, -1)]
        call create()
        call must(saamg_matrix_set_ids(matrix, int(ids, ik)), 'set_ids')
        call compress(ids, .false., offsets, columns, values)
        call must(saamg_matrix_set_csr(matrix, int(offsets, ik), int(columns, ik), values), 'set_csr')
        call expect_chain(matrix, ids, 'ids')
    end subroutine

    subroutine test_dofs()
        call create()
        call must(saamg_matrix_set_dofs(matrix, int((mine + 1)/2, ik), int(2 - mod(mine, 2), ik)), &
                  'set_dofs')
        call give_entries(matrix, 1)
        call refused(saamg_matrix_set_node_coordinates(matrix, int(my_nodes(2:), ik), &
                                                       positions(my_nodes(2:))), &
                     SAAMG_ERROR_INPUT, 'node 1 has unknowns but no coordinates')
        call must(saamg_matrix_set_node_coordinates(matrix, int(my_nodes, ik), positions(my_nodes)), &
                  'set_node_coordinates')
        call expect_modes(matrix, 'rigid_body')
        call expect_chain(matrix, mine, 'dofs')
    end subroutine

    ! With the load taken off the first unknown, its support has to give that force.
    subroutine test_supports()
        type(saamg_solver) :: solver
        real(dp), dimension(size(mine)) :: f, u, reactions
        call create_chain(matrix)
        f = [0.0_dp, load(mine(2:))]
        call refused(saamg_matrix_prescribe(matrix, [1_ik, 2_ik], [1.0_dp]), SAAMG_ERROR_ARGUMENT, &
                     'of a size')
        call must(saamg_matrix_prescribe(matrix, [1_ik], answer(mine(:1))), 'prescribe')
        call must(saamg_solver_create(matrix, solver), 'solver_create')
        call must(saamg_solver_solve(solver, f, u), 'solve')
        call expect_close(u, answer(mine), 'the solution with a support')
        call must(saamg_matrix_reactions(matrix, f, u, reactions), 'reactions')
        call expect_close(reactions, load(mine) - f, 'reactions')

        call must(saamg_matrix_prescribe(matrix, [2_ik]), 'prescribe without values')
        call must(saamg_solver_solve(solver, f, u), 'solve')
        call expect(abs(u(2)) < 1e-14_dp .and. abs(u(1)) > 0.01_dp, 'a support at zero')
        call saamg_solver_destroy(solver)
        call saamg_matrix_destroy(matrix)
    end subroutine

    ! Each rank ties its first unknown to its fourth, with the gap that the answer has. The
    ! load is that under which each tie has the multiplier 3.
    subroutine test_constraints()
        real(dp), parameter :: weights(2) = [1, -2]
        type(saamg_solver) :: solver
        real(dp) :: f(size(mine)), u(size(mine)), multipliers(1)
        integer(ik) :: pair(2)
        integer :: fit
        pair = int(mine([1, 4]), ik)
        f = load(mine)
        f([1, 4]) = f([1, 4]) + 3*weights
        call create_chain(matrix)
        call refused(saamg_matrix_set_constraints(matrix, [1_ik, 3_ik], pair(:1), weights), &
                     SAAMG_ERROR_ARGUMENT, 'of a size')
        call must(saamg_matrix_set_constraints(matrix, [1_ik], pair(:0), weights(:0)), 'no constraints')
        call must(saamg_matrix_set_constraints(matrix, int([1, 3], other_kind), pair, weights), &
                  'set_constraints')
        call must(saamg_matrix_set_gaps(matrix, [dot_product(weights, answer(pair))]), 'set_gaps')
        ! Only the first rank is at fault, and the gaps stay.
        fit = merge(0, 1, mine(1) == 1)
        call refused(saamg_matrix_set_gaps(matrix, weights(:fit)), SAAMG_ERROR_ARGUMENT, 'of a size')
        call must(saamg_solver_create(matrix, solver), 'solver_create')
        call must(saamg_solver_solve(solver, f, u), 'solve')
        call expect_close(u, answer(mine), 'the solution under constraints')
        call refused(saamg_matrix_multipliers(matrix, f, u, multipliers(:fit)), SAAMG_ERROR_ARGUMENT, &
                     '"multipliers"')
        call must(saamg_matrix_multipliers(matrix, f, u, multipliers), 'multipliers')
        call expect_close(multipliers, [3.0_dp], 'the multipliers')

        call must(saamg_matrix_set_gaps(matrix), 'set_gaps without gaps')
        call must(saamg_solver_solve(solver, f, u), 'solve')
        call expect_close([u(1)], [2*u(4)], 'a gap of zero')
        call saamg_solver_destroy(solver)
        call saamg_matrix_destroy(matrix)
    end subroutine

    ! One part needs no METIS. Rank 0, which has the chain's first node, gets all of it.
    subroutine test_partition()
        integer(ik), parameter :: pairs(2, 3) = int(reshape([1, 2, 2, 3, 3, 4], [2, 3]), ik)
        type(saamg_partition) :: partition
        integer(ik), allocatable :: indices(:), starts(:), corners(:), owners(:), ids(:)
        integer(selected_int_kind(18)) :: counts(3), cut, halo
        real(dp) :: imbalance, share(1, 4)
        call refused(saamg_partition_create(context, 3_ik, pairs, 1, partition), SAAMG_ERROR_INPUT, &
                     'element 3 has the node 4')
        call must(saamg_partition_create(context, 4_ik, pairs, 1, partition, parts=1), 'partition')
        call must(saamg_partition_get_quality(partition, cut, imbalance, halo), 'get_quality')
        call expect(cut == 0 .and. halo == 0 .and. abs(imbalance - 1) < 1e-14_dp, 'the quality')
        call saamg_partition_destroy(partition)

        call must(saamg_partition_create(context, 4_ik, [1_ik, 4_ik, 6_ik], int([1, 2, 3, 3, 4], ik), &
                                         2, partition, 1), 'a partition of mixed elements')
        call must(saamg_partition_get_sizes(partition, counts(1), counts(2), counts(3)), 'get_sizes')
        call expect(all(counts == merge([2, 5, 4], 0, mine(1) == 1)), 'the sizes of a share')
        call must(saamg_partition_scatter(partition, SAAMG_NODES, reshape(answer(:4), [1, 4]), share), &
                  'scatter')
        if (mine(1) == 1) then
            call expect_close(share(1, :), answer(:4), 'scattered data')
            call must(saamg_partition_get_elements(partition, indices, starts, corners), 'get_elements')
            call expect(all([indices, starts, corners] == [1, 2, 1, 4, 6, 1, 2, 3, 3, 4]), 'elements')
            call must(saamg_partition_get_nodes(partition, indices, owners, 2, ids), 'get_nodes')
            call expect(all(owners == 0) .and. all(ids(2::2) == 2*indices), 'nodes')
            call must(saamg_partition_get_whole(partition, indices, owners, ids), 'get_whole')
            call expect(all([indices, owners, ids] == [0, 0, 0, 0, 0, 0, 1, 2, 3, 4]), 'the whole')
        end if
        call saamg_partition_destroy(partition)
    end subroutine

    ! Each rank gives a bar. The two ends are the same nodes on all, first by number and then by id.
    subroutine test_distributed_partition()
        integer(ik), parameter :: bar(2, 1) = int(reshape([2, 1], [2, 1]), ik)
        type(saamg_partition) :: partition
        integer(ik), allocatable :: indices(:), owners(:), ids(:)
        call must(saamg_partition_create_distributed(context, merge(2_ik, 0_ik, mine(1) == 1), bar, 1, &
                                                     partition, parts=1), 'a distributed partition')
        call must(saamg_partition_get_nodes(partition, indices, owners, 1, ids), 'get_nodes')
        call expect(size(indices) == merge(2, 0, mine(1) == 1), 'the nodes of the bars')
        call saamg_partition_destroy(partition)

        call refused(saamg_partition_create_distributed(context, 2_ik, bar, 1, partition, 1, [70_ik]), &
                     SAAMG_ERROR_ARGUMENT, 'an array is of a size')
        call must(saamg_partition_create_distributed(context, 2_ik, [1_ik, 3_ik], bar(:, 1), 1, &
                                                     partition, 1, [70_ik, 50_ik]), 'bars with ids')
        call must(saamg_partition_get_whole(partition, indices, owners, ids), 'get_whole')
        call expect(all([indices, owners, ids] == [0, 0, 0, 1, 2]), 'the fate of a bar')
        call must(saamg_partition_get_nodes(partition, indices, owners, 1, ids), 'get_nodes')
        if (mine(1) == 1) call expect(all(indices == [70, 50]), 'the ids of the bars')
        call saamg_partition_destroy(partition)
    end subroutine
