/* libsaamg: smoothed-aggregation multigrid and conjugate gradients for stiffness systems K u = f.
 *
 * Rules that hold for every function:
 *  - One that returns int returns a saamg_status; saamg_context_message explains a failure.
 *  - "Collective" means that every rank of the context makes the call, in the same order, and that
 *    all get the same status and message. "Local" means that no other rank takes part.
 *  - Arrays that you pass stay yours. They are copied, and those marked const are never changed
 *    unless you say SAAMG_EXPENDABLE.
 *    An array of length zero may be NULL.
 *  - Handles may be destroyed in any order, and destroying NULL does nothing.
 *  - A context and its handles serve one thread at a time. Contexts are independent.
 */
#ifndef SAAMG_H
#define SAAMG_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__GNUC__)
#define SAAMG_API __attribute__((visibility("default")))
#else
#define SAAMG_API
#endif

#define SAAMG_VERSION_MAJOR 1
#define SAAMG_VERSION_MINOR 0
#define SAAMG_VERSION_PATCH 0

/* Local. The version of the library that is loaded, as "major.minor.patch". The text is static. */
SAAMG_API const char *saamg_version(void);

/* ---- Status ---- */

typedef enum saamg_status {
    SAAMG_OK = 0,
    SAAMG_NOT_CONVERGED = 1,       /* u holds the last iterate; see the statistic "reason" */
    SAAMG_STOPPED = 2,             /* the monitor asked to stop; u holds the last iterate */
    SAAMG_ERROR_ARGUMENT = 3,      /* a null pointer, a wrong size, or calls out of order */
    SAAMG_ERROR_OPTION = 4,        /* an unknown name or a bad value */
    SAAMG_ERROR_INPUT = 5,         /* a bad index or number in the caller's arrays */
    SAAMG_ERROR_NOT_SYMMETRIC = 6, /* the matrix differs from its transpose */
    SAAMG_ERROR_INDEFINITE = 7,    /* the matrix is not positive semi-definite */
    SAAMG_ERROR_SINGULAR = 8,      /* a load acts on a mode that nothing resists */
    SAAMG_ERROR_MISMATCH = 9,      /* ranks disagree, or an update changes the pattern */
    SAAMG_ERROR_LIMIT = 10,        /* a size past the documented limits */
    SAAMG_ERROR_MEMORY = 11,       /* out of host memory */
    SAAMG_ERROR_FILE = 12,         /* a file cannot be read, understood or written */
    SAAMG_ERROR_DEVICE = 13,       /* no usable OpenCL device, or a call to it failed */
    SAAMG_ERROR_MPI = 14,          /* a call to MPI failed */
    SAAMG_ERROR_UNAVAILABLE = 15   /* this build or backend lacks what was asked for */
} saamg_status;

/* Local. A few static words for a status, such as "out of memory". */
SAAMG_API const char *saamg_status_text(int status);

/* ---- Context ---- */

/* The ranks that work together, and the last error. saamg_mpi.h makes one from a communicator. */
typedef struct saamg_context saamg_context;

/* Receives one line, without a newline. The text lives until the callback returns. */
typedef void (*saamg_log_fn)(void *data, const char *line);

/* Local. Creates a context of one rank, which never calls MPI. You own *context. */
SAAMG_API int saamg_context_create(saamg_context **context);

/* Collective. Gives up the context; it lasts until its last handle is destroyed too. */
SAAMG_API void saamg_context_destroy(saamg_context *context);

/* Local. Why the last call on this context or one of its handles failed, or "" if it did not.
 * The context owns the text, and the next call replaces it. */
SAAMG_API const char *saamg_context_message(const saamg_context *context);

/* Local. Sends notes on the set-up and the solve to `log`; NULL, the default, is silence. */
SAAMG_API int saamg_context_set_log(saamg_context *context, saamg_log_fn log, void *data);

/* Local. Lets this rank take in matrices with `count` OpenMP threads, from 1, the default, to 128.
 * That number is also the default of the option "threads", in options created from now on and
 * where you give none. */
SAAMG_API int saamg_context_set_threads(saamg_context *context, int count);

/* Local. Counts the OpenCL devices of this host, on all platforms. */
SAAMG_API int saamg_device_count(saamg_context *context, int *count);

/* Local. Describes device `index`, from 0, in one line. The context owns *text, and the next call
 * of this function replaces it. The option "device" takes the same index. */
SAAMG_API int saamg_device_describe(saamg_context *context, int index, const char **text);

