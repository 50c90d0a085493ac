/* The built-in elements' forces from their displacements.
 *
 * This is both C and OpenCL C. Whoever includes it defines the type Number, which is a double or
 * one for each of several elements, its square root ROOT, and how a FORMULA is declared. Arrays go
 * corner by corner. Every formula starts from differences between corners, so that a distant origin
 * or a large translation costs no digits. */
#ifndef ELEMENT_FORMULAS_H
#define ELEMENT_FORMULAS_H

/* Places among an element's properties. */
enum { YOUNG, POISSON, DENSITY, DEPTH };
enum { BEAM_AREA = 3, BEAM_IY, BEAM_IZ, BEAM_J, BEAM_Y, MAX_PROPERTIES = BEAM_Y + 3 };

typedef struct Lame {
    Number lambda, mu;
} Lame;

FORMULA Lame lame(const Number *property, bool plane_stress)
{
    Number nu = property[POISSON], rest = plane_stress ? 1 - nu : 1 - 2 * nu;
    Number common = property[YOUNG] / ((1 + nu) * rest);
    Lame constants = {common * nu, 0.5 * common * rest};
    return constants;
}

FORMULA Number dot3(const Number *a, const Number *b)
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

FORMULA void cross3(const Number *a, const Number *b, Number *product)
{
    UNROLLED_FOR (int i = 0; i < 3; i++)
        product[i] = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
}

/* ---- Solids, in 2 or 3 dimensions ---- */

/* Derivatives of a vector field at a point: along[r][i] is that of component i in direction r of
 * the reference element. */
typedef struct Slopes {
    Number along[3][3];
} Slopes;

/* The Jacobian's determinant, and its cofactors. */
FORMULA Number cofactors(int dim, const Slopes *x, Slopes *dual)
{
    if (dim == 2) {
        dual->along[0][0] = x->along[1][1];
        dual->along[0][1] = -x->along[1][0];
        dual->along[1][0] = -x->along[0][1];
        dual->along[1][1] = x->along[0][0];
        return x->along[0][0] * x->along[1][1] - x->along[0][1] * x->along[1][0];
    }
    UNROLLED_FOR (int r = 0; r < 3; r++)
        cross3(x->along[(r + 1) % 3], x->along[(r + 2) % 3], dual->along[r]);
    return dot3(x->along[0], dual->along[0]);
}

/* The displacement's gradient times the determinant. */
FORMULA void scaled_gradient(int dim, const Slopes *dual, const Slopes *u, Number gradient[3][3])
{
    UNROLLED_FOR (int i = 0; i < dim; i++)
        UNROLLED_FOR (int j = 0; j < dim; j++) {
            gradient[i][j] = u->along[0][i] * dual->along[0][j];
            UNROLLED_FOR (int r = 1; r < dim; r++)
                gradient[i][j] += u->along[r][i] * dual->along[r][j];
        }
}

/* The forces that do work on the slopes of u, at a point of the given weight. */
FORMULA void point_forces(int dim, const Slopes *x, const Slopes *u, Lame material, Number weight,
                          Slopes *force)
{
    Slopes dual;
    Number gradient[3][3], stress[3][3], share = weight / cofactors(dim, x, &dual);
    scaled_gradient(dim, &dual, u, gradient);
    Number swelling = gradient[0][0], mu = share * material.mu;
    UNROLLED_FOR (int i = 1; i < dim; i++)
        swelling += gradient[i][i];
    UNROLLED_FOR (int i = 0; i < dim; i++) {
        UNROLLED_FOR (int j = 0; j <= i; j++)
            stress[i][j] = stress[j][i] = mu * (gradient[i][j] + gradient[j][i]);
        stress[i][i] += share * material.lambda * swelling;
    }
    UNROLLED_FOR (int r = 0; r < dim; r++)
        UNROLLED_FOR (int i = 0; i < dim; i++) {
            force->along[r][i] = stress[i][0] * dual.along[r][0];
            UNROLLED_FOR (int j = 1; j < dim; j++)
                force->along[r][i] += stress[i][j] * dual.along[r][j];
        }
}

