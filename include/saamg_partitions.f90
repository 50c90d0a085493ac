! Partitions. The functions that take indices are in saamg_partitions_indexed.f90.
module saamg_partitions
    use, intrinsic :: iso_c_binding
    use saamg_types
    use saamg_arguments
    implicit none
    private
    public :: saamg_partition_destroy, saamg_partition_get_sizes, saamg_partition_get_quality
    public :: saamg_partition_scatter

contains

    subroutine saamg_partition_destroy(partition)
        type(saamg_partition), intent(inout) :: partition
        interface
            subroutine c(partition) bind(c, name='saamg_partition_destroy')
                import
                type(c_ptr), value :: partition
            end subroutine
        end interface
        call c(partition%c)
        partition = saamg_partition()
    end subroutine

    integer function saamg_partition_get_sizes(partition, elements, corners, nodes) result(status)
        type(saamg_partition), intent(in) :: partition
        integer(c_int64_t), intent(out) :: elements, corners, nodes
        interface
            integer(c_int) function c(partition, elements, corners, nodes) &
                bind(c, name='saamg_partition_get_sizes')
                import
                type(c_ptr), value :: partition
                integer(c_int64_t) :: elements, corners, nodes
            end function
        end interface
        status = c(partition%c, elements, corners, nodes)
    end function

    integer function saamg_partition_get_quality(partition, edge_cut, imbalance, halo_nodes) &
        result(status)
        type(saamg_partition), intent(in) :: partition
        integer(c_int64_t), intent(out) :: edge_cut, halo_nodes
        real(c_double), intent(out) :: imbalance
        interface
            integer(c_int) function c(partition, edge_cut, imbalance, halo_nodes) &
                bind(c, name='saamg_partition_get_quality')
                import
                type(c_ptr), value :: partition
                integer(c_int64_t) :: edge_cut, halo_nodes
                real(c_double) :: imbalance
            end function
        end interface
        status = c(partition%c, edge_cut, imbalance, halo_nodes)
    end function

    ! whole(width, those that this rank gave); share(width, those that it has now)
    integer function saamg_partition_scatter(partition, entity, whole, share) result(status)
        type(saamg_partition), intent(in) :: partition
        integer, intent(in) :: entity
        real(c_double), intent(in), contiguous, target :: whole(:, :)
        real(c_double), intent(out), contiguous, target :: share(:, :)
        integer(c_int64_t) :: own(SAAMG_ELEMENTS:SAAMG_NODES), corners
        integer :: which
        interface
            integer(c_int) function c(partition, entity, width, whole, share) &
                bind(c, name='saamg_partition_scatter')
                import
                type(c_ptr), value :: partition, whole, share
                integer(c_int), value :: entity, width
            end function
        end interface
        status = saamg_partition_get_sizes(partition, own(SAAMG_ELEMENTS), corners, own(SAAMG_NODES))
        if (status /= SAAMG_OK) return
        which = merge(SAAMG_NODES, SAAMG_ELEMENTS, entity == SAAMG_NODES)
        status = c(partition%c, int(entity, c_int), size(share, 1, c_int), &
                   address(whole, extent(share, 1), partition%counts(which)), &
                   address(share, extent(share, 1), own(which)))
    end function
end module
