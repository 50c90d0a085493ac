#include "report.h"

#include "world.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static double number(const saamg_statistics *statistics, const char *name, int index)
{
    double value;
    check_local(saamg_statistics_get(statistics, name, index, &value));
    return value;
}

static const char *text(const saamg_statistics *statistics, const char *name, int index)
{
    const char *value;
    check_local(saamg_statistics_get_text(statistics, name, index, &value));
    return value;
}

static void print_summary(const Arguments *arguments, const Share *share, const Results *r,
                          const saamg_statistics *s)
{
    printf("%s: %.0f elements, %.0f unknowns, %s\n", arguments->structure->name, r->elements,
           number(s, "unknowns", 0),
           arguments->storage == SAAMG_ASSEMBLED ? "assembled" : "matrix-free");
    printf("partition   %d ranks, edge cut %lld, imbalance %.3f, %lld halo nodes\n", world.size,
           (long long)share->edge_cut, share->imbalance, (long long)share->halo_nodes);
    printf("solve       %s on %s, %.0f levels, %.0f iterations, residual %.1e (%s)\n",
           text(s, "method", 0), text(s, "backend", 0), number(s, "levels", 0),
           number(s, "iterations", 0), number(s, "residual", 0), text(s, "reason", 0));
    printf("seconds     mesh %.2f, partition %.2f, set-up %.2f, solve %.2f\n", r->mesh_s,
           r->partition_s, r->setup_s, number(s, "solve_s", 0));
    printf("memory      %.0f MB at the peak\n", r->peak_bytes / 1e6);
    printf("load        %12.5e %12.5e %12.5e N\n", r->load[0], r->load[1], r->load[2]);
    printf("reaction    %12.5e %12.5e %12.5e N\n", r->reaction[0], r->reaction[1], r->reaction[2]);
    printf("largest     displacement %.4g mm, von Mises stress %.4g MPa\n",
           r->max_displacement * 1e3, r->max_von_mises / 1e6);
    printf("compliance  %.8g N m\n", r->compliance);
}

/* ---- JSON ---- */

static void print_text(const char *value)
{
    putchar('"');
    for (const unsigned char *c = (const unsigned char *)value; *c; c++)
        printf(*c < ' ' || *c > '~' || *c == '"' || *c == '\\' ? "\\u%04x" : "%c", *c);
    putchar('"');
}

static void print_number(double value)
{
    if (isfinite(value))
        printf("%.17g", value);
    else
        fputs("null", stdout);
}

static void print_key(const char *name)
{
    printf(",\n  \"%s\": ", name);
}

static void print_figure(const char *name, double value)
{
    print_key(name);
    print_number(value);
}

static void print_vector(const char *name, int count, const double *vector)
{
    print_key(name);
    for (int d = 0; d < count; d++) {
        fputs(d ? ", " : "[", stdout);
        print_number(vector[d]);
    }
    putchar(']');
}

static void print_statistic(const saamg_statistics *s, const char *name, int type, int scope)
{
    bool is_array = scope != SAAMG_ONCE;
    double count = is_array ? number(s, scope == SAAMG_PER_LEVEL ? "levels" : "cases", 0) : 1;
    print_key(name);
    fputs(is_array ? "[" : "", stdout);
    for (int k = 0; k < count; k++) {
        fputs(k ? ", " : "", stdout);
        if (type == SAAMG_TEXT)
            print_text(text(s, name, k));
        else if (type == SAAMG_FLAG)
            fputs(number(s, name, k) != 0 ? "true" : "false", stdout);
        else
            print_number(number(s, name, k));
    }
    fputs(is_array ? "]" : "", stdout);
}

static void print_json(const Arguments *arguments, const Share *share, const Results *r,
                       const saamg_statistics *s)
{
    const char *name;
    int type, scope;
    printf("{\n  \"status\": %d", r->status);
    print_key("message");
    print_text(r->message);
    for (int k = 0; saamg_statistic_describe(k, &name, &type, &scope, NULL) == SAAMG_OK; k++)
        if (strcmp(name, "setup_s") == 0)
            print_figure(name, r->setup_s);
        else
            print_statistic(s, name, type, scope);
    print_key("structure");
    print_text(arguments->structure->name);
    print_figure("div", arguments->div);
    print_figure("block", share->mesh.dim);
    print_figure("dim", share->mesh.dim);
    print_figure("dofs", number(s, "unknowns", 0));
    print_figure("elements", r->elements);
    print_figure("mesh_edge_cut", (double)share->edge_cut);
    print_figure("mesh_imbalance", share->imbalance);
    print_figure("mesh_halo_nodes", (double)share->halo_nodes);
    print_figure("mesh_s", r->mesh_s);
    print_figure("partition_s", r->partition_s);
    print_figure("peak_bytes", r->peak_bytes);
    print_vector("load", 3, r->load);
    print_vector("reaction", 3, r->reaction);
    print_figure("max_displacement", r->max_displacement);
    print_figure("max_von_mises", r->max_von_mises);
    print_figure("compliance", r->compliance);
    if (arguments->modes > 0) {
        print_vector("frequencies", arguments->modes, r->frequencies);
        print_figure("modes_s", r->modes_s);
    }
    puts("\n}");
}

void report(const Arguments *arguments, const Share *share, const Results *results,
            const saamg_statistics *statistics)
{
    (arguments->json ? print_json : print_summary)(arguments, share, results, statistics);
    for (int k = 0; !arguments->json && k < arguments->modes; k++)
        printf("Mode %d at %.6g Hz\n", k + 1, results->frequencies[k]);
    if (results->status != SAAMG_OK)
        fprintf(stderr, "structures: %s\n", results->message);
}