/* ---- Options ---- */

typedef struct saamg_options saamg_options;

/* Local. Creates a set of options at their defaults. You own *options. */
SAAMG_API int saamg_options_create(saamg_context *context, saamg_options **options);

/* Local. Frees the options. Handles that were created with them keep their own copy. */
SAAMG_API void saamg_options_destroy(saamg_options *options);

/* Local. Sets one option from text. Numbers take a decimal point in every locale. */
SAAMG_API int saamg_options_set(saamg_options *options, const char *name, const char *value);

/* Local. Describes option `index`, from 0, with static texts; any of the outputs may be NULL.
 * Returns SAAMG_ERROR_ARGUMENT past the last option. */
SAAMG_API int saamg_option_describe(int index, const char **name, const char **default_value,
                                    const char **range, const char **help);

/* ---- Matrix ---- */

/* A symmetric stiffness matrix, spread over the ranks, with its nodes and supports. */
typedef struct saamg_matrix saamg_matrix;

/* How the arrays of one call are laid out: a sum of these flags. Zero is full rows with global
 * columns in 0-based int32_t arrays, and row-major blocks. A call ignores flags that say nothing
 * about its arrays. */
typedef enum saamg_format {
    SAAMG_ONE_BASED = 1,      /* offsets, indices, ids and components count from 1 */
    SAAMG_OFFSETS_64 = 2,     /* row offsets are int64_t */
    SAAMG_INDICES_64 = 4,     /* all other integer arrays are int64_t */
    SAAMG_TRIANGLE = 8,       /* each entry off the diagonal stands for its mirror image too */
    SAAMG_LOCAL_COLUMNS = 16, /* columns count this rank's unknowns; see saamg_matrix_set_ids */
    SAAMG_COLUMN_MAJOR = 32,  /* blocks and element matrices are stored by columns */
    SAAMG_EXPENDABLE = 64 /* the rows' columns and values may be destroyed, to reuse their memory */
} saamg_format;

/* Collective. Creates a matrix with no entries yet. This rank has `unknowns` rows, which is also
 * the length of its vectors. A node has `block` unknowns, from 1 to 12; they are consecutive unless
 * saamg_matrix_set_dofs says otherwise. You own *matrix. */
SAAMG_API int saamg_matrix_create(saamg_context *context, int64_t unknowns, int block,
                                  saamg_matrix **matrix);

/* Collective. Gives up the matrix; it lasts until its solvers and hierarchies are destroyed too. */
SAAMG_API void saamg_matrix_destroy(saamg_matrix *matrix);

/* Collective and optional; best right after saamg_matrix_create. Gives the options (NULL for the
 * defaults) with which a solver or a hierarchy will be created. If they choose a device, it opens
 * now; later entries go to it while they are converted, and it assembles a mesh of built-in
 * elements. A handle with other options still works, and only loses that time. */
SAAMG_API int saamg_matrix_prepare(saamg_matrix *matrix, const saamg_options *options);

typedef enum saamg_kind {
    SAAMG_DEFINITE = 0,   /* symmetric and positive semi-definite; any other matrix is refused */
    SAAMG_INDEFINITE = 1, /* symmetric: a tangent past a limit point, K - s M, or multipliers */
    SAAMG_GENERAL = 2     /* not symmetric either: friction, follower loads */
} saamg_kind;

/* Collective. Says which saamg_kind the entries may be; the default is SAAMG_DEFINITE. A wider kind
 * holds at once, and a narrower one from the next entries on. A matrix that is of a narrower kind
 * than was said is solved as that. */
SAAMG_API int saamg_matrix_set_kind(saamg_matrix *matrix, int kind);

/* Collective, before any entries. Gives each of this rank's unknowns your own global id. Without
 * it, ids run on from rank to rank. Ranks may share an id. Their rows for it then add up, and so do
 * forces (f, K x, reactions), while displacements are the same on each. */
SAAMG_API int saamg_matrix_set_ids(saamg_matrix *matrix, int format, const void *ids);

/* Collective, before any entries. Says which global node and which component each of this rank's
 * unknowns is, when some are deleted or reordered or nodes differ in kind. Components are the
 * translations, then the rotations, and there are at most `block` of them. An unknown of no node,
 * such as a Lagrange multiplier, has one less than the base (0 or 1) for both. */
SAAMG_API int saamg_matrix_set_dofs(saamg_matrix *matrix, int format, const void *nodes,
                                    const void *components);

