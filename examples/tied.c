/* A steel cantilever made of two boxes whose meshes do not match. Constraints tie the finer box's
 * face to the coarser one's, and their multipliers are the forces that cross the joint. */
#include <math.h>
#include <saamg.h>
#include <stdio.h>
#include <stdlib.h>

/* Each box is SPAN long and DEPTH square, and has COARSE or FINE cubes across. */
#define DEPTH 0.1
#define SPAN (SLENDERNESS * DEPTH)
#define YOUNG 210e9
#define LOAD 1e4
enum { SLENDERNESS = 5, COARSE = 6, FINE = 8 };

enum {
    WALL = (COARSE + 1) * (COARSE + 1), /* nodes in a section of the first box, */
    FACE = (FINE + 1) * (FINE + 1),     /* and of the second */
    INNER = WALL * (SLENDERNESS * COARSE + 1),
    NODES = INNER + FACE * (SLENDERNESS * FINE + 1),
    TIES = 3 * FACE
};

typedef struct Box {
    int first_node, across;
    double start;
} Box;

static const Box inner = {0, COARSE, 0}, outer = {INNER, FINE, SPAN};
static saamg_context *context;
static double xyz[NODES][3], f[3 * NODES], u[3 * NODES];

static void check(int status)
{
    if (status == SAAMG_OK)
        return;
    fprintf(stderr, "%s: %s\n", saamg_status_text(status), saamg_context_message(context));
    exit(1);
}

static int node_at(Box box, int i, int j, int k)
{
    return box.first_node + (i * (box.across + 1) + j) * (box.across + 1) + k;
}

static void add_box(saamg_matrix *matrix, Box box)
{
    const double steel[] = {YOUNG, 0.3, 7850}, side = DEPTH / box.across;
    for (int i = 0; i <= SLENDERNESS * box.across; i++)
        for (int j = 0; j <= box.across; j++)
            for (int k = 0; k <= box.across; k++) {
                double *point = xyz[node_at(box, i, j, k)];
                point[0] = box.start + i * side;
                point[1] = j * side;
                point[2] = k * side;
                if (i == 0 || j == 0 || k == 0)
                    continue;
                int32_t corners[8]; /* of the cube that ends here */
                for (int c = 0; c < 8; c++)
                    corners[c] =
                        node_at(box, i - 1 + (c + 1) / 2 % 2, j - 1 + c / 2 % 2, k - 1 + c / 4);
                check(saamg_matrix_add_mesh(matrix, 0, SAAMG_HEXAHEDRON, 1, corners, 1, steel));
            }
}

/* A row for each component of each node on the fine face: its displacement, less that which the
 * four corners of the coarse square around it interpolate, is zero. */
static void tie_boxes(saamg_matrix *matrix)
{
    int32_t offsets[TIES + 1] = {0}, columns[TIES][5];
    double weights[TIES][5];
    for (int row = 0; row < TIES; row++) {
        int node = outer.first_node + row / 3, component = row % 3;
        double y = xyz[node][1] / DEPTH * COARSE, z = xyz[node][2] / DEPTH * COARSE;
        int j = (int)fmin(y, COARSE - 1), k = (int)fmin(z, COARSE - 1);
        for (int c = 0; c < 4; c++) {
            int corner_j = j + c / 2, corner_k = k + c % 2;
            columns[row][c] =
                3 * node_at(inner, SLENDERNESS * COARSE, corner_j, corner_k) + component;
            weights[row][c] = -(1 - fabs(y - corner_j)) * (1 - fabs(z - corner_k));
        }
        columns[row][4] = 3 * node + component;
        weights[row][4] = 1;
        offsets[row + 1] = 5 * (row + 1);
    }
    check(saamg_matrix_set_constraints(matrix, 0, TIES, offsets, columns, *weights));
}

static saamg_matrix *build_assembly(void)
{
    int32_t clamped[3 * WALL];
    for (int k = 0; k < 3 * WALL; k++)
        clamped[k] = k;

    saamg_matrix *matrix;
    check(saamg_matrix_create(context, 3 * NODES, 3, &matrix));
    add_box(matrix, inner);
    add_box(matrix, outer);
    check(saamg_matrix_set_coordinates(matrix, 3, *xyz));
    check(saamg_matrix_use_mesh(matrix, SAAMG_ASSEMBLED));
    check(saamg_matrix_prescribe(matrix, 0, 3 * WALL, clamped, NULL));
    tie_boxes(matrix); /* nothing else holds the outer box */
    return matrix;
}

int main(void)
{
    check(saamg_context_create(&context));
    saamg_matrix *matrix = build_assembly();
    for (int node = NODES - FACE; node < NODES; node++)
        f[3 * node + 2] = -LOAD / FACE;

    saamg_solver *solver;
    double multipliers[TIES];
    check(saamg_solver_create(matrix, NULL, &solver));
    check(saamg_solver_solve(solver, f, u));
    check(saamg_matrix_multipliers(matrix, f, u, multipliers));
    saamg_solver_destroy(solver);
    saamg_matrix_destroy(matrix);
    saamg_context_destroy(context);

    /* A node of the fine face has the weight 1 in its rows, so the force on it is -λ. */
    double lift = 0;
    for (int row = 2; row < TIES; row += 3)
        lift -= multipliers[row];
    double drop = -u[3 * (NODES - 1 - FACE / 2) + 2]; /* at the centre of the tip */
    double theory = LOAD * pow(2 * SPAN, 3) / (3 * YOUNG * pow(DEPTH, 4) / 12);

    printf("%d unknowns, %d constraints\n", 3 * NODES, TIES);
    printf("tip drop   %6.3f mm, and %6.3f mm by beam theory\n", 1e3 * drop, 1e3 * theory);
    printf("tie force  %6.3f kN, under a load of %6.3f kN\n", lift / 1e3, LOAD / 1e3);
    return fabs(drop / theory - 1) < 0.03 && fabs(lift / LOAD - 1) < 1e-4 ? 0 : 1;
}
