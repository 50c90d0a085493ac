/* -pc_saamg_NAME VALUE sets the library's option NAME. */
#include "plugin.h"

#include <stdlib.h>
#include <string.h>

/* The options of the library's own CG, which a hierarchy does not have. */
static const char *ksp_counterpart(const char *name)
{
    static const char *const pairs[][2] = {{"rtol", "rtol"},
                                           {"atol", "atol"},
                                           {"max_iterations", "max_it"},
                                           {"first_guess", "initial_guess_nonzero"}};
    for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(pairs); k++)
        if (strcmp(name, pairs[k][0]) == 0)
            return pairs[k][1];
    return NULL;
}

static PetscErrorCode set_option(Plugin *plugin, int index, const char *value)
{
    const char *name;
    PetscFunctionBegin;
    saamg_option_describe(index, &name, NULL, NULL, NULL);
    PetscCall(plugin_check(plugin, saamg_options_set(plugin->options, name, value)));
    if (strcmp(name, "threads") == 0)
        PetscCall(plugin_check(
            plugin, saamg_context_set_threads(plugin->context, (int)strtod(value, NULL))));
    PetscCall(PetscStrncpy(plugin->settings[index], value, SETTING_SIZE));
    plugin->is_stale = true;
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode options_create(Plugin *plugin)
{
    const char *name;
    PetscFunctionBegin;
    PetscCall(plugin_check(plugin, saamg_options_create(plugin->context, &plugin->options)));
    while (saamg_option_describe(plugin->option_count, NULL, NULL, NULL, NULL) == SAAMG_OK)
        plugin->option_count++;
    PetscCall(PetscCalloc1(plugin->option_count, &plugin->settings));
    plugin->has_safety_net = PETSC_TRUE;
    /* A cycle in float is linear only to float's rounding. CG bears that, but GMRES, which is
     * PETSc's default, would report convergence at a residual far above its tolerance. */
    for (int k = 0; saamg_option_describe(k, &name, NULL, NULL, NULL) == SAAMG_OK; k++)
        if (strcmp(name, "precision") == 0)
            PetscCall(set_option(plugin, k, "double"));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_option(Plugin *plugin, int index, OptionItems PetscOptionsObject)
{
    const char *name, *fallback, *range, *help;
    char flag[SETTING_SIZE], text[512], value[SETTING_SIZE] = "";
    const char *setting = plugin->settings[index];
    PetscBool is_set;
    PetscFunctionBegin;
    saamg_option_describe(index, &name, &fallback, &range, &help);
    if (ksp_counterpart(name))
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(PetscSNPrintf(flag, sizeof flag, "-pc_saamg_%s", name));
    PetscCall(PetscSNPrintf(text, sizeof text, "%s [%s]", help, range));
    PetscCall(PetscOptionsString(flag, text, "saamg_options_set", *setting ? setting : fallback,
                                 value, sizeof value, &is_set));
    if (is_set && (!*value || strcmp(value, setting) != 0))
        PetscCall(set_option(plugin, index, value));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Whatever is left unread under our prefix is a mistake, and the library knows the nearest name. */
static PetscErrorCode refuse_others(PC pc)
{
    Plugin *plugin = pc->data;
    PetscOptions database = ((PetscObject)pc)->options;
    const char *prefix;
    char start[256], name[SETTING_SIZE] = "", **names, **values;
    PetscInt count;
    PetscFunctionBegin;
    PetscCall(PCGetOptionsPrefix(pc, &prefix));
    PetscCall(PetscSNPrintf(start, sizeof start, "%spc_saamg_", prefix ? prefix : ""));
    PetscCall(PetscOptionsLeftGet(database, &count, &names, &values));
    for (PetscInt k = 0; k < count; k++)
        if (strncmp(names[k], start, strlen(start)) == 0)
            PetscCall(PetscStrncpy(name, names[k] + strlen(start), sizeof name));
    PetscCall(PetscOptionsLeftRestore(database, &count, &names, &values));
    PetscCheck(!ksp_counterpart(name), plugin->comm, PETSC_ERR_ARG_WRONG,
               "saamg: the KSP does the iterations; use -ksp_%s instead of -%s%s",
               ksp_counterpart(name), start, name);
    if (*name)
        PetscCall(plugin_check(plugin, saamg_options_set(plugin->options, name, "")));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode options_read(PC pc, OptionItems PetscOptionsObject)
{
    Plugin *plugin = pc->data;
    PetscFunctionBegin;
    PetscOptionsHeadBegin(PetscOptionsObject, "saamg options");
    for (int k = 0; k < plugin->option_count; k++)
        PetscCall(read_option(plugin, k, PetscOptionsObject));
    PetscCall(PetscOptionsBool("-pc_saamg_rebuild", "Aggregate anew when only the values change",
                               "saamg_hierarchy_update", plugin->always_rebuild,
                               &plugin->always_rebuild, NULL));
    PetscCall(PetscOptionsBool("-pc_saamg_safety_net", "Let the library's solver end a stall",
                               "saamg_solver_solve", plugin->has_safety_net,
                               &plugin->has_safety_net, NULL));
    PetscCall(refuse_others(pc));
    PetscOptionsHeadEnd();
    PetscFunctionReturn(PETSC_SUCCESS);
}