/* Collective. Sets the entries from this rank's rows in compressed sparse row form. Rows may be
 * unsorted, and duplicates add. A later call brings new values on the same pattern of nodes, or
 * after saamg_matrix_new_pattern on any; if it fails, the old values stay. */
SAAMG_API int saamg_matrix_set_csr(saamg_matrix *matrix, int format, const void *offsets,
                                   const void *columns, const double *values);

/* Collective. Like saamg_matrix_set_csr, where the diagonal has an array of its own, with a number
 * for each of this rank's rows. Diagonal entries in the rows add to it. */
SAAMG_API int saamg_matrix_set_split_csr(saamg_matrix *matrix, int format, const double *diagonal,
                                         const void *offsets, const void *columns,
                                         const double *values);

/* Collective. Like saamg_matrix_set_csr, for rows of dense blocks of `size` by `size`. Offsets and
 * columns count blocks. Under SAAMG_TRIANGLE, the blocks on the diagonal are still whole. */
SAAMG_API int saamg_matrix_set_bsr(saamg_matrix *matrix, int format, int size, const void *offsets,
                                   const void *columns, const double *values);

/* Local. Adds a whole element matrix of `count` by `count` at the global `ids`, which may belong to
 * any rank. Ids below the base (0 or 1) are skipped. saamg_matrix_assemble ends the additions. */
SAAMG_API int saamg_matrix_add_element(saamg_matrix *matrix, int format, int count, const void *ids,
                                       const double *values);

/* Local. Adds `count` single entries at global ids, as saamg_matrix_add_element does. */
SAAMG_API int saamg_matrix_add_entries(saamg_matrix *matrix, int format, int64_t count,
                                       const void *rows, const void *columns, const double *values);

/* Collective. Makes the sum of what was added since the last assembly the matrix's entries. It
 * fails on every rank if an addition failed on one. The next additions start from zero. */
SAAMG_API int saamg_matrix_assemble(saamg_matrix *matrix);

/* Collective. Lets the next entries have another pattern, as when contact opens or closes. All else
 * that the matrix was told stays, and so do its solvers and hierarchies. They keep their set-up too
 * if the new entries lie within the old pattern. */
SAAMG_API int saamg_matrix_new_pattern(saamg_matrix *matrix);

/* Collective. Gives `dim` coordinates, node by node, for the nodes of this rank's unknowns. The
 * rigid-body modes that they yield are what makes multigrid fast on elasticity. (block, dim) may be
 * (2, 2), (3, 3), (6, 3), or (3, 2) for a plane frame. Give them for block 1 too, with a dim of 1
 * to 3: thin layers are found from them, and can take ten times the iterations without. */
SAAMG_API int saamg_matrix_set_coordinates(saamg_matrix *matrix, int dim, const double *xyz);

/* Collective, after saamg_matrix_set_dofs. Gives the coordinates of `count` global nodes. Any rank
 * may give any node, more than once too, and nodes without unknowns are ignored. */
SAAMG_API int saamg_matrix_set_node_coordinates(saamg_matrix *matrix, int format, int dim,
                                                int64_t count, const void *nodes,
                                                const double *xyz);

/* Collective. Gives `count` vectors of little energy, from 1 to 12, one after another. They take
 * the place of the rigid-body modes. */
SAAMG_API int saamg_matrix_set_near_nullspace(saamg_matrix *matrix, int count,
                                              const double *vectors);

/* Collective. Sets Dirichlet conditions: `count` of this rank's unknowns, given by their indices in
 * its vectors, take `values` (zeros if NULL), and those of an earlier call become free. New values
 * for the same unknowns need no new set-up. */
SAAMG_API int saamg_matrix_prescribe(saamg_matrix *matrix, int format, int64_t count,
                                     const void *unknowns, const double *values);

/* Collective. Sets linear constraints C u = g in the place of any earlier ones, with g zero; solves
 * then give the u of K u + Cᵀλ = f. This rank has `rows` rows of C, in compressed sparse row form,
 * whose columns are the global ids of any rank's unknowns. Rows may be redundant. Messages number
 * them on from rank to rank. The matrix must have stored entries by the time of a set-up. */
SAAMG_API int saamg_matrix_set_constraints(saamg_matrix *matrix, int format, int64_t rows,
                                           const void *offsets, const void *columns,
                                           const double *values);

/* Collective. Sets g, with a number for each of this rank's rows of C, or zeros if NULL. That needs
 * no new set-up. A solve refuses rows that contradict each other or the supports. */
