! The functions of a partition that take indices, included once for each index_kind. Those that give
! indices allocate the arrays, which are then yours.
    use, intrinsic :: iso_c_binding
    use saamg_types
    use saamg_arguments
    use saamg_partitions
    implicit none
    private
    public :: saamg_partition_create, saamg_partition_get_elements, saamg_partition_get_nodes
    public :: saamg_partition_create_distributed, saamg_partition_get_whole

    interface saamg_partition_create
        module procedure create_uniform, create_mixed
    end interface
    interface saamg_partition_create_distributed
        module procedure distribute_uniform, distribute_mixed
    end interface
    interface saamg_partition_get_elements
        module procedure get_elements
    end interface
    interface saamg_partition_get_nodes
        module procedure get_nodes
    end interface
    interface saamg_partition_get_whole
        module procedure get_whole
    end interface

    integer, parameter :: wide = c_int64_t

contains

    ! corners(size, elements)
    integer function create_uniform(context, nodes, corners, common, partition, parts) result(status)
        type(saamg_context), intent(in) :: context
        integer(index_kind), intent(in) :: nodes
        integer(index_kind), intent(in), contiguous, target :: corners(:, :)
        integer, intent(in) :: common
        type(saamg_partition), intent(out) :: partition
        integer, intent(in), optional :: parts
        type(c_ptr) :: start
        start = c_null_ptr
        if (size(corners, kind=wide) > 0) start = c_loc(corners(1, 1))
        status = create(context, int(nodes, wide), size(corners, 2, wide), size(corners, 1, c_int), &
                        c_null_ptr, start, common, partition, parts)
    end function

    ! offsets(elements + 1)
    integer function create_mixed(context, nodes, offsets, corners, common, partition, parts) &
        result(status)
        type(saamg_context), intent(in) :: context
        integer(index_kind), intent(in) :: nodes
        integer(index_kind), intent(in), contiguous, target :: offsets(:), corners(:)
        integer, intent(in) :: common
        type(saamg_partition), intent(out) :: partition
        integer, intent(in), optional :: parts
        integer(wide) :: elements
        elements = max(size(offsets, kind=wide) - 1, 0_wide)
        status = create(context, int(nodes, wide), elements, 0_c_int, address(offsets, elements + 1), &
                        address(corners, entry_count(offsets, elements)), common, partition, parts)
    end function

    integer function create(context, nodes, elements, each, offsets, corners, common, partition, &
                            parts) result(status)
        type(saamg_context), intent(in) :: context
        integer(wide), intent(in) :: nodes, elements
        integer(c_int), intent(in) :: each
        type(c_ptr), intent(in) :: offsets, corners
        integer, intent(in) :: common
        type(saamg_partition), intent(out) :: partition
        integer, intent(in), optional :: parts
        integer(c_int) :: wanted
        interface
            integer(c_int) function c(context, format, nodes, elements, each, offsets, corners, &
                                      common, parts, partition) bind(c, name='saamg_partition_create')
                import
                type(c_ptr), value :: context, offsets, corners
                integer(c_int), value :: format, each, common, parts
                integer(c_int64_t), value :: nodes, elements
                type(c_ptr) :: partition
            end function
        end interface
        wanted = 0
        if (present(parts)) wanted = int(parts, c_int)
        status = c(context%c, c_format(index_kind, offset_kind=index_kind), nodes, elements, each, &
                   offsets, corners, int(common, c_int), wanted, partition%c)
        if (status == SAAMG_OK) partition%counts = [elements, nodes]
    end function

    ! corners(size, elements); ids(nodes)
    integer function distribute_uniform(context, nodes, corners, common, partition, parts, ids) &
        result(status)
        type(saamg_context), intent(in) :: context
        integer(index_kind), intent(in) :: nodes
        integer(index_kind), intent(in), contiguous, target :: corners(:, :)
        integer, intent(in) :: common
        type(saamg_partition), intent(out) :: partition
        integer, intent(in), optional :: parts
        integer(index_kind), intent(in), contiguous, target, optional :: ids(:)
        type(c_ptr) :: start
        start = c_null_ptr
        if (size(corners, kind=wide) > 0) start = c_loc(corners(1, 1))
        status = distribute(context, int(nodes, wide), size(corners, 2, wide), size(corners, 1, c_int), &
                            c_null_ptr, start, common, partition, parts, ids)
    end function

    ! offsets(elements + 1); ids(nodes)
    integer function distribute_mixed(context, nodes, offsets, corners, common, partition, parts, &
                                      ids) result(status)
        type(saamg_context), intent(in) :: context
        integer(index_kind), intent(in) :: nodes
        integer(index_kind), intent(in), contiguous, target :: offsets(:), corners(:)
        integer, intent(in) :: common
        type(saamg_partition), intent(out) :: partition
        integer, intent(in), optional :: parts
        integer(index_kind), intent(in), contiguous, target, optional :: ids(:)
        integer(wide) :: elements
        elements = max(size(offsets, kind=wide) - 1, 0_wide)
        status = distribute(context, int(nodes, wide), elements, 0_c_int, address(offsets, elements + 1), &
                            address(corners, entry_count(offsets, elements)), common, partition, parts, ids)
    end function

    integer function distribute(context, nodes, elements, each, offsets, corners, common, partition, &
                                parts, ids) result(status)
        type(saamg_context), intent(in) :: context
        integer(wide), intent(in) :: nodes, elements
        integer(c_int), intent(in) :: each
        type(c_ptr), intent(in) :: offsets, corners
        integer, intent(in) :: common
        type(saamg_partition), intent(out) :: partition
        integer, intent(in), optional :: parts
        integer(index_kind), intent(in), contiguous, target, optional :: ids(:)
        integer(c_int) :: wanted
        integer(wide) :: count
        type(c_ptr) :: names
        interface
            integer(c_int) function c(context, format, nodes, ids, elements, each, offsets, corners, &
                                      common, parts, partition) &
                bind(c, name='saamg_partition_create_distributed')
                import
                type(c_ptr), value :: context, ids, offsets, corners
                integer(c_int), value :: format, each, common, parts
                integer(c_int64_t), value :: nodes, elements
                type(c_ptr) :: partition
            end function
        end interface
        wanted = 0
        if (present(parts)) wanted = int(parts, c_int)
        names = c_null_ptr
        if (present(ids)) names = address(ids, nodes)
        count = merge(int(MISFIT, wide), nodes, left_out(present(ids), names, nodes))
        status = c(context%c, c_format(index_kind, offset_kind=index_kind), count, names, elements, &
                   each, offsets, corners, int(common, c_int), wanted, partition%c)
        if (status == SAAMG_OK) partition%counts = [elements, nodes]
    end function

    integer function get_elements(partition, elements, offsets, corners) result(status)
        type(saamg_partition), intent(in) :: partition
        integer(index_kind), allocatable, intent(out), target :: elements(:), offsets(:), corners(:)
        integer(wide) :: count, entries, nodes
        interface
            integer(c_int) function c(partition, format, elements, offsets, corners) &
                bind(c, name='saamg_partition_get_elements')
                import
                type(c_ptr), value :: partition, elements, offsets, corners
                integer(c_int), value :: format
            end function
        end interface
        status = saamg_partition_get_sizes(partition, count, entries, nodes)
        if (status /= SAAMG_OK) return
        allocate (elements(count), offsets(count + 1), corners(entries), stat=status)
        status = merge(SAAMG_OK, SAAMG_ERROR_MEMORY, status == 0)
        if (status /= SAAMG_OK) return
        status = c(partition%c, c_format(index_kind, offset_kind=index_kind), &
                   address(elements, count), address(offsets, count + 1), address(corners, entries))
    end function

    integer function get_nodes(partition, nodes, owners, block, ids) result(status)
        type(saamg_partition), intent(in) :: partition
        integer(index_kind), allocatable, intent(out), target :: nodes(:), owners(:), ids(:)
        integer, intent(in) :: block
        integer(wide) :: elements, entries, count
        interface
            integer(c_int) function c(partition, format, nodes, owners, block, ids) &
                bind(c, name='saamg_partition_get_nodes')
                import
                type(c_ptr), value :: partition, nodes, owners, ids
                integer(c_int), value :: format, block
            end function
        end interface
        status = saamg_partition_get_sizes(partition, elements, entries, count)
        if (status /= SAAMG_OK) return
        allocate (nodes(count), owners(count), ids(count*max(block, 1)), stat=status)
        status = merge(SAAMG_OK, SAAMG_ERROR_MEMORY, status == 0)
        if (status /= SAAMG_OK) return
        status = c(partition%c, c_format(index_kind), address(nodes, count), address(owners, count), &
                   int(block, c_int), address(ids, count))
    end function

    ! Of the elements and nodes that this rank gave.
    integer function get_whole(partition, element_parts, node_parts, numbers) result(status)
        type(saamg_partition), intent(in) :: partition
        integer(index_kind), allocatable, intent(out), target :: element_parts(:), node_parts(:), &
                                                                 numbers(:)
        interface
            integer(c_int) function c(partition, format, element_parts, node_parts, numbers) &
                bind(c, name='saamg_partition_get_whole')
                import
                type(c_ptr), value :: partition, element_parts, node_parts, numbers
                integer(c_int), value :: format
            end function
        end interface
        associate (elements => partition%counts(SAAMG_ELEMENTS), nodes => partition%counts(SAAMG_NODES))
            allocate (element_parts(elements), node_parts(nodes), numbers(nodes), stat=status)
            status = merge(SAAMG_OK, SAAMG_ERROR_MEMORY, status == 0)
            if (status /= SAAMG_OK) return
            status = c(partition%c, c_format(index_kind), address(element_parts, elements), &
                       address(node_parts, nodes), address(numbers, nodes))
        end associate
    end function
