/* Finite element models of any size. Every rank holds the whole mesh, and assembles its own rows.
 * Unknowns are node-major, and nodes are numbered for a narrow band. */
#ifndef SUPPORT_MODEL_H
#define SUPPORT_MODEL_H

#include "saamg.h"

#include <stdbool.h>

enum {
    MODEL_MAX_ELEMENT = 96, /* unknowns of one element */
    MODEL_MAX_MODES = 12
};

typedef struct Model Model;

/* Writes the matrix of one element, of order corners * block, by rows. */
typedef void ModelStiffness(const Model *model, int element, double *k);

struct Model {
    const char *name;
    int dim, block, corners;
    int nodes, elements, unknowns;
    double *xyz;   /* dim a node */
    int *cells;    /* corners an element */
    double *young; /* one an element */
    double poisson;
    double radius;      /* of the round section of a member */
    double drilling;    /* a facet's stiffness against turning in its plane, over that in shear */
    bool drills_freely; /* only differences of that turning cost energy */
    ModelStiffness *stiffness;
    bool *fixed;  /* one an unknown */
    double *load; /* one an unknown, and zero where it is fixed */
};

/* ---- Elements ---- */

/* Plane-strain triangles, and linear or quadratic tetrahedra and hexahedra. */
ModelStiffness model_solid_stiffness;

/* The gradients of a quadratic element's shapes at one of its 4 or 27 Gauss points. Returns the
 * point's weight. */
double model_quadratic_gradients(int corners, int point, double gradients[][3]);

/* Rectangular shell elements of six unknowns a node, twice `radius` thick. */
ModelStiffness model_facet_stiffness;

/* Euler-Bernoulli members: (u, v, theta) in the plane, six unknowns a node in space. */
ModelStiffness model_member_stiffness;

/* The diffusion of `block` coupled fields, on the same shapes as the solids. */
ModelStiffness model_diffusion_stiffness;

/* Hexahedra of six unknowns a node, with members along their edges in x on the plane y = 0. */
ModelStiffness model_ribbed_stiffness;

/* ---- Models, with about as many unknowns as asked for ---- */

/* A beam of 6 by 1 m with a round hole, on a pin and a roller; irregular triangles. */
Model model_beam2d(int unknowns);

/* Half an arch dam under water pressure; tetrahedra. */
Model model_dam(int unknowns);

/* A tapered cantilever with a right-angled bend; hexahedra. */
Model model_lbeam(int unknowns);

/* A steel cantilever, clamped at x = 0, with 1 kN in -z spread over its far end; hexahedra. */
Model model_box(const int cells[3], const double lengths[3], double poisson);

/* A box with ribs. Only their nodes rotate; the other rotations are fixed and have no stiffness. */
Model model_ribbed_box(int unknowns);

/* Steel frames of 3 m members under wind. */
Model model_frame(int unknowns);
Model model_plane_frame(int unknowns);

/* Diffusion in a cube that is held on one face: one field, or from 1 to 12 coupled ones. */
Model model_poisson(int unknowns);
Model model_fields(int unknowns, int block);

/* Replaces a model of tetrahedra or hexahedra with one of quadratic elements. */
Model model_quadratic(Model linear);

/* A model with nothing in its arrays but zeros, for the caller to fill. */
Model model_blank(int dim, int block, int corners, int nodes, int elements);

void model_free(Model *model);

/* Writes the motions that cost an unsupported model no energy, for a run of nodes, one vector
 * after another, and returns how many there are. */
int model_modes(const Model *model, int first_node, int nodes, double *vectors);

/* ---- Assembly ---- */

/* The rows of a run of nodes: full, sorted, in whole blocks, with global columns from 0. */
typedef struct ModelRows {
    int first_node, nodes;
    int first, count; /* rows; model->load + first is their load */
    int *offsets, *columns;
    double *values;
} ModelRows;

/* If `supported`, the row and column of a fixed unknown are zero but for the diagonal entry, which
 * is kept, or made 1 if there is none. */
ModelRows model_rows(const Model *model, int first_node, int nodes, bool supported);

/* The supported rows of one of `ranks` about equal runs of nodes. */
ModelRows model_share(const Model *model, int rank, int ranks);

void model_rows_free(ModelRows *rows);

/* Collective. Makes a matrix of each rank's rows, with the coordinates if the model is a structure,
 * and returns the library's status. The caller destroys *matrix, even after a failure. */
int model_matrix(saamg_context *context, const Model *model, const ModelRows *rows,
                 saamg_matrix **matrix);

#endif