SAAMG_API int saamg_matrix_set_gaps(saamg_matrix *matrix, const double *gaps);

/* Collective. The λ of this rank's rows of C, for the solution u under the load f. The forces of
 * the constraints on the structure are -Cᵀλ. Of redundant rows, some get zero. */
SAAMG_API int saamg_matrix_multipliers(saamg_matrix *matrix, const double *f, const double *u,
                                       double *multipliers);

/* Collective. y = K x, with K as you gave it. */
SAAMG_API int saamg_matrix_multiply(saamg_matrix *matrix, const double *x, double *y);

/* Collective. The forces of the supports: K u - f at prescribed unknowns, the force on the
 * structure at unit and penalty rows, and zero at free unknowns. If the matrix no longer holds
 * those forces, as after rows and columns were zeroed, it returns SAAMG_ERROR_UNAVAILABLE. */
SAAMG_API int saamg_matrix_reactions(saamg_matrix *matrix, const double *f, const double *u,
                                     double *reactions);

/* ---- Meshes ---- */

/* The built-in elements, each with its properties in their order. Corners are ordered as in VTK and
 * Abaqus. The materials are linear and isotropic, and only dynamics needs a density above zero. */
typedef enum saamg_element_type {
    SAAMG_TRIANGLE_PLANE_STRAIN = 0, /* 3 nodes; Young's modulus, Poisson's ratio, density, depth */
    SAAMG_TRIANGLE_PLANE_STRESS = 1, /* likewise */
    SAAMG_TETRAHEDRON = 2,           /* 4 nodes; Young's modulus, Poisson's ratio, density */
    SAAMG_HEXAHEDRON = 3,            /* 8 nodes; likewise */
    SAAMG_BEAM = 4 /* 2 nodes; those three, area, Iy, Iz, J, and a vector in the local x-y plane */
} saamg_element_type;

typedef enum saamg_storage {
    SAAMG_MATRIX_FREE = 0, /* products go element by element, and K is never stored */
    SAAMG_ASSEMBLED = 1
} saamg_storage;

/* Local. Adds `count` elements of one saamg_element_type. `nodes` has their corners, element after
 * element, as indices of this rank's nodes; ranks share nodes through saamg_matrix_set_ids. There
 * is one set of `properties` for all, or one for each: `sets` is 1 or `count`. */
SAAMG_API int saamg_matrix_add_mesh(saamg_matrix *matrix, int format, int type, int64_t count,
                                    const void *nodes, int64_t sets, const double *properties);

/* Local. Adds `count` elements with your own symmetric matrices, over the first `block` unknowns of
 * each of their `corners` nodes. There is one matrix for all, or one for each: `sets` is 1 or
 * `count`. Each element's is multiplied by its entry of `factors`, unless that is NULL. */
SAAMG_API int saamg_matrix_add_mesh_matrices(saamg_matrix *matrix, int format, int corners,
                                             int block, int64_t count, const void *nodes,
                                             int64_t sets, const double *matrices,
                                             const double *factors);

/* Collective, after saamg_matrix_set_coordinates if there are built-in elements. Makes the elements
 * that were added since the last such call the matrix; `storage` is a saamg_storage. A later call
 * brings new properties or coordinates for the same elements; if it fails, the old ones stay. */
SAAMG_API int saamg_matrix_use_mesh(saamg_matrix *matrix, int storage);

/* Local. Six strains and six stresses at the centre of each of this rank's elements, in the order
 * they were added: xx, yy, zz, xy, yz, zx, with engineering shear strains. A beam gives its section
 * forces N, Vy, Vz, T, My, Mz and the strains that do work on them, and your own matrices give
 * zeros. Either output may be NULL. */
SAAMG_API int saamg_matrix_stresses(saamg_matrix *matrix, const double *u, double *strains,
                                    double *stresses);

/* Sets y = K x on all ranks at once, for vectors like the matrix's own, and returns zero unless it
 * fails. It must not call the library on this context. */
typedef int (*saamg_operator_fn)(void *data, const double *x, double *y);

/* Collective. Makes `apply` the symmetric operator that is solved for. It is preconditioned with
 * its `diagonal`, or else, if that is NULL on every rank, with the entries that the matrix has. */
SAAMG_API int saamg_matrix_set_operator(saamg_matrix *matrix, saamg_operator_fn apply, void *data,
                                        const double *diagonal);