FORMULA void simplex_slopes(int dim, const Number *nodal, Slopes *slopes)
{
    UNROLLED_FOR (int r = 0; r < dim; r++)
        UNROLLED_FOR (int i = 0; i < dim; i++)
            slopes->along[r][i] = nodal[(r + 1) * dim + i] - nodal[i];
}

FORMULA void simplex_forces(int dim, Lame material, Number weight, const Number *x, const Number *u,
                            Number *f)
{
    Slopes dx, du, force;
    simplex_slopes(dim, x, &dx);
    simplex_slopes(dim, u, &du);
    point_forces(dim, &dx, &du, material, weight, &force);
    UNROLLED_FOR (int i = 0; i < dim; i++) {
        f[i] = -force.along[0][i];
        UNROLLED_FOR (int r = 1; r < dim; r++)
            f[i] -= force.along[r][i];
        UNROLLED_FOR (int r = 0; r < dim; r++)
            f[(r + 1) * dim + i] = force.along[r][i];
    }
}

/* ---- Hexahedra ----
 *
 * A slope in direction r does not change along r. So the 2 by 2 by 2 Gauss points need only four
 * values of it, which blend the differences along the four edges of that direction. Bit r of a
 * point, or of a corner before hex_corner renumbers it, is its side in direction r. */

#define GAUSS_BLEND 0.21132486540518711775 /* (1 − 1/√3) / 2 */

typedef struct HexSlopes {
    Number along[3][3][4];
} HexSlopes;

FORMULA int hex_corner(int bits)
{
    return bits ^ (bits >> 1 & 1);
}

FORMULA int edge_start(int r, int edge)
{
    return (edge & 1) << (r + 1) % 3 | edge >> 1 << (r + 2) % 3;
}

FORMULA int edge_of_point(int r, int point)
{
    return (point >> (r + 1) % 3 & 1) | (point >> (r + 2) % 3 & 1) << 1;
}

/* From four edges to four lines of Gauss points. It is its own transpose. */
FORMULA void blend_edges(Number *value)
{
    UNROLLED_FOR (int pair = 0; pair < 4; pair++) {
        int a = pair < 2 ? 2 * pair : pair - 2, b = a + (pair < 2 ? 1 : 2);
        Number shift = GAUSS_BLEND * (value[b] - value[a]);
        value[a] += shift;
        value[b] -= shift;
    }
}

FORMULA void hex_slopes(const Number *nodal, HexSlopes *slopes)
{
    UNROLLED_FOR (int r = 0; r < 3; r++)
        UNROLLED_FOR (int i = 0; i < 3; i++) {
            UNROLLED_FOR (int edge = 0; edge < 4; edge++) {
                int start = edge_start(r, edge);
                slopes->along[r][i][edge] =
                    nodal[3 * hex_corner(start | 1 << r) + i] - nodal[3 * hex_corner(start) + i];
            }
            blend_edges(slopes->along[r][i]);
        }
}

FORMULA void slopes_at_point(const HexSlopes *all, int point, Slopes *slopes)
{
    UNROLLED_FOR (int r = 0; r < 3; r++)
        UNROLLED_FOR (int i = 0; i < 3; i++)
            slopes->along[r][i] = all->along[r][i][edge_of_point(r, point)];
}

FORMULA void hex_forces(Lame material, const Number *x, const Number *u, Number *f)
{
    HexSlopes all_dx, all_du, sum;
    Number zero = {0};
    hex_slopes(x, &all_dx);
    hex_slopes(u, &all_du);
    UNROLLED_FOR (int point = 0; point < 8; point++) {
        Slopes dx, du, force;
        slopes_at_point(&all_dx, point, &dx);
        slopes_at_point(&all_du, point, &du);
        point_forces(3, &dx, &du, material, zero + 0.125, &force);
        UNROLLED_FOR (int r = 0; r < 3; r++)
            UNROLLED_FOR (int i = 0; i < 3; i++) {
                Number *total = &sum.along[r][i][edge_of_point(r, point)];
                *total = point >> r & 1 ? *total + force.along[r][i] : force.along[r][i];
            }
    }
    UNROLLED_FOR (int r = 0; r < 3; r++)
        UNROLLED_FOR (int i = 0; i < 3; i++) {
            blend_edges(sum.along[r][i]);
            UNROLLED_FOR (int edge = 0; edge < 4; edge++) {
                int start = 3 * hex_corner(edge_start(r, edge)) + i;
                int end = 3 * hex_corner(edge_start(r, edge) | 1 << r) + i;
                f[start] = r ? f[start] - sum.along[r][i][edge] : -sum.along[r][i][edge];
                f[end] = r ? f[end] + sum.along[r][i][edge] : sum.along[r][i][edge];
            }
        }
}

