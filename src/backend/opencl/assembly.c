#include "backend/opencl/assembly.h"

#include "backend/opencl/ring.h"
#include "matrix/assembly.h"

/* Where a group begins among all elements, corners and sets; cl/element.cl has its twin. */
typedef struct GroupPlace {
    cl_long element, corner, set, set_step, type;
} GroupPlace;

typedef struct DeviceMesh {
    cl_mem groups, sets, corners, xyz, start, incident, lower, column;
} DeviceMesh;

static int upload(cl_mem *buffer, Opencl *cl, Pool *pool, int64_t count, size_t size,
                  const void *host)
{
    TRY(buffer_create(buffer, cl, pool, count, size, NULL));
    return queue_write_large(cl, *buffer, (size_t)count * size, host);
}

static int upload_groups(DeviceMesh *d, Opencl *cl, Pool *pool, const Mesh *mesh)
{
    GroupPlace *place, end = {0};
    TRY(NEW(pool, place, mesh->groups + 1));
    for (int64_t g = 0; g < mesh->groups; g++) {
        const Group *group = &mesh->group[g];
        place[g] = end;
        place[g].set_step = group->is_shared ? 0 : group->shape.width;
        place[g].type = group->type;
        end.element += group->count;
        end.corner += group->count * group->shape.corners;
        end.set += (group->is_shared ? 1 : group->count) * group->shape.width;
    }
    place[mesh->groups] = end;
    TRY(buffer_create(&d->groups, cl, pool, mesh->groups, sizeof *place, place));
    TRY(buffer_create(&d->sets, cl, pool, end.set, sizeof(double), NULL));
    for (int64_t g = 0; g < mesh->groups; g++)
        queue_write(cl, LATER, d->sets, (size_t)place[g].set * sizeof(double),
                    (size_t)(place[g + 1].set - place[g].set) * sizeof(double), mesh->group[g].set);
    return queue_status(cl);
}

static int upload_mesh(DeviceMesh *d, Opencl *cl, Pool *pool, const Mesh *mesh, const Incidence *in)
{
    const Symmetric *part = &mesh->assembly->part;
    int64_t nodes = part->nodes, corners = bsr_blocks(&in->corners);
    TRY(upload_groups(d, cl, pool, mesh));
    TRY(upload(&d->corners, cl, pool, corners, sizeof(cl_int), in->corners.column));
    TRY(upload(&d->xyz, cl, pool, nodes * mesh->dim, sizeof(double), mesh->xyz));
    TRY(upload(&d->start, cl, pool, nodes + 1, sizeof(cl_long), in->elements.start));
    TRY(upload(&d->incident, cl, pool, corners, sizeof(cl_int), in->elements.column));
    TRY(upload(&d->lower, cl, pool, nodes + 1, sizeof(cl_long), part->lower));
    return upload(&d->column, cl, pool, part->lower[nodes], sizeof(cl_int), part->column);
}

static bool has_type(const Mesh *mesh, int type)
{
    for (int64_t g = 0; g < mesh->groups; g++)
        if (mesh->group[g].type == type)
            return true;
    return false;
}

int device_assemble(Opencl *cl, cl_mem values, const Mesh *mesh, const Incidence *incidence)
{
    SCOPED Pool scratch = {cl->backend.comm->env};
    const Symmetric *part = &mesh->assembly->part;
    DeviceMesh d;
    queue_clear(cl, values, (size_t)symmetric_entries(part) * sizeof(double));
    TRY(upload_mesh(&d, cl, &scratch, mesh, incidence));
    for (int type = 0; type < GIVEN_MATRICES; type++) {
        const Program *program;
        if (!has_type(mesh, type))
            continue;
        TRY(device_program(cl->device, (Variant){ELEMENT_SOURCE, DOUBLE, type, mesh->block},
                           &program));
        LAUNCH(cl, kernel_named(program, "assemble_rows"),
               (int64_t)part->nodes * shape_of(type).dofs, INTEGER(part->nodes), BUFFER(d.start),
               BUFFER(d.incident), INTEGER(mesh->groups), BUFFER(d.groups), BUFFER(d.corners),
               BUFFER(d.sets), BUFFER(d.xyz), BUFFER(d.lower), BUFFER(d.column), BUFFER(values));
    }
    return queue_status(cl);
}