/* ---- Partition ---- */

/* A mesh that has been split into parts, and this rank's share of it. Parts and ranks count from 0
 * in every format. Any output of the saamg_partition_get functions may be NULL. */
typedef struct saamg_partition saamg_partition;

typedef enum saamg_entity { SAAMG_ELEMENTS = 0, SAAMG_NODES = 1 } saamg_entity;

/* Collective, but only rank 0's mesh and settings are read. `corners` has the nodes of element
 * after element: `size` for each, or as `offsets` says if `size` is 0. Elements are neighbours if
 * they share `common` nodes (2 in a plane, 3 in a solid), or all but one of the smaller's. `parts`
 * is 0 for one a rank; otherwise the ranks get runs of consecutive parts. You own *partition. */
SAAMG_API int saamg_partition_create(saamg_context *context, int format, int64_t nodes,
                                     int64_t elements, int size, const void *offsets,
                                     const void *corners, int common, int parts,
                                     saamg_partition **partition);

/* Collective. The same for a mesh that is spread over the ranks in any way. Each gives any of the
 * elements, once in all, and they are numbered from rank to rank. If `ids` is NULL so are the
 * nodes, and `corners` has those numbers. Otherwise `ids` names this rank's nodes, which other
 * ranks may give too, and `corners` has indices into it. `common` and `parts` are the same
 * everywhere. */
SAAMG_API int saamg_partition_create_distributed(saamg_context *context, int format, int64_t nodes,
                                                 const void *ids, int64_t elements, int size,
                                                 const void *offsets, const void *corners,
                                                 int common, int parts,
                                                 saamg_partition **partition);

/* Local. Frees the partition. */
SAAMG_API void saamg_partition_destroy(saamg_partition *partition);

/* Local. Counts this rank's elements, all their corners, and its nodes. */
SAAMG_API int saamg_partition_get_sizes(const saamg_partition *partition, int64_t *elements,
                                        int64_t *corners, int64_t *nodes);

/* Local. This rank's elements: the index of each in the whole mesh, their offsets, and their
 * corners as indices of this rank's nodes, ready for saamg_matrix_add_mesh. */
SAAMG_API int saamg_partition_get_elements(const saamg_partition *partition, int format,
                                           void *elements, void *offsets, void *corners);

/* Local. This rank's nodes, those that it owns first: the index or id that each was given by, its
 * owner, and its `block` ids, ready for saamg_matrix_set_ids. The ids of the owned nodes run on
 * from rank to rank, so with a block of 1 they are the nodes' new numbers. */
SAAMG_API int saamg_partition_get_nodes(const saamg_partition *partition, int format, void *nodes,
                                        void *owners, int block, void *ids);

/* Local. The part of each element and node that this rank gave, and those nodes' new numbers, which
 * run on from part to part. After saamg_partition_create, rank 0 gave all and the others none. */
SAAMG_API int saamg_partition_get_whole(const saamg_partition *partition, int format,
                                        void *element_parts, void *node_parts, void *numbers);

/* Local. The pairs of neighbours in different parts, the elements of the largest part over the
 * mean, and the nodes that a part has but does not own, summed over the parts. */
SAAMG_API int saamg_partition_get_quality(const saamg_partition *partition, int64_t *edge_cut,
                                          double *imbalance, int64_t *halo_nodes);

/* Collective. `whole` has `width` numbers for each element or each node that this rank gave, as the
 * saamg_entity says. `share` gets those of the ones that it has now. Of a node that was given more
 * than once, the first counts. */
SAAMG_API int saamg_partition_scatter(const saamg_partition *partition, int entity, int width,
                                      const double *whole, double *share);

/* ---- Statistics ---- */

/* A view of a solver's or a hierarchy's figures, the same on every rank but for the times. */
typedef struct saamg_statistics saamg_statistics;

typedef enum saamg_statistic_type {
    SAAMG_NUMBER = 0,
    SAAMG_COUNT = 1,
    SAAMG_FLAG = 2, /* 0 or 1 */
    SAAMG_TEXT = 3
} saamg_statistic_type;

typedef enum saamg_statistic_scope {
    SAAMG_ONCE = 0,      /* the index is 0 */
    SAAMG_PER_LEVEL = 1, /* the index is a level, from 0 at the finest, below "levels" */
    SAAMG_PER_CASE = 2   /* the index is a load case of the last solve, from 0, below "cases" */
} saamg_statistic_scope;

