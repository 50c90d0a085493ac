! The functions that take indices or a number of rows. saamg.f90 includes this body of a module once
! for each index_kind, and the generic names of the two modules merge.
    use, intrinsic :: iso_c_binding
    use saamg_types
    use saamg_arguments
    implicit none
    private
    public :: saamg_matrix_create, saamg_matrix_set_ids, saamg_matrix_set_dofs
    public :: saamg_matrix_set_csr, saamg_matrix_set_split_csr, saamg_matrix_set_bsr
    public :: saamg_matrix_add_element, saamg_matrix_add_entries
    public :: saamg_matrix_set_node_coordinates, saamg_matrix_prescribe, saamg_matrix_set_constraints
    public :: saamg_matrix_add_mesh, saamg_matrix_add_mesh_matrices
    public :: saamg_read_dense, saamg_read_constraints

    interface saamg_matrix_create
        module procedure create
    end interface
    interface saamg_matrix_set_ids
        module procedure set_ids
    end interface
    interface saamg_matrix_set_dofs
        module procedure set_dofs
    end interface
    interface saamg_matrix_set_csr
        module procedure set_csr_32, set_csr_64
    end interface
    interface saamg_matrix_set_split_csr
        module procedure set_split_csr_32, set_split_csr_64
    end interface
    interface saamg_matrix_set_bsr
        module procedure set_bsr_32, set_bsr_64
    end interface
    interface saamg_matrix_add_element
        module procedure add_element
    end interface
    interface saamg_matrix_add_entries
        module procedure add_entries
    end interface
    interface saamg_matrix_set_node_coordinates
        module procedure set_node_coordinates
    end interface
    interface saamg_matrix_prescribe
        module procedure prescribe
    end interface
    interface saamg_matrix_set_constraints
        module procedure set_constraints_32, set_constraints_64
    end interface
    interface saamg_matrix_add_mesh
        module procedure add_mesh, add_uniform_mesh
    end interface
    interface saamg_matrix_add_mesh_matrices
        module procedure add_matrices, add_one_matrix
    end interface
    interface saamg_read_dense
        module procedure read_dense
    end interface
    interface saamg_read_constraints
        module procedure read_constraints
    end interface

