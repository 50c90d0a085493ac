#include "mesh.h"

#include "world.h"

#include <stdlib.h>

void mesh_allocate(Mesh *mesh, int64_t nodes, int64_t elements)
{
    mesh->nodes = nodes;
    mesh->elements = elements;
    mesh->cell = allocate(elements * mesh->corners, sizeof *mesh->cell);
    mesh->xyz = allocate(nodes * mesh->dim, sizeof *mesh->xyz);
    mesh->load = allocate(nodes * mesh->dim, sizeof *mesh->load);
    mesh->held = allocate(nodes * mesh->dim, sizeof *mesh->held);
}

void mesh_free(Mesh *mesh)
{
    free(mesh->cell);
    free(mesh->xyz);
    free(mesh->load);
    free(mesh->held);
}

static void take_nodes(Share *share, const saamg_partition *partition, const Mesh *generated)
{
    Mesh *mesh = &share->mesh;
    int dim = mesh->dim;
    int32_t *owner = allocate(mesh->nodes, sizeof *owner);
    share->id = allocate(mesh->nodes * dim, sizeof *share->id);
    check_local(saamg_partition_get_nodes(partition, 0, NULL, owner, dim, share->id));
    check(saamg_partition_scatter(partition, SAAMG_NODES, dim, generated->xyz, mesh->xyz));
    check(saamg_partition_scatter(partition, SAAMG_NODES, dim, generated->load, mesh->load));
    check(saamg_partition_scatter(partition, SAAMG_NODES, dim, generated->held, mesh->held));
    while (share->owned < mesh->nodes && owner[share->owned] == world.rank)
        share->owned++;
    for (int64_t k = share->owned * dim; k < mesh->nodes * dim; k++)
        mesh->load[k] = 0;
    free(owner);
}

Share share_create(const Mesh *generated)
{
    Share share = {{generated->dim, generated->corners}};
    saamg_partition *partition;
    int64_t elements, nodes;
    check(saamg_partition_create_distributed(
        world.context, 0, generated->nodes, NULL, generated->elements, generated->corners, NULL,
        generated->cell, generated->dim, world.size, &partition));
    check_local(saamg_partition_get_sizes(partition, &elements, NULL, &nodes));
    mesh_allocate(&share.mesh, nodes, elements);
    check_local(saamg_partition_get_elements(partition, 0, NULL, NULL, share.mesh.cell));
    take_nodes(&share, partition, generated);
    check_local(saamg_partition_get_quality(partition, &share.edge_cut, &share.imbalance,
                                            &share.halo_nodes));
    saamg_partition_destroy(partition);
    return share;
}

void share_free(Share *share)
{
    mesh_free(&share->mesh);
    free(share->id);
}
