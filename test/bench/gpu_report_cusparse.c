/* What a CUDA programmer would write first: CG with Jacobi's preconditioner, on cuSPARSE's CSR
 * product and cuBLAS, on CUDA's first device. The libraries are loaded at run time, so that nothing
 * of CUDA is needed to build. */
#include "gpu_report.h"

#include "base/env.h"
#include "support/prng.h"
#include "support/reference.h"

#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>

/* The values of CUDA's enums, which are all passed as ints. */
enum { HOST_TO_DEVICE = 1, DEVICE_TO_HOST = 2 };
enum {
    INDEX_32I = 2,
    BASE_ZERO = 0,
    R_64F = 1,
    NON_TRANSPOSE = 0,
    SPMV_DEFAULT = 0,
    SIDE_LEFT = 0
};

typedef void *Opaque;

static struct {
    int (*cudaMalloc)(void **memory, size_t bytes);
    int (*cudaFree)(void *memory);
    int (*cudaMemcpy)(void *to, const void *from, size_t bytes, int kind);
    int (*cudaDeviceSynchronize)(void);
    int (*cublasCreate_v2)(Opaque *handle);
    int (*cublasDestroy_v2)(Opaque handle);
    int (*cublasDdot_v2)(Opaque, int n, const double *x, int, const double *y, int, double *sum);
    int (*cublasDaxpy_v2)(Opaque, int n, const double *a, const double *x, int, double *y, int);
    int (*cublasDscal_v2)(Opaque, int n, const double *a, double *x, int);
    int (*cublasDdgmm)(Opaque, int side, int m, int n, const double *a, int lda, const double *x,
                       int, double *c, int ldc);
    int (*cusparseCreate)(Opaque *handle);
    int (*cusparseDestroy)(Opaque handle);
    int (*cusparseCreateCsr)(Opaque *a, int64_t rows, int64_t columns, int64_t entries,
                             void *offsets, void *indices, void *values, int offset_type,
                             int index_type, int base, int value_type);
    int (*cusparseDestroySpMat)(Opaque a);
    int (*cusparseCreateDnVec)(Opaque *x, int64_t size, void *values, int value_type);
    int (*cusparseDestroyDnVec)(Opaque x);
    int (*cusparseSpMV_bufferSize)(Opaque, int operation, const void *alpha, Opaque a, Opaque x,
                                   const void *beta, Opaque y, int type, int algorithm,
                                   size_t *bytes);
    int (*cusparseSpMV)(Opaque, int operation, const void *alpha, Opaque a, Opaque x,
                        const void *beta, Opaque y, int type, int algorithm, void *buffer);
} cuda;

static void *open_either(const char *newer, const char *older)
{
    void *library = dlopen(newer, RTLD_NOW);
    return library ? library : dlopen(older, RTLD_NOW);
}

#define FIND(library, name) ((*(void **)&cuda.name = dlsym(library, #name)) != NULL)

/* CUDA 13 kept the number of CUDA 12's cuSPARSE. */
static bool load(void)
{
    void *runtime, *blas, *sparse;
    return (runtime = open_either("libcudart.so.13", "libcudart.so.12")) &&
           (blas = open_either("libcublas.so.13", "libcublas.so.12")) &&
           (sparse = dlopen("libcusparse.so.12", RTLD_NOW)) && FIND(runtime, cudaMalloc) &&
           FIND(runtime, cudaFree) && FIND(runtime, cudaMemcpy) &&
           FIND(runtime, cudaDeviceSynchronize) && FIND(blas, cublasCreate_v2) &&
           FIND(blas, cublasDestroy_v2) && FIND(blas, cublasDdot_v2) &&
           FIND(blas, cublasDaxpy_v2) && FIND(blas, cublasDscal_v2) && FIND(blas, cublasDdgmm) &&
           FIND(sparse, cusparseCreate) && FIND(sparse, cusparseDestroy) &&
           FIND(sparse, cusparseCreateCsr) && FIND(sparse, cusparseDestroySpMat) &&
           FIND(sparse, cusparseCreateDnVec) && FIND(sparse, cusparseDestroyDnVec) &&
           FIND(sparse, cusparseSpMV_bufferSize) && FIND(sparse, cusparseSpMV);
}

