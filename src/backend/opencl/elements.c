/* A matrix-free mesh on a device. */
#include "backend/opencl/operators.h"
#include "backend/opencl/vectors.h"

/* A run's forces fill at most this much, and all runs share the one buffer for them. */
enum { PARTS_BYTES = 128 << 20 };

/* Consecutive elements of a group, and the nodes that they touch. */
typedef struct ElementRun {
    const Group *group;
    const Program *program;
    int32_t count, listed;
    cl_mem corners, sets, factors, node, start, slot;
} ElementRun;

typedef struct DeviceElements {
    Elements elements;
    ElementRun *run;
    int64_t runs, capacity;
    cl_mem xyz, parts;
    Exchange exchange;
} DeviceElements;

/* `number` has -1 for each node, and is left so. */
static int list_nodes(ElementRun *run, Opencl *cl, Pool *pool, const int32_t *corner,
                      int32_t *number)
{
    SCOPED Pool scratch = {pool->env};
    Shape shape = run->group->shape;
    int32_t slots = run->count * shape.corners, *node, *start, *slot, listed = 0;
    TRY(NEW(&scratch, node, slots));
    TRY(NEW_ZEROED(&scratch, start, slots + 2));
    TRY(NEW(&scratch, slot, slots));
    for (int32_t k = 0; k < slots; k++)
        if (number[corner[k]] < 0) {
            number[corner[k]] = 0;
            node[listed++] = corner[k];
        }
    columns_sort(node, listed);
    for (int32_t k = 0; k < listed; k++)
        number[node[k]] = k;
    for (int32_t k = 0; k < slots; k++)
        start[number[corner[k]] + 2]++;
    for (int32_t k = 0; k < listed; k++)
        start[k + 2] += start[k + 1];
    for (int32_t e = 0; e < run->count; e++)
        for (int a = 0; a < shape.corners; a++)
            slot[start[number[corner[e * shape.corners + a]] + 1]++] =
                a * shape.dofs * run->count + e;
    for (int32_t k = 0; k < listed; k++)
        number[node[k]] = -1;
    run->listed = listed;
    TRY(buffer_create(&run->node, cl, pool, listed, sizeof *node, node));
    TRY(buffer_create(&run->start, cl, pool, listed + 1, sizeof *start, start));
    return buffer_create(&run->slot, cl, pool, slots, sizeof *slot, slot);
}

static int upload_run(ElementRun *run, Opencl *cl, Pool *pool, int block, int64_t first,
                      int32_t *number)
{
    const Group *group = run->group;
    Shape shape = group->shape;
    const int32_t *corners = group->node + first * shape.corners;
    TRY(device_program(cl->device,
                       (Variant){ELEMENT_SOURCE, DOUBLE, MIN(group->type, SAAMG_BEAM), block},
                       &run->program));
    TRY(buffer_create(&run->corners, cl, pool, run->count, (size_t)shape.corners * sizeof *corners,
                      corners));
    TRY(buffer_create(&run->sets, cl, pool, group->is_shared ? 1 : run->count,
                      (size_t)shape.width * sizeof(double), group_set(group, first)));
    if (group->factor)
        TRY(buffer_create(&run->factors, cl, pool, run->count, sizeof(double),
                          group->factor + first));
    return list_nodes(run, cl, pool, corners, number);
}

int elements_upload(Backend *backend, Pool *pool, const Mesh *mesh, Elements **created)
{
    SCOPED Pool scratch = {pool->env};
    Opencl *cl = (Opencl *)backend;
    int32_t *number, extent = halo_extent(mesh->halo);
    int64_t room = MIN(PARTS_BYTES, cl->device->facts.largest_buffer) / (int)sizeof(double),
            parts = 0;
    DeviceElements *all;
    TRY(NEW_ZEROED(pool, all, 1));
    all->elements.mesh = mesh;
    *created = &all->elements;
    TRY(NEW(&scratch, number, extent));
    for (int32_t i = 0; i < extent; i++)
        number[i] = -1;
    for (int64_t g = 0; g < mesh->groups; g++) {
        const Group *group = &mesh->group[g];
        int order = group->shape.corners * group->shape.dofs;
        int64_t most = MAX(1, room / (order + (group->is_shared ? 1 : group->shape.width)));
        for (int64_t first = 0; first < group->count; first += most) {
            TRY(RESERVE(pool, all->run, all->capacity, all->runs + 1));
            ElementRun *run = &all->run[all->runs++];
            *run = (ElementRun){group, .count = (int32_t)MIN(most, group->count - first)};
            TRY(upload_run(run, cl, pool, mesh->block, first, number));
            parts = MAX(parts, (int64_t)run->count * order);
        }
    }
    TRY(buffer_create(&all->parts, cl, pool, parts, sizeof(double), NULL));
    TRY(buffer_create(&all->xyz, cl, pool, (int64_t)extent * mesh->dim, sizeof(double), mesh->xyz));
    return exchange_create(&all->exchange, cl, pool, mesh->halo, DOUBLE, mesh->block);
}

void elements_forces(Backend *backend, const Elements *elements, Vector *u, Vector *f)
{
    Opencl *cl = (Opencl *)backend;
    const DeviceElements *all = (const DeviceElements *)elements;
    cl_event started = exchange_start_fill(&all->exchange, cl, memory_of(u));
    vector_clear(cl, f, halo_extent(elements->mesh->halo));
    exchange_finish_fill(&all->exchange, cl, started, memory_of(u));
    for (int64_t k = 0; k < all->runs; k++) {
        const ElementRun *b = &all->run[k];
        Shape shape = b->group->shape;
        int set_step = b->group->is_shared ? 0 : shape.width;
        if (b->group->type == GIVEN_MATRICES)
            LAUNCH(cl, kernel_named(b->program, "given_parts"), b->count * shape.corners,
                   INTEGER(b->count), INTEGER(shape.corners), INTEGER(shape.dofs),
                   BUFFER(b->corners), BUFFER(b->sets), INTEGER(set_step), BUFFER(b->factors),
                   BUFFER(memory_of(u)), BUFFER(all->parts));
        else
            LAUNCH(cl, kernel_named(b->program, "built_in_parts"), b->count, INTEGER(b->count),
                   BUFFER(b->corners), BUFFER(b->sets), INTEGER(set_step), BUFFER(all->xyz),
                   BUFFER(memory_of(u)), BUFFER(all->parts));
        LAUNCH(cl, kernel_named(b->program, "gather_parts"), b->listed, INTEGER(b->listed),
               BUFFER(b->node), BUFFER(b->start), BUFFER(b->slot), INTEGER(b->count),
               INTEGER(shape.dofs), BUFFER(all->parts), BUFFER(memory_of(f)));
    }
    started = exchange_start_add(&all->exchange, cl, memory_of(f));
    exchange_finish_add(&all->exchange, cl, started, memory_of(f));
}
