/* The preconditioner's part of -ksp_view. */
#include "plugin.h"

#include <string.h>

static double number(const saamg_statistics *statistics, const char *name, int index)
{
    double value = 0;
    saamg_statistics_get(statistics, name, index, &value);
    return value;
}

static const char *text(const saamg_statistics *statistics, const char *name, int index)
{
    const char *value = "";
    saamg_statistics_get_text(statistics, name, index, &value);
    return value;
}

static PetscErrorCode view_hierarchy(const Plugin *plugin, PetscViewer viewer)
{
    const saamg_statistics *s = saamg_hierarchy_statistics(plugin->hierarchy);
    bool is_recovered = strcmp(text(s, "near_nullspace", 0), "recovered") == 0;
    PetscFunctionBegin;
    PetscCall(PetscViewerASCIIPrintf(viewer, "method: %s on %s (%s)\n", text(s, "method", 0),
                                     text(s, "backend", 0), text(s, "device", 0)));
    PetscCall(PetscViewerASCIIPrintf(viewer, "block size: %.0f\n", number(s, "level_block", 0)));
    PetscCall(PetscViewerASCIIPrintf(viewer, "modes: from %s\n",
                                     is_recovered ? "coordinates recovered from the matrix"
                                                  : plugin->modes_source));
    PetscCall(PetscViewerASCIIPrintf(viewer, "set-ups: %d built, %d refreshed\n", plugin->builds,
                                     plugin->refreshes));
    PetscCall(PetscViewerASCIIPrintf(viewer, "complexity: grid %.3f, operator %.3f\n",
                                     number(s, "grid_complexity", 0),
                                     number(s, "operator_complexity", 0)));
    PetscCall(
        PetscViewerASCIIPrintf(viewer, "level    unknowns      nonzeros block ranks smoother\n"));
    for (int level = 0; level < number(s, "levels", 0); level++)
        PetscCall(PetscViewerASCIIPrintf(
            viewer, "%5d %11.0f %13.0f %5.0f %5.0f %s\n", level, number(s, "level_unknowns", level),
            number(s, "level_nonzeros", level), number(s, "level_block", level),
            number(s, "level_ranks", level), text(s, "level_smoother", level)));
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
    if (plugin->hierarchy)
        PetscCall(view_hierarchy(plugin, viewer));
    PetscFunctionReturn(PETSC_SUCCESS);
}
