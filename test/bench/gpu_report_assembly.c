/* The values that a prepared matrix leaves on a device, against the host's. */
#include "gpu_report.h"

#include "support/model_mesh.h"
#include "support/on_device.h"

static bool is_within(const char *name, double distance, double tolerance)
{
    SAY(" %s %.0e%s", name, distance, distance <= tolerance ? "" : " (WRONG)");
    return distance <= tolerance;
}

/* Each rank's first elements, which meet the rank before. Oclgrind takes a second for each. */
static MeshShare assemble_some(const Model *model, const char *settings)
{
    MeshShare s = mesh_share(model, world.rank, world.size);
    s.elements = (s.elements + 5) / 6;
    mesh_share_describe(&s, &world);
    /* The host would compute the rows at the supports, and these may be all. */
    CHECK(saamg_matrix_prescribe(s.matrix, 0, 0, NULL, NULL));
    team_prepare(&world, s.matrix, settings);
    CHECK(mesh_share_add(&s));
    CHECK(saamg_matrix_use_mesh(s.matrix, SAAMG_ASSEMBLED));
    return s;
}

static bool mesh_agrees(const Model *model, const Party *party)
{
    MeshShare host = assemble_some(model, "backend=cpu"), s = assemble_some(model, party->settings);
    double distance = device_values_distance(s.matrix, host.matrix);
    mesh_share_free(&s);
    mesh_share_free(&host);
    return is_within("assembly", distance, 1e-12);
}

static bool entries_agree(const Model *model, const Party *party)
{
    ModelRows rows = model_share(model, world.rank, world.size);
    saamg_matrix *matrix;
    CHECK(saamg_matrix_create(world.context, rows.count, model->block, &matrix));
    team_prepare(&world, matrix, party->settings);
    CHECK(saamg_matrix_set_csr(matrix, 0, rows.offsets, rows.columns, rows.values));
    double distance = device_values_distance(matrix, matrix);
    saamg_matrix_destroy(matrix);
    model_rows_free(&rows);
    return is_within("upload", distance, 0);
}

bool assembly_agrees(const Model *model, const Party *party)
{
    bool agree = mesh_agrees(model, party);
    return entries_agree(model, party) && agree;
}