/* Local. Reads a number, a count or a flag. */
SAAMG_API int saamg_statistics_get(const saamg_statistics *statistics, const char *name, int index,
                                   double *value);

/* Local. Reads a text. It lives until the next collective call on the statistics' owner. */
SAAMG_API int saamg_statistics_get_text(const saamg_statistics *statistics, const char *name,
                                        int index, const char **text);

/* Local. Describes statistic `index`, from 0, with static texts; any of the outputs may be NULL.
 * Returns SAAMG_ERROR_ARGUMENT past the last statistic. */
SAAMG_API int saamg_statistic_describe(int index, const char **name, int *type, int *scope,
                                       const char **help);

/* ---- Solver ---- */

/* Preconditioned conjugate gradients on one matrix. */
typedef struct saamg_solver saamg_solver;

/* What becomes of the preconditioner when the matrix has new values. */
typedef enum saamg_reuse {
    SAAMG_KEEP = 0,    /* leave it as it is */
    SAAMG_REFRESH = 1, /* new coarse matrices and smoothers, on the same aggregates */
    SAAMG_REBUILD = 2  /* a whole new set-up */
} saamg_reuse;

/* Sees the relative residual before the first iteration and after each. A result other than zero,
 * on any rank, stops the solve on all. It must not call the library on this context. */
typedef int (*saamg_monitor_fn)(void *data, int iteration, double residual);

/* Collective. Sets up a solver for the matrix. `options` may be NULL. You own *solver. */
SAAMG_API int saamg_solver_create(saamg_matrix *matrix, const saamg_options *options,
                                  saamg_solver **solver);

/* Collective. Frees the solver. */
SAAMG_API void saamg_solver_destroy(saamg_solver *solver);

/* Local, but the ranks must agree by the next solve. Changes one of the options that need no new
 * set-up: "rtol", "atol", "max_iterations", "first_guess" and "accuracy". */
SAAMG_API int saamg_solver_set_option(saamg_solver *solver, const char *name, const char *value);

/* Local. Sets the monitor, or removes it if NULL. */
SAAMG_API int saamg_solver_set_monitor(saamg_solver *solver, saamg_monitor_fn monitor, void *data);

/* Collective. Takes in the matrix's new values; `reuse` is a saamg_reuse. Without this call the
 * next solve refreshes. A change in the pattern, in the constraints or in which unknowns are held
 * always rebuilds, as do new values of a matrix-free mesh. */
SAAMG_API int saamg_solver_update(saamg_solver *solver, int reuse);

/* Collective. Solves K u = f. SAAMG_OK means that the recomputed residual met the tolerance or the
 * limit of rounding, and that the estimated error in u is within 1e4 times "rtol". u is read only
 * if the option "first_guess" is "given"; it may be f itself. */
SAAMG_API int saamg_solver_solve(saamg_solver *solver, const double *f, double *u);

/* Collective. Solves for `count` loads, stored one after another, as are their solutions. Returns
 * the status of the first case that was not solved; the statistics have the outcome of each. */
SAAMG_API int saamg_solver_solve_cases(saamg_solver *solver, int count, const double *f, double *u);

/* Local. The solver's statistics. The solver owns them and keeps them current. */
SAAMG_API const saamg_statistics *saamg_solver_statistics(const saamg_solver *solver);

/* ---- Hierarchy ---- */

/* The preconditioner alone, for a Krylov method of your own. */
typedef struct saamg_hierarchy saamg_hierarchy;

/* Collective. Sets up a hierarchy for the matrix. `options` may be NULL. You own *hierarchy. */
SAAMG_API int saamg_hierarchy_create(saamg_matrix *matrix, const saamg_options *options,
                                     saamg_hierarchy **hierarchy);

/* Collective. Frees the hierarchy. */
SAAMG_API void saamg_hierarchy_destroy(saamg_hierarchy *hierarchy);

/* Collective. Takes in the matrix's new values; `reuse` is a saamg_reuse. Without this call the
 * next application refreshes. */
SAAMG_API int saamg_hierarchy_update(saamg_hierarchy *hierarchy, int reuse);

/* Collective. z = B r, where B is one cycle: a symmetric positive definite approximation to the
 * inverse of K. A Dirichlet unknown is only divided by its diagonal entry. z may be r itself. With
 * "precision" mixed, B is linear only to a float's rounding: CG bears that, but GMRES and BiCGStab
 * need "double". */
SAAMG_API int saamg_hierarchy_apply(saamg_hierarchy *hierarchy, const double *r, double *z);

