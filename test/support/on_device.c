#include "support/on_device.h"

#if HAVE_OPENCL
#include "support/must.h"

#include "api/handles.h"
#include "backend/opencl.h"
#include "backend/opencl/values.h"

#include <math.h>
#include <stdlib.h>

double *device_values_of(const saamg_matrix *matrix)
{
    saamg_context *context = matrix->handle.context;
    SCOPED Pool pool = {&context->env};
    const Device *device = matrix->system.sink.device;
    int entries = (int)symmetric_entries(&matrix->system.matrix.rows);
    double *values = must_alloc(entries, sizeof *values);
    Backend *backend;
    cl_mem buffer;
    call_begin(context);
    CHECK_ON(context,
             opencl_open(&backend, &pool, &context->comm, device->index, &context->devices));
    CHECK_ON(context, device_values(&buffer, (Opencl *)backend, &pool, &matrix->system));
    queue_read((Opencl *)backend, buffer, 0, (size_t)entries * sizeof *values, values);
    CHECK_ON(context, context->env.status);
    return values;
}

static double distance_in_run(const Matrix *a, const double *values, int32_t i, int64_t first,
                              int64_t end)
{
    int b = a->rows.block;
    double most = 0;
    for (int64_t k = first * b * b; k < end * b * b; k++) {
        double error = fabs(values[k] - a->rows.value[k]);
        most = isnan(error) ? INFINITY : fmax(most, error / matrix_diagonal(a, i * b + k / b % b));
    }
    return most;
}

double device_values_distance(const saamg_matrix *matrix, const saamg_matrix *twin)
{
    const Matrix *a = &twin->system.matrix;
    const Symmetric *rows = &a->rows;
    double *values = device_values_of(matrix), most = 0;
    for (int32_t i = 0; i < rows->nodes; i++) {
        most = fmax(most, distance_in_run(a, values, i, i, i + 1));
        most = fmax(most, distance_in_run(a, values, i, rows->lower[i], rows->lower[i + 1]));
        most = fmax(most, distance_in_run(a, values, i, rows->remote[i], rows->remote[i + 1]));
    }
    free(values);
    return team_max(&world, most);
}
#endif
