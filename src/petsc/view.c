/* The library's statistics, and the preconditioner's part of -ksp_view. */
#include "plugin.h"

#include <string.h>

double statistic_number(const saamg_statistics *statistics, const char *name, int index)
{
    double value = 0;
    saamg_statistics_get(statistics, name, index, &value);
    return value;
}

const char *statistic_text(const saamg_statistics *statistics, const char *name, int index)
{
    const char *value = "";
    saamg_statistics_get_text(statistics, name, index, &value);
    return value;
}

bool method_is(const saamg_statistics *statistics, const char *method)
{
    return strcmp(statistic_text(statistics, "method", 0), method) == 0;
}

static PetscErrorCode view_hierarchy(const Plugin *plugin, PetscViewer viewer)
{
    const saamg_statistics *s = plugin_statistics(plugin);
    bool is_recovered = strcmp(statistic_text(s, "near_nullspace", 0), "recovered") == 0;
    PetscFunctionBegin;
    PetscCall(
        PetscViewerASCIIPrintf(viewer, "method: %s on %s (%s)\n", statistic_text(s, "method", 0),
                               statistic_text(s, "backend", 0), statistic_text(s, "device", 0)));
    PetscCall(PetscViewerASCIIPrintf(viewer, "threads a rank: %.0f\n",
                                     statistic_number(s, "threads", 0)));
    PetscCall(PetscViewerASCIIPrintf(viewer, "block size: %.0f\n",
                                     statistic_number(s, "level_block", 0)));
    PetscCall(PetscViewerASCIIPrintf(viewer, "modes: from %s%s\n",
                                     is_recovered ? "coordinates recovered from the matrix"
                                                  : plugin->modes_source,
                                     plugin->modes_are_dms ? " of the DM" : ""));
    PetscCall(PetscViewerASCIIPrintf(viewer, "set-ups: %d built, %d refreshed\n", plugin->builds,
                                     plugin->refreshes));
    PetscCall(PetscViewerASCIIPrintf(viewer, "complexity: grid %.3f, operator %.3f\n",
                                     statistic_number(s, "grid_complexity", 0),
                                     statistic_number(s, "operator_complexity", 0)));
    PetscCall(
        PetscViewerASCIIPrintf(viewer, "level    unknowns      nonzeros block ranks smoother\n"));
    for (int level = 0; level < statistic_number(s, "levels", 0); level++)
        PetscCall(PetscViewerASCIIPrintf(
            viewer, "%5d %11.0f %13.0f %5.0f %5.0f %s\n", level,
            statistic_number(s, "level_unknowns", level),
            statistic_number(s, "level_nonzeros", level), statistic_number(s, "level_block", level),
            statistic_number(s, "level_ranks", level), statistic_text(s, "level_smoother", level)));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode plugin_view(PC pc, PetscViewer viewer)
{
    const Plugin *plugin = pc->data;
    PetscBool is_text;
    PetscFunctionBegin;
    PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &is_text));
    if (!is_text)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(PetscViewerASCIIPrintf(viewer, "libsaamg %s\n", saamg_version()));
    for (int k = 0; k < plugin->option_count; k++) {
        const char *name;
        saamg_option_describe(k, &name, NULL, NULL, NULL);
        if (*plugin->settings[k])
            PetscCall(PetscViewerASCIIPrintf(viewer, "option %s: %s\n", name, plugin->settings[k]));
    }
    if (plugin->failed_reason != PC_NOERROR)
        PetscCall(PetscViewerASCIIPrintf(viewer, "failed: %s\n", plugin->failure));
    if (plugin->stalls > 0)
        PetscCall(PetscViewerASCIIPrintf(viewer, "stalls: %d, the last with %s\n", plugin->stalls,
                                         plugin->outcome));
    if (plugin_statistics(plugin))
        PetscCall(view_hierarchy(plugin, viewer));
    PetscFunctionReturn(PETSC_SUCCESS);
}