/* ---- Euler-Bernoulli beams ---- */

/* The middle of a beam: N, Vy, Vz, T, My, Mz in its own axes, and the strains that they work on. */
typedef struct Section {
    Number length, axis[3][3], strain[6], force[6];
} Section;

FORMULA void beam_section(const Number *property, const Number *x, const Number *u, Section *s)
{
    Number chord[3], normal[3], move[3], turn[3], mean_turn[3];
    UNROLLED_FOR (int i = 0; i < 3; i++) {
        chord[i] = x[3 + i] - x[i];
        move[i] = u[6 + i] - u[i];
        turn[i] = u[9 + i] - u[3 + i];
        mean_turn[i] = 0.5 * (u[9 + i] + u[3 + i]);
    }
    cross3(chord, property + BEAM_Y, normal);
    s->length = ROOT(dot3(chord, chord));
    Number per_length = 1 / s->length, per_normal = 1 / ROOT(dot3(normal, normal));
    UNROLLED_FOR (int i = 0; i < 3; i++) {
        s->axis[0][i] = chord[i] * per_length;
        s->axis[2][i] = normal[i] * per_normal;
    }
    cross3(s->axis[2], s->axis[0], s->axis[1]);
    UNROLLED_FOR (int i = 0; i < 3; i++) {
        s->strain[i] = dot3(s->axis[i], move) * per_length;
        s->strain[3 + i] = dot3(s->axis[i], turn) * per_length;
    }
    s->strain[1] -= dot3(s->axis[2], mean_turn);
    s->strain[2] += dot3(s->axis[1], mean_turn);
    Number young = property[YOUNG], sway = 12 * young * per_length * per_length;
    s->force[0] = s->strain[0] * young * property[BEAM_AREA];
    s->force[1] = s->strain[1] * sway * property[BEAM_IZ];
    s->force[2] = s->strain[2] * sway * property[BEAM_IY];
    s->force[3] = s->strain[3] * young / (2 + 2 * property[POISSON]) * property[BEAM_J];
    s->force[4] = s->strain[4] * young * property[BEAM_IY];
    s->force[5] = s->strain[5] * young * property[BEAM_IZ];
}

FORMULA void beam_forces(const Number *property, const Number *x, const Number *u, Number *f)
{
    Section s;
    beam_section(property, x, u, &s);
    UNROLLED_FOR (int i = 0; i < 3; i++) {
        Number direction[3] = {s.axis[0][i], s.axis[1][i], s.axis[2][i]};
        Number moment = dot3(direction, s.force + 3);
        Number couple = 0.5 * s.length * (s.force[2] * direction[1] - s.force[1] * direction[2]);
        f[6 + i] = dot3(direction, s.force);
        f[i] = -f[6 + i];
        f[3 + i] = couple - moment;
        f[9 + i] = couple + moment;
    }
}

/* f = K u for an element of a saamg_element_type. */
FORMULA void element_forces(int type, const Number *property, const Number *x, const Number *u,
                            Number *f)
{
    Number zero = {0};
    if (type == 0 || type == 1)
        simplex_forces(2, lame(property, type == 1), 0.5 * property[DEPTH], x, u, f);
    else if (type == 2)
        simplex_forces(3, lame(property, false), zero + 1.0 / 6, x, u, f);
    else if (type == 3)
        hex_forces(lame(property, false), x, u, f);
    else
        beam_forces(property, x, u, f);
}

#endif