/* Local. The hierarchy's statistics. The hierarchy owns them and keeps them current. */
SAAMG_API const saamg_statistics *saamg_hierarchy_statistics(const saamg_hierarchy *hierarchy);

/* ---- Eigensolver ---- */

/* The lowest natural frequencies, or buckling loads, of one stiffness K. */
typedef struct saamg_eigensolver saamg_eigensolver;

/* Collective, once K has entries. Creates a matrix for its mass or its geometric stiffness, which
 * shares its unknowns, supports and constraints. It takes entries in any way that K does, and what
 * they are at the supports does not matter. You own *matrix. */
SAAMG_API int saamg_matrix_create_like(saamg_matrix *stiffness, saamg_matrix **matrix);

/* Collective. Makes such a matrix diagonal: the mass of K's built-in elements plus `masses`, which
 * has one for each unknown and may be NULL. */
SAAMG_API int saamg_matrix_set_lumped_mass(saamg_matrix *mass, const double *masses);

/* Collective, where K has coordinates. Six `masses` for each of `count` M-orthonormal modes: for
 * translations along x, y and z, and for rotations about those axes. `totals` has the six of all
 * that is not held. */
SAAMG_API int saamg_matrix_effective_masses(saamg_matrix *mass, int count, const double *modes,
                                            double *masses, double *totals);

/* Sees how many modes have converged, and the largest residual of those in progress, before the
 * first iteration and after each. The rest is as for a saamg_monitor_fn. */
typedef int (*saamg_modes_monitor_fn)(void *data, int iteration, int converged, double residual);

/* Collective. Sets up for a symmetric, positive semi-definite K, and follows its later values.
 * `options` may be NULL. You own *eigensolver. */
SAAMG_API int saamg_eigensolver_create(saamg_matrix *stiffness, const saamg_options *options,
                                       saamg_eigensolver **eigensolver);

/* Collective. Frees the eigensolver. */
SAAMG_API void saamg_eigensolver_destroy(saamg_eigensolver *eigensolver);

/* Local. As saamg_solver_set_option. */
SAAMG_API int saamg_eigensolver_set_option(saamg_eigensolver *eigensolver, const char *name,
                                           const char *value);

/* Local. Sets the monitor, or removes it if NULL. */
SAAMG_API int saamg_eigensolver_set_monitor(saamg_eigensolver *eigensolver,
                                            saamg_modes_monitor_fn monitor, void *data);

/* Collective. The lowest `count` solutions of K x = λ M x. `values` gets the λ, ascending, and
 * `vectors` the M-orthonormal x, one after another; it is read first if the option "first_guess" is
 * "given". SAAMG_OK means that the estimated error of each λ is within 100 times "rtol". Each mode
 * is a case of the statistics, which tell which have converged if not all have. */
SAAMG_API int saamg_eigensolver_modes(saamg_eigensolver *eigensolver, saamg_matrix *mass, int count,
                                      double *values, double *vectors);

/* Collective. Likewise, the lowest positive load factors λ of (K + λ G) x = 0, where G is the
 * `geometric` stiffness of a reference load. The x are K-orthonormal. */
SAAMG_API int saamg_eigensolver_buckling(saamg_eigensolver *eigensolver, saamg_matrix *geometric,
                                         int count, double *factors, double *vectors);

/* Local. The eigensolver's statistics. The eigensolver owns them and keeps them current. */
SAAMG_API const saamg_statistics *
saamg_eigensolver_statistics(const saamg_eigensolver *eigensolver);

/* ---- Dynamics ---- */

/* Central differences for M a + damping M v + K u = f(t), with a lumped mass M. The state stays on
 * the backend until it is asked for. Dirichlet unknowns keep their values. */
typedef struct saamg_dynamics saamg_dynamics;

/* Collective. M is the mass of the matrix's built-in elements plus `masses`, which has one for each
 * unknown and may be NULL. Of the `options`, which may be NULL, those that choose the backend
 * count. The matrix's entries and Dirichlet unknowns must stay as they are. You own *dynamics. */
SAAMG_API int saamg_dynamics_create(saamg_matrix *matrix, const saamg_options *options,
                                    const double *masses, saamg_dynamics **dynamics);

/* Collective. Frees the dynamics. */
SAAMG_API void saamg_dynamics_destroy(saamg_dynamics *dynamics);