typedef struct Cg {
    int n;
    const char *failed; /* the first call that did; later ones are skipped */
    int code;
    Opaque blas, sparse, a, p_vector, q_vector;
    void *offsets, *columns, *values, *buffer;
    void *inverse_diagonal, *u, *r, *p, *q;
} Cg;

#define CUDA(cg, name, ...)                                                                        \
    (void)((cg)->failed || ((cg)->code = cuda.name(__VA_ARGS__)) == 0 || ((cg)->failed = #name))

static const double one = 1, zero = 0;

static void *upload(Cg *cg, const void *host, size_t bytes)
{
    void *memory = NULL;
    CUDA(cg, cudaMalloc, &memory, bytes);
    CUDA(cg, cudaMemcpy, memory, host, bytes, HOST_TO_DEVICE);
    return memory;
}

static void create(Cg *cg, const CsrRows *rows, const double *f)
{
    int n = cg->n, entries = (int)rows->offsets[n], *offsets = must_alloc(n + 1, sizeof *offsets);
    double *work = must_alloc(n, sizeof *work);
    size_t bytes = n * sizeof *work, needed = 0;
    cg->u = upload(cg, work, bytes);
    cg->p = upload(cg, work, bytes);
    cg->q = upload(cg, work, bytes);
    cg->r = upload(cg, f, bytes);
    for (int i = 0; i < n; i++) {
        offsets[i + 1] = (int)rows->offsets[i + 1];
        for (int k = offsets[i]; k < offsets[i + 1]; k++)
            work[i] = rows->columns[k] == i ? 1 / rows->values[k] : work[i];
    }
    cg->inverse_diagonal = upload(cg, work, bytes);
    cg->offsets = upload(cg, offsets, (n + 1) * sizeof *offsets);
    cg->columns = upload(cg, rows->columns, entries * sizeof *rows->columns);
    cg->values = upload(cg, rows->values, entries * sizeof *rows->values);
    free(work);
    free(offsets);
    CUDA(cg, cublasCreate_v2, &cg->blas);
    CUDA(cg, cusparseCreate, &cg->sparse);
    CUDA(cg, cusparseCreateCsr, &cg->a, n, n, entries, cg->offsets, cg->columns, cg->values,
         INDEX_32I, INDEX_32I, BASE_ZERO, R_64F);
    CUDA(cg, cusparseCreateDnVec, &cg->p_vector, n, cg->p, R_64F);
    CUDA(cg, cusparseCreateDnVec, &cg->q_vector, n, cg->q, R_64F);
    CUDA(cg, cusparseSpMV_bufferSize, cg->sparse, NON_TRANSPOSE, &one, cg->a, cg->p_vector, &zero,
         cg->q_vector, R_64F, SPMV_DEFAULT, &needed);
    CUDA(cg, cudaMalloc, &cg->buffer, MAX(needed, 1));
}

static void destroy(Cg *cg)
{
    const Opaque handles[] = {cg->p_vector, cg->q_vector, cg->a, cg->sparse, cg->blas};
    int (*const ends[])(Opaque) = {cuda.cusparseDestroyDnVec, cuda.cusparseDestroyDnVec,
                                   cuda.cusparseDestroySpMat, cuda.cusparseDestroy,
                                   cuda.cublasDestroy_v2};
    void *const arrays[] = {cg->offsets, cg->columns, cg->values, cg->buffer,          cg->u,
                            cg->r,       cg->p,       cg->q,      cg->inverse_diagonal};
    for (int k = 0; k < LENGTH(handles); k++)
        if (handles[k])
            ends[k](handles[k]);
    for (int k = 0; k < LENGTH(arrays); k++)
        cuda.cudaFree(arrays[k]);
}

/* q = A p. */
static void multiply(Cg *cg)
{
    CUDA(cg, cusparseSpMV, cg->sparse, NON_TRANSPOSE, &one, cg->a, cg->p_vector, &zero,
         cg->q_vector, R_64F, SPMV_DEFAULT, cg->buffer);
}

static double dot(Cg *cg, const double *x, const double *y)
{
    double sum = NAN;
    CUDA(cg, cublasDdot_v2, cg->blas, cg->n, x, 1, y, 1, &sum);
    return sum;
}

static void add(Cg *cg, double a, const double *x, double *y)
{
    CUDA(cg, cublasDaxpy_v2, cg->blas, cg->n, &a, x, 1, y, 1);
}

/* ‖y − A x‖ / ‖y‖, by the host. */
static double mismatch(const CsrRows *rows, const double *x, const double *y)
{
    double squares = 0;
    for (int i = 0; i < rows->count; i++) {
        double left = y[i];
        for (int64_t k = rows->offsets[i]; k < rows->offsets[i + 1]; k++)
            left -= rows->values[k] * x[rows->columns[k]];
        squares += left * left;
    }
    return sqrt(squares / reference_dot(rows->count, y, y));
}

static void time_product(Cg *cg, const CsrRows *rows)
{
    enum { REPEATS = 20 };
    double *x = prng_vector(&(Prng){1}, cg->n), *y = must_alloc(cg->n, sizeof *y);
    CUDA(cg, cudaMemcpy, cg->p, x, cg->n * sizeof *x, HOST_TO_DEVICE);
    multiply(cg);
    CUDA(cg, cudaMemcpy, y, cg->q, cg->n * sizeof *y, DEVICE_TO_HOST);
    double clock = clock_seconds();
    for (int k = 0; k < REPEATS; k++)
        multiply(cg);
    CUDA(cg, cudaDeviceSynchronize, );
    double seconds = clock_lap(&clock) / REPEATS, error = mismatch(rows, x, y);
    if (!cg->failed && !(error < 1e-12))
        cg->failed = "the check of its product against the host's";
    if (!cg->failed)
        SAY("    cuSPARSE: product %.0f us, %.0f GB/s, %.0e from the host's\n", 1e6 * seconds,
            1e-9 * (12 * (double)rows->offsets[cg->n] + 20.0 * cg->n) / seconds, error);
    free(x);
    free(y);
}

/* The residual is looked at every tenth iteration, and the true one is left out of the time. */
static void time_solve(Cg *cg, const CsrRows *rows, const double *f, double most_seconds)
{
    double start = clock_seconds(), load = dot(cg, cg->r, cg->r), left = 1, rz = INFINITY;
    int n = cg->n, iterations = 0;
    while (!cg->failed && left > 1e-8 && clock_seconds() - start < most_seconds) {
        CUDA(cg, cublasDdgmm, cg->blas, SIDE_LEFT, n, 1, cg->r, n, cg->inverse_diagonal, 1, cg->q,
             n);
        double next = dot(cg, cg->r, cg->q), beta = next / rz;
        rz = next;
        CUDA(cg, cublasDscal_v2, cg->blas, n, &beta, cg->p, 1);
        add(cg, 1, cg->q, cg->p);
        multiply(cg);
        double alpha = rz / dot(cg, cg->p, cg->q);
        add(cg, alpha, cg->p, cg->u);
        add(cg, -alpha, cg->q, cg->r);
        if (++iterations % 10 == 0)
            left = sqrt(dot(cg, cg->r, cg->r) / load);
    }
    double *u = must_alloc(n, sizeof *u);
    CUDA(cg, cudaMemcpy, u, cg->u, n * sizeof *u, DEVICE_TO_HOST);
    double seconds = clock_seconds() - start;
    if (!cg->failed)
        SAY("    cuSPARSE: Jacobi CG %s %.1e in %d iterations and %.3f s; true residual %.1e\n",
            left <= 1e-8 ? "reached" : "was stopped at", left, iterations, seconds,
            mismatch(rows, u, f));
    free(u);
}

double cusparse_compare(const CsrRows *rows, const double *f, double seconds)
{
    static enum { UNTRIED, LOADED, ABSENT } state;
    double start = clock_seconds();
    if (state == UNTRIED && (state = load() ? LOADED : ABSENT) == ABSENT)
        SAY("    cuSPARSE is skipped: %s\n", dlerror());
    if (state == ABSENT)
        return 0;
    Cg cg = {rows->count, rows->offsets[rows->count] > INT32_MAX ? "indexing in 32 bits" : NULL};
    if (!cg.failed) {
        create(&cg, rows, f);
        time_product(&cg, rows);
        time_solve(&cg, rows, f, seconds);
        destroy(&cg);
    }
    if (cg.failed)
        SAY("    cuSPARSE: %s failed, with the code %d\n", cg.failed, cg.code);
    return clock_seconds() - start;
}