contains

    integer function create(context, unknowns, block, matrix) result(status)
        type(saamg_context), intent(in) :: context
        integer(index_kind), intent(in) :: unknowns
        integer, intent(in) :: block
        type(saamg_matrix), intent(out) :: matrix
        interface
            integer(c_int) function c(context, unknowns, block, matrix) &
                bind(c, name='saamg_matrix_create')
                import
                type(c_ptr), value :: context
                integer(c_int64_t), value :: unknowns
                integer(c_int), value :: block
                type(c_ptr) :: matrix
            end function
        end interface
        allocate (matrix%holder, stat=status)
        if (status /= 0) then
            ! The other ranks wait in the call, which a block of 0 fails for all.
            status = c(context%c, 0_c_int64_t, 0_c_int, matrix%c)
            return
        end if
        matrix%unknowns = unknowns
        matrix%holder%unknowns = unknowns
        matrix%block = block
        status = c(context%c, matrix%unknowns, int(block, c_int), matrix%c)
        if (status /= SAAMG_OK) call let_go(matrix)
    end function

    integer function set_ids(matrix, ids) result(status)
        type(saamg_matrix), intent(in) :: matrix
        integer(index_kind), intent(in), contiguous, target :: ids(:)
        interface
            integer(c_int) function c(matrix, format, ids) bind(c, name='saamg_matrix_set_ids')
                import
                type(c_ptr), value :: matrix, ids
                integer(c_int), value :: format
            end function
        end interface
        status = c(matrix%c, c_format(index_kind), address(ids, matrix%unknowns))
    end function

    integer function set_dofs(matrix, nodes, components) result(status)
        type(saamg_matrix), intent(in) :: matrix
        integer(index_kind), intent(in), contiguous, target :: nodes(:), components(:)
        interface
            integer(c_int) function c(matrix, format, nodes, components) &
                bind(c, name='saamg_matrix_set_dofs')
                import
                type(c_ptr), value :: matrix, nodes, components
                integer(c_int), value :: format
            end function
        end interface
        status = c(matrix%c, c_format(index_kind), address(nodes, matrix%unknowns), &
                   address(components, matrix%unknowns))
    end function

    ! The offsets may be of either kind, whichever the columns are.
    integer function set_csr_32(matrix, offsets, columns, values, format) result(status)
        type(saamg_matrix), intent(in) :: matrix
        integer(c_int32_t), intent(in), contiguous, target :: offsets(:)
        integer(index_kind), intent(in) :: columns(:)
        real(c_double), intent(in) :: values(:)
        integer, intent(in), optional :: format
        status = set_csr(matrix, c_format(index_kind, format, c_int32_t), &
                         address(offsets, matrix%unknowns + 1), &
                         entry_count(offsets, matrix%unknowns), columns, values)
    end function

    integer function set_csr_64(matrix, offsets, columns, values, format) result(status)
        type(saamg_matrix), intent(in) :: matrix
        integer(c_int64_t), intent(in), contiguous, target :: offsets(:)
        integer(index_kind), intent(in) :: columns(:)
        real(c_double), intent(in) :: values(:)
        integer, intent(in), optional :: format
        status = set_csr(matrix, c_format(index_kind, format, c_int64_t), &
                         address(offsets, matrix%unknowns + 1), &
                         entry_count(offsets, matrix%unknowns), columns, values)
    end function

    integer function set_csr(matrix, format, offsets, entries, columns, values) result(status)
        type(saamg_matrix), intent(in) :: matrix
        integer(c_int), intent(in) :: format
        type(c_ptr), intent(in) :: offsets
        integer(c_int64_t), intent(in) :: entries
        integer(index_kind), intent(in), contiguous, target :: columns(:)
        real(c_double), intent(in), contiguous, target :: values(:)
        interface
            integer(c_int) function c(matrix, format, offsets, columns, values) &
                bind(c, name='saamg_matrix_set_csr')
                import
                type(c_ptr), value :: matrix, offsets, columns, values
                integer(c_int), value :: format
            end function
        end interface
        status = c(matrix%c, format, offsets, address(columns, entries), address(values, entries))
    end function

    integer function set_split_csr_32(matrix, diagonal, offsets, columns, values, format) result(status)
        type(saamg_matrix), intent(in) :: matrix
        real(c_double), intent(in) :: diagonal(:), values(:)
        integer(c_int32_t), intent(in), contiguous, target :: offsets(:)
        integer(index_kind), intent(in) :: columns(:)
        integer, intent(in), optional :: format
        status = set_split_csr(matrix, c_format(index_kind, format, c_int32_t), diagonal, &
                               address(offsets, matrix%unknowns + 1), &
                               entry_count(offsets, matrix%unknowns), columns, values)
    end function

    integer function set_split_csr_64(matrix, diagonal, offsets, columns, values, format) result(status)
        type(saamg_matrix), intent(in) :: matrix
        real(c_double), intent(in) :: diagonal(:), values(:)
        integer(c_int64_t), intent(in), contiguous, target :: offsets(:)
        integer(index_kind), intent(in) :: columns(:)
        integer, intent(in), optional :: format
        status = set_split_csr(matrix, c_format(index_kind, format, c_int64_t), diagonal, &
                               address(offsets, matrix%unknowns + 1), &
                               entry_count(offsets, matrix%unknowns), columns, values)
    end function

    integer function set_split_csr(matrix, format, diagonal, offsets, entries, columns, values) &
        result(status)
        type(saamg_matrix), intent(in) :: matrix
        integer(c_int), intent(in) :: format
        real(c_double), intent(in), contiguous, target :: diagonal(:), values(:)
        type(c_ptr), intent(in) :: offsets
        integer(c_int64_t), intent(in) :: entries
        integer(index_kind), intent(in), contiguous, target :: columns(:)
        interface
            integer(c_int) function c(matrix, format, diagonal, offsets, columns, values) &
                bind(c, name='saamg_matrix_set_split_csr')
                import
                type(c_ptr), value :: matrix, diagonal, offsets, columns, values
                integer(c_int), value :: format
            end function
        end interface
        status = c(matrix%c, format, address(diagonal, matrix%unknowns), offsets, &
                   address(columns, entries), address(values, entries))
    end function

    ! values(size, size, blocks)
    integer function set_bsr_32(matrix, offsets, columns, values, format) result(status)
        type(saamg_matrix), intent(in) :: matrix
        integer(c_int32_t), intent(in), contiguous, target :: offsets(:)
        integer(index_kind), intent(in) :: columns(:)
        real(c_double), intent(in) :: values(:, :, :)
        integer, intent(in), optional :: format
        integer(c_int64_t) :: rows
        rows = matrix%unknowns/max(size(values, 1), 1)
        status = set_bsr(matrix, c_format(index_kind, format, c_int32_t), &
                         address(offsets, rows + 1), entry_count(offsets, rows), columns, values)
    end function

    integer function set_bsr_64(matrix, offsets, columns, values, format) result(status)
        type(saamg_matrix), intent(in) :: matrix
        integer(c_int64_t), intent(in), contiguous, target :: offsets(:)
        integer(index_kind), intent(in) :: columns(:)
        real(c_double), intent(in) :: values(:, :, :)
        integer, intent(in), optional :: format
        integer(c_int64_t) :: rows
        rows = matrix%unknowns/max(size(values, 1), 1)
        status = set_bsr(matrix, c_format(index_kind, format, c_int64_t), &
                         address(offsets, rows + 1), entry_count(offsets, rows), columns, values)
    end function

    integer function set_bsr(matrix, format, offsets, blocks, columns, values) result(status)
        type(saamg_matrix), intent(in) :: matrix
        integer(c_int), intent(in) :: format
        type(c_ptr), intent(in) :: offsets
        integer(c_int64_t), intent(in) :: blocks
        integer(index_kind), intent(in), contiguous, target :: columns(:)
        real(c_double), intent(in), contiguous, target :: values(:, :, :)
        integer(c_int64_t) :: side
        interface
            integer(c_int) function c(matrix, format, size, offsets, columns, values) &
                bind(c, name='saamg_matrix_set_bsr')
                import
                type(c_ptr), value :: matrix, offsets, columns, values
                integer(c_int), value :: format, size
            end function
        end interface
        side = size(values, 1)
        status = c(matrix%c, format, int(side, c_int), offsets, address(columns, blocks), &
                   address(values, side, side, blocks))
    end function

    ! values(size(ids), size(ids))
    integer function add_element(matrix, ids, values, format) result(status)
        type(saamg_matrix), intent(in) :: matrix
        integer(index_kind), intent(in), contiguous, target :: ids(:)
        real(c_double), intent(in), contiguous, target :: values(:, :)
        integer, intent(in), optional :: format
        integer(c_int64_t) :: count
        interface
            integer(c_int) function c(matrix, format, count, ids, values) &
                bind(c, name='saamg_matrix_add_element')
                import
                type(c_ptr), value :: matrix, ids, values
                integer(c_int), value :: format, count
            end function
        end interface
        count = size(ids)
        status = c(matrix%c, c_format(index_kind, format), int(count, c_int), address(ids, count), &
                   address(values, count, count))
    end function

    integer function add_entries(matrix, rows, columns, values, format) result(status)
        type(saamg_matrix), intent(in) :: matrix
        integer(index_kind), intent(in), contiguous, target :: rows(:), columns(:)
        real(c_double), intent(in), contiguous, target :: values(:)
        integer, intent(in), optional :: format
        integer(c_int64_t) :: count
        interface
            integer(c_int) function c(matrix, format, count, rows, columns, values) &
                bind(c, name='saamg_matrix_add_entries')
                import
                type(c_ptr), value :: matrix, rows, columns, values
                integer(c_int), value :: format
                integer(c_int64_t), value :: count
            end function
        end interface
        count = size(rows, kind=c_int64_t)
        status = c(matrix%c, c_format(index_kind, format), count, address(rows, count), &
                   address(columns, count), address(values, count))
    end function

    ! xyz(dim, size(nodes))
    integer function set_node_coordinates(matrix, nodes, xyz) result(status)
        type(saamg_matrix), intent(in) :: matrix
        integer(index_kind), intent(in), contiguous, target :: nodes(:)
        real(c_double), intent(in), contiguous, target :: xyz(:, :)
        integer(c_int64_t) :: count
        interface
            integer(c_int) function c(matrix, format, dim, count, nodes, xyz) &
                bind(c, name='saamg_matrix_set_node_coordinates')
                import
                type(c_ptr), value :: matrix, nodes, xyz
                integer(c_int), value :: format, dim
                integer(c_int64_t), value :: count
            end function
        end interface
        count = size(nodes, kind=c_int64_t)
        status = c(matrix%c, c_format(index_kind), size(xyz, 1, c_int), count, &
                   address(nodes, count), address(xyz, extent(xyz, 1), count))
    end function

    integer function prescribe(matrix, unknowns, values) result(status)
        type(saamg_matrix), intent(in) :: matrix
        integer(index_kind), intent(in), contiguous, target :: unknowns(:)
        real(c_double), intent(in), contiguous, target, optional :: values(:)
        integer(c_int64_t) :: count
        type(c_ptr) :: held, held_at
        interface
            integer(c_int) function c(matrix, format, count, unknowns, values) &
                bind(c, name='saamg_matrix_prescribe')
                import
                type(c_ptr), value :: matrix, unknowns, values
                integer(c_int), value :: format
                integer(c_int64_t), value :: count
            end function
        end interface
        count = size(unknowns, kind=c_int64_t)
        held = address(unknowns, count)
        held_at = c_null_ptr
        if (present(values)) then
            held_at = address(values, count)
            ! Null values would pass for zeros.
            if (.not. c_associated(held_at)) held = c_null_ptr
        end if
        status = c(matrix%c, c_format(index_kind), count, held, held_at)
    end function

    ! offsets(rows + 1), of either kind
    integer function set_constraints_32(matrix, offsets, columns, values) result(status)
        type(saamg_matrix), intent(in) :: matrix
        integer(c_int32_t), intent(in), contiguous, target :: offsets(:)
        integer(index_kind), intent(in) :: columns(:)
        real(c_double), intent(in) :: values(:)
        integer(c_int64_t) :: rows
        rows = max(size(offsets, kind=c_int64_t) - 1, 0_c_int64_t)
        status = set_constraints(matrix, c_format(index_kind, offset_kind=c_int32_t), rows, &
                                 address(offsets, rows + 1), entry_count(offsets, rows), columns, values)
    end function

    integer function set_constraints_64(matrix, offsets, columns, values) result(status)
        type(saamg_matrix), intent(in) :: matrix
        integer(c_int64_t), intent(in), contiguous, target :: offsets(:)
        integer(index_kind), intent(in) :: columns(:)
        real(c_double), intent(in) :: values(:)
        integer(c_int64_t) :: rows
        rows = max(size(offsets, kind=c_int64_t) - 1, 0_c_int64_t)
        status = set_constraints(matrix, c_format(index_kind, offset_kind=c_int64_t), rows, &
                                 address(offsets, rows + 1), entry_count(offsets, rows), columns, values)
    end function

    integer function set_constraints(matrix, format, rows, offsets, entries, columns, values) &
        result(status)
        type(saamg_matrix), intent(in) :: matrix
        integer(c_int), intent(in) :: format
        integer(c_int64_t), intent(in) :: rows, entries
        type(c_ptr), intent(in) :: offsets
        integer(index_kind), intent(in), contiguous, target :: columns(:)
        real(c_double), intent(in), contiguous, target :: values(:)
        interface
            integer(c_int) function c(matrix, format, rows, offsets, columns, values) &
                bind(c, name='saamg_matrix_set_constraints')
                import
                type(c_ptr), value :: matrix, offsets, columns, values
                integer(c_int), value :: format
                integer(c_int64_t), value :: rows
            end function
        end interface
        status = c(matrix%c, format, rows, offsets, address(columns, entries), address(values, entries))
        if (status == SAAMG_OK) matrix%holder%constraints = rows
    end function

    ! nodes(corners, count), properties(of the type, 1 or count)
    integer function add_mesh(matrix, type, nodes, properties) result(status)
        type(saamg_matrix), intent(in) :: matrix
        integer, intent(in) :: type
        integer(index_kind), intent(in), contiguous, target :: nodes(:, :)
        real(c_double), intent(in), contiguous, target :: properties(:, :)
        integer(c_int64_t), parameter :: corners(0:SAAMG_BEAM) = [3, 3, 4, 8, 2]
        integer(c_int64_t), parameter :: widths(0:SAAMG_BEAM) = [4, 4, 3, 3, 10]
        integer(c_int64_t) :: count, sets
        integer :: known
        interface
            integer(c_int) function c(matrix, format, type, count, nodes, sets, properties) &
                bind(c, name='saamg_matrix_add_mesh')
                import
                type(c_ptr), value :: matrix, nodes, properties
                integer(c_int), value :: format, type
                integer(c_int64_t), value :: count, sets
            end function
        end interface
        known = min(max(type, 0), SAAMG_BEAM)
        count = size(nodes, 2, c_int64_t)
        sets = extent(properties, 2)
        status = c(matrix%c, c_format(index_kind), int(type, c_int), count, &
                   address_of_nodes(nodes, corners(known)), sets, &
                   address(properties, widths(known), sets))
        if (status == SAAMG_OK) matrix%holder%added = matrix%holder%added + count
    end function

    integer function add_uniform_mesh(matrix, type, nodes, properties) result(status)
        type(saamg_matrix), intent(in) :: matrix
        integer, intent(in) :: type
        integer(index_kind), intent(in) :: nodes(:, :)
        real(c_double), intent(in) :: properties(:)
        status = add_mesh(matrix, type, nodes, reshape(properties, [size(properties), 1]))
    end function

    ! nodes(corners, count), matrices(order, order, 1 or count), factors(count)
    integer function add_matrices(matrix, nodes, matrices, factors) result(status)
        type(saamg_matrix), intent(in) :: matrix
        integer(index_kind), intent(in), contiguous, target :: nodes(:, :)
        real(c_double), intent(in), contiguous, target :: matrices(:, :, :)
        real(c_double), intent(in), contiguous, target, optional :: factors(:)
        integer(c_int64_t) :: corners, block, count, sets
        type(c_ptr) :: scales
        interface
            integer(c_int) function c(matrix, format, corners, block, count, nodes, sets, matrices, &
                                      factors) bind(c, name='saamg_matrix_add_mesh_matrices')
                import
                type(c_ptr), value :: matrix, nodes, matrices, factors
                integer(c_int), value :: format, corners, block
                integer(c_int64_t), value :: count, sets
            end function
        end interface
        corners = size(nodes, 1)
        block = size(matrices, 1)/max(size(nodes, 1), 1)
        count = size(nodes, 2, c_int64_t)
        sets = size(matrices, 3, c_int64_t)
        scales = if_present(factors, count)
        if (left_out(present(factors), scales, count)) count = MISFIT
        status = c(matrix%c, c_format(index_kind), int(corners, c_int), int(block, c_int), count, &
                   address_of_nodes(nodes, corners), sets, &
                   address(matrices, corners*block, corners*block, sets), scales)
        if (status == SAAMG_OK) matrix%holder%added = matrix%holder%added + count
    end function

    integer function add_one_matrix(matrix, nodes, matrices, factors) result(status)
        type(saamg_matrix), intent(in) :: matrix
        integer(index_kind), intent(in) :: nodes(:, :)
        real(c_double), intent(in) :: matrices(:, :)
        real(c_double), intent(in), contiguous, optional :: factors(:)
        status = add_matrices(matrix, nodes, reshape(matrices, [shape(matrices), 1]), factors)
    end function

    type(c_ptr) function address_of_nodes(nodes, corners) result(start)
        integer(index_kind), intent(in), target :: nodes(:, :)
        integer(c_int64_t), intent(in) :: corners
        start = c_null_ptr
        if (size(nodes, 1) == corners .and. all(shape(nodes) > 0)) start = c_loc(nodes(1, 1))
    end function

    integer function read_dense(context, path, rows, columns, arrays) result(status)
        type(saamg_context), intent(in) :: context
        character(*), intent(in) :: path
        integer(index_kind), intent(in) :: rows
        integer, intent(in) :: columns
        type(saamg_arrays), intent(out) :: arrays
        interface
            integer(c_int) function c(context, path, rows, columns, arrays) &
                bind(c, name='saamg_read_dense')
                import
                type(c_ptr), value :: context
                character(kind=c_char), intent(in) :: path(*)
                integer(c_int64_t), value :: rows
                integer(c_int), value :: columns
                type(c_ptr) :: arrays
            end function
        end interface
        status = c(context%c, c_text(path), int(rows, c_int64_t), int(columns, c_int), arrays%c)
        if (status == SAAMG_OK) arrays = saamg_arrays(arrays%c, rows, columns)
    end function

    integer function read_constraints(context, path, columns, arrays) result(status)
        type(saamg_context), intent(in) :: context
        character(*), intent(in) :: path
        integer(index_kind), intent(in) :: columns
        type(saamg_arrays), intent(out) :: arrays
        interface
            integer(c_int) function c(context, path, columns, arrays) &
                bind(c, name='saamg_read_constraints')
                import
                type(c_ptr), value :: context
                character(kind=c_char), intent(in) :: path(*)
                integer(c_int64_t), value :: columns
                type(c_ptr) :: arrays
            end function
        end interface
        status = c(context%c, c_text(path), int(columns, c_int64_t), arrays%c)
    end function