/* Local. The longest time step that is estimated to be stable. */
SAAMG_API int saamg_dynamics_stable_step(const saamg_dynamics *dynamics, double *step);

/* Collective. Starts at time zero from u and v, which are zero if NULL, with the values that are
 * prescribed now. f(t) is a weighted sum of the `count` loads in f, stored one after another. A
 * step above the stable one is refused, as is a load or an initial state at an unknown that only
 * an uncoupled row constrains. */
SAAMG_API int saamg_dynamics_start(saamg_dynamics *dynamics, double step, double damping,
                                   const double *u, const double *v, int count, const double *f);

/* Collective. Takes `steps` steps. `weights` has the loads' weights for the present time and then
 * for the end of each step, (steps + 1) * count numbers, the same on all ranks. NULL is all ones.
 */
SAAMG_API int saamg_dynamics_advance(saamg_dynamics *dynamics, int steps, const double *weights);

/* Collective. The present displacements and velocities; either may be NULL. */
SAAMG_API int saamg_dynamics_get(saamg_dynamics *dynamics, double *u, double *v);

/* Collective. The present time, the kinetic and the strain energy, and the work that the loads have
 * done since the start; any may be NULL. */
SAAMG_API int saamg_dynamics_energy(saamg_dynamics *dynamics, double *time, double *kinetic,
                                    double *strain, double *external);

/* ---- Files ---- */

/* This rank's share of a file, which may be gzipped: Matrix Market, PETSc binary, or columns of
 * numbers with no banner. */
typedef struct saamg_arrays saamg_arrays;

/* Collective. Reads the size of the matrix or vector in a file, and nothing else. A PETSc vector
 * has one column, and a file with no banner is measured as a table. If `columns` is NULL, *rows is
 * the order of the matrix that saamg_read_sparse finds, also in triplets. If `rows` is NULL,
 * *columns is the number of vectors that follow the matrix in a PETSc file, or 0. */
SAAMG_API int saamg_read_size(saamg_context *context, const char *path, int64_t *rows,
                              int64_t *columns);

/* Collective. Reads a square sparse matrix. The ranks get consecutive runs of rows, of about equal
 * length and each a multiple of `block`. You own *arrays. */
SAAMG_API int saamg_read_sparse(saamg_context *context, const char *path, int block,
                                saamg_arrays **arrays);

/* Collective. Reads a matrix of constraints on `columns` unknowns. The ranks get consecutive runs
 * of whole rows, of about equal length, also from a symmetric file. You own *arrays. */
SAAMG_API int saamg_read_constraints(saamg_context *context, const char *path, int64_t columns,
                                     saamg_arrays **arrays);

/* Collective. Reads a vector or a dense table of `columns` columns. The ranks get consecutive runs,
 * this one of `rows` rows. A PETSc vector is taken row by row. Of a PETSc file with a square sparse
 * matrix and then vectors, the vectors are read. You own *arrays. */
SAAMG_API int saamg_read_dense(saamg_context *context, const char *path, int64_t rows, int columns,
                               saamg_arrays **arrays);

/* Local. The rows of a sparse file, ready for saamg_matrix_set_csr or
 * saamg_matrix_set_constraints. `arrays` owns the pointers. */
SAAMG_API int saamg_arrays_get_csr(const saamg_arrays *arrays, int64_t *rows, int *format,
                                   const void **offsets, const void **columns,
                                   const double **values);

/* Local. The rows of a dense file, one column after another. `arrays` owns the pointer. */
SAAMG_API int saamg_arrays_get_dense(const saamg_arrays *arrays, const double **values);

/* Local. Frees the arrays. */
SAAMG_API void saamg_arrays_destroy(saamg_arrays *arrays);

/* Collective. Writes each rank's `rows` rows, given one column after another, as one table. The
 * path ends in ".mtx" or ".petsc". A file of that name is replaced only by a whole one. */
SAAMG_API int saamg_write_dense(saamg_context *context, const char *path, int64_t rows, int columns,
                                const double *values);

/* Collective. Writes the system for the `count` loads in f into an existing folder, for the saamg
 * command to replay: K.mtx, f.mtx and dofs.mtx; and xyz.mtx, nullspace.mtx, and constraints.mtx
 * with gaps.mtx, if it has them. If the folder holds one of those that the system lacks, the call
 * fails and writes nothing. */
SAAMG_API int saamg_write_system(saamg_matrix *matrix, const char *folder, int count,
                                 const double *f);

#ifdef __cplusplus
}
#endif

#endif
