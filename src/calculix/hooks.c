/* The linker's --wrap sends CalculiX's calls of these functions here, where the adapter learns what
 * the solver interface leaves out. The build takes their parameters from CalculiX's header. */
#include "increment.h"
#include "model.h"

#include <prototypes.h>

#include <stddef.h>

typedef int ITG;

/* mk/calculix.mk finds the functions by their lines "void HOOK(name)". */
#define HOOK(name)                                                                                 \
    __real_##name(PARAMETERS_##name);                                                              \
    void __wrap_##name(PARAMETERS_##name);                                                         \
    void __wrap_##name(PARAMETERS_##name)
#define PASS_ON(name) __real_##name(ARGUMENTS_##name)

enum { CUT_FACTOR = 10 }; /* in CalculiX's `ctrl`: for an increment that has diverged */

Increment increment;

/* The assemblies: of structures and heat, under cyclic symmetry, and of electromagnetic fields. A
 * tangent's rigid-body modes are those of the deformed shape. */

void HOOK(mafillsmmain)
{
    PASS_ON(mafillsmmain);
    model_note(&(Model){*nk, mi[1] + 1, nactdof, co, iperturb[1] ? vold : NULL});
}

void HOOK(mafillsmcs_)
{
    PASS_ON(mafillsmcs_);
    model_note(&(Model){*nk, mi[1] + 1, nactdof, co, .is_cyclic = true});
}

void HOOK(mafillem_)
{
    PASS_ON(mafillem_);
    model_note(&(Model){*nk, mi[1] + 1, nactdof, co});
}

/* Sensitivities and modal dynamics read their matrix from a file. */

void HOOK(objectivemain_se)
{
    model_note(&(Model){*nk, mi[1] + 1, nactdof, co});
    PASS_ON(objectivemain_se);
}

void HOOK(dyna)
{
    model_note(&(Model){*nk, mi[1] + 1, *nactdofp, *cop});
    PASS_ON(dyna);
}

void HOOK(steadystate)
{
    model_note(&(Model){*nk, mi[1] + 1, *nactdof, *co});
    PASS_ON(steadystate);
}

/* An electromagnetic step keeps its solver too, but its increments are not cut. */
void HOOK(electromagnetics)
{
    increment = (Increment){.is_iterating = true};
    PASS_ON(electromagnetics);
    increment = (Increment){0};
}

/* A nonlinear step, the start of each increment, and the end of each iteration. */

void HOOK(nonlingeo)
{
    increment = (Increment){.is_automatic = !*idrct};
    PASS_ON(nonlingeo);
    increment = (Increment){0};
}

void HOOK(prediction)
{
    increment.is_iterating = true;
    PASS_ON(prediction);
}

/* qa[2] is how a material asks for a smaller increment. */
void HOOK(checkconvergence)
{
    if (increment.has_failed)
        qa[2] = ctrl[CUT_FACTOR];
    increment.has_failed = false;
    PASS_ON(checkconvergence);
}
