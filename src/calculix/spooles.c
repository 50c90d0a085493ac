/* The functions through which CalculiX calls SPOOLES. Parameters have CalculiX's names. */
#include "increment.h"
#include "job.h"
#include "system.h"

#include <stdio.h>
#include <string.h>

/* The upper triangle of `au` starts at nzs3. The _rad form has it at nzs, and ends with a flag that
 * only silences SPOOLES. */
typedef void Factor(const double *ad, const double *au, const double *adb, const double *aub,
                    const double *sigma, const int *icol, const int *irow, const int *neq,
                    const int *nzs, const int *symmetryflag, const int *inputformat,
                    const int *nzs3);
typedef void Solve(double *b, const int *neq);
typedef void Cleanup(void);

Factor spooles_factor, spooles_factor_rad;
Solve spooles_solve, spooles_solve_rad;
Cleanup spooles_cleanup, spooles_cleanup_rad;
void spooles(const double *ad, const double *au, const double *adb, const double *aub,
             const double *sigma, double *b, const int *icol, const int *irow, const int *neq,
             const int *nzs, const int *symmetryflag, const int *inputformat, const int *nzs3);

/* The auxiliary one serves radiation and massless contact, while the primary one is in use. */
static System primary, auxiliary;

void spooles_factor(const double *ad, const double *au, const double *adb, const double *aub,
                    const double *sigma, const int *icol, const int *irow, const int *neq,
                    const int *nzs, const int *symmetryflag, const int *inputformat,
                    const int *nzs3)
{
    (void)nzs, (void)symmetryflag;
    Columns columns = {*inputformat, *neq, icol, irow, ad, au, adb, aub, *sigma, *nzs3};
    Unknowns unknowns = model_unknowns(*neq);
    job_require(system_set_matrix(&primary, &columns, &unknowns));
}

void spooles_solve(double *b, const int *neq)
{
    (void)neq;
    job_require(system_solve(&primary, b));
}

void spooles_cleanup(void)
{
    system_release(&primary);
}

void spooles_factor_rad(const double *ad, const double *au, const double *adb, const double *aub,
                        const double *sigma, const int *icol, const int *irow, const int *neq,
                        const int *nzs, const int *symmetryflag, const int *inputformat,
                        const int *iexpl)
{
    (void)symmetryflag, (void)iexpl;
    Columns columns = {*inputformat, *neq, icol, irow, ad, au, adb, aub, *sigma, *nzs};
    job_require(system_set_matrix(&auxiliary, &columns, &(Unknowns){*neq, 1}));
}

void spooles_solve_rad(double *b, const int *neq)
{
    (void)neq;
    job_require(system_solve(&auxiliary, b));
}

void spooles_cleanup_rad(void)
{
    system_release(&auxiliary);
}

/* Whether the tangent or the load is at fault, as when an iteration has diverged. */
static bool calls_for_a_cut(int status)
{
    return status == SAAMG_NOT_CONVERGED || status == SAAMG_ERROR_SINGULAR ||
           status == SAAMG_ERROR_INDEFINITE || status == SAAMG_ERROR_INPUT;
}

/* Factor, solve and clean-up in one, except that Newton iterations keep the solver for the next. */
void spooles(const double *ad, const double *au, const double *adb, const double *aub,
             const double *sigma, double *b, const int *icol, const int *irow, const int *neq,
             const int *nzs, const int *symmetryflag, const int *inputformat, const int *nzs3)
{
    (void)nzs, (void)symmetryflag;
    if (*neq == 0)
        return;
    Columns columns = {*inputformat, *neq, icol, irow, ad, au, adb, aub, *sigma, *nzs3};
    Unknowns unknowns = model_unknowns(*neq);
    int status = system_set_matrix(&primary, &columns, &unknowns);
    if (status == SAAMG_OK)
        status = system_solve(&primary, b);
    if (increment.is_iterating && increment.is_automatic && calls_for_a_cut(status)) {
        printf(" *WARNING in saamg: %s\n", saamg_context_message(job_context()));
        memset(b, 0, (size_t)*neq * sizeof *b);
        increment.has_failed = true;
        return;
    }
    job_require(status);
    if (!increment.is_iterating)
        system_release(&primary);
}
