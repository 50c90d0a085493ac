/* Checks and times the OpenCL backend beside the CPU backend. Run it on one host, a rank a core. */
#include "gpu_report.h"

#include "base/env.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char usage[] =
    "usage: mpiexec -n CORES gpu_report [FLAG VALUE]...\n"
    "  --only PART      kernels, beam2d, dam, elements, dynamics or lbeam; all of them\n"
    "  --seconds S      the budget, which the sizes grow to fill; 240\n"
    "  --unknowns N     this one size instead, in detail\n"
    "  --devices D      the most ranks on devices; one for each GPU\n"
    "  --set 'K=V ...'  more options for the runs on devices\n"
    "  --check N        only compare the kernels with the CPU, on a cube of N unknowns";

enum { CHECKED_UNKNOWNS = 6000 };

static const Study studies[] = {{"beam2d", "beam2d", model_beam2d, ASSEMBLED},
                                {"dam", "dam", model_dam, ASSEMBLED},
                                {"elements", "lbeam, matrix-free", model_lbeam, MATRIX_FREE},
                                {"dynamics", "lbeam, explicit dynamics", model_lbeam, DYNAMICS},
                                {"lbeam", "lbeam", model_lbeam, ASSEMBLED}};

typedef struct Arguments {
    double seconds, devices, unknowns, check;
    const char *settings, *only;
} Arguments;

static bool wants(const Arguments *a, const char *part)
{
    return !a->only || strcmp(a->only, part) == 0;
}

static bool parse(Arguments *a, int argc, char **argv)
{
    *a = (Arguments){.seconds = 240, .settings = ""};
    for (int k = 1; k + 1 < argc; k += 2) {
        double *number = strcmp(argv[k], "--seconds") == 0    ? &a->seconds
                         : strcmp(argv[k], "--devices") == 0  ? &a->devices
                         : strcmp(argv[k], "--unknowns") == 0 ? &a->unknowns
                         : strcmp(argv[k], "--check") == 0    ? &a->check
                                                              : NULL;
        char *rest;
        if (strcmp(argv[k], "--set") == 0)
            a->settings = argv[k + 1];
        else if (strcmp(argv[k], "--only") == 0)
            a->only = argv[k + 1];
        else if (!number || !((*number = strtod(argv[k + 1], &rest)) > 0 && *number < 1e9) || *rest)
            return false;
    }
    bool has_work = wants(a, "kernels");
    for (int k = 0; k < LENGTH(studies); k++)
        has_work |= wants(a, studies[k].name);
    return has_work && argc % 2 == 1;
}

/* Returns how many devices the ranks are dealt: the GPUs, or all if there is none. */
static int list_devices(Report *report)
{
    double memory[2] = {INFINITY, INFINITY}; /* of the other devices, and of the GPUs */
    int count, gpus = 0;
    CHECK(saamg_device_count(world.context, &count));
    for (int k = 0; k < count; k++) {
        const char *text;
        CHECK(saamg_device_describe(world.context, k, &text));
        SAY("device %d: %s\n", k, text);
        bool is_gpu = strstr(text, "): GPU,") != NULL;
        memory[is_gpu] = fmin(memory[is_gpu], 0x1p30 * strtod(strstr(text, "units,") + 6, NULL));
        gpus += is_gpu;
    }
    report->device_memory = memory[gpus > 0];
    if (gpus == 0)
        SAY("There is no GPU here, so no figure below is a GPU's.\n");
    return gpus ? gpus : count;
}

static void add_party(Report *report, int ranks, bool on_device, const char *settings)
{
    Party *party = &report->party[report->parties++];
    *party = (Party){.ranks = ranks, .on_device = on_device};
    snprintf(party->name, sizeof party->name, "%d %s%s", ranks, on_device ? "device" : "core",
             ranks > 1 ? "s" : "");
    snprintf(party->settings, sizeof party->settings, "backend=%s method=amg %s",
             on_device ? "opencl" : "cpu", settings);
    MPI_Comm comm;
    MPI_Comm_split(MPI_COMM_WORLD, world.rank < ranks ? 0 : MPI_UNDEFINED, 0, &comm);
    if (comm == MPI_COMM_NULL)
        return;
    party->team = team_create(comm);
    if (!on_device)
        return;
    party->queue = own_queue(&party->team, 0);
    CHECK_ON(party->team.context, saamg_context_set_queue(party->team.context, party->queue));
    clReleaseCommandQueue(party->queue);
}

bool party_begin(const Party *party)
{
    if (party->team.context)
        world = party->team;
    return party->team.context != NULL;
}

void party_end(const Report *report)
{
    MPI_Request request;
    world = report->everyone;
    MPI_Ibarrier(world.comm, &request);
    for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), !done;)
        usleep(2000);
}

/* This also builds each party's programs, which then count in no set-up. */
static bool check(const Report *report, int first_party, Model model)
{
    bool agree = true;
    for (int k = first_party; k < report->parties; k++) {
        SAY("%s on %s, against the CPU:", model.name, report->party[k].name);
        if (party_begin(&report->party[k]))
            agree &= kernels_agree(&model, &report->party[k]);
        party_end(report);
    }
    model_free(&model);
    return team_max(&world, !agree) == 0;
}

static bool run(Report *report, const Arguments *a)
{
    enum { LBEAM = LENGTH(studies) - 1, LBEAM_SHARES = 4 };
    double end = clock_seconds() + a->seconds;
    if (a->check) {
        int cells = (int)fmax(2, round(cbrt(a->check / 3)) - 1);
        Model cube = model_box((int[]){cells, cells, cells}, (double[]){1, 1, 1}, 0.3);
        return check(report, report->parties - 1, cube);
    }
    bool agree = true;
    for (int k = 0; k <= LBEAM; k++)
        if (wants(a, "kernels") ? studies[k].job == ASSEMBLED : wants(a, studies[k].name))
            agree &= check(report, ONE_DEVICE, studies[k].make(CHECKED_UNKNOWNS));
    report->cusparse_s = a->seconds / (a->only && a->unknowns ? 4 : 40);
    for (int k = 0; k <= LBEAM; k++) {
        int shares = a->only || k == LBEAM ? 1 : LBEAM - k + LBEAM_SHARES;
        if (!wants(a, studies[k].name))
            continue;
        if (a->unknowns)
            study_one_size(report, &studies[k], (int)a->unknowns);
        else
            study_sizes(report, &studies[k], (end - clock_seconds()) / shares);
    }
    return agree;
}

static bool make_report(const Arguments *a)
{
    Report report = {world};
    double start = clock_seconds();
    int found = list_devices(&report),
        devices = MIN(world.size, a->devices ? (int)a->devices : found);
    add_party(&report, world.size, false, "");
    add_party(&report, 1, false, "");
    for (int ranks = 1; ranks < devices && report.parties < MOST_PARTIES - 1; ranks *= 2)
        add_party(&report, ranks, true, a->settings);
    add_party(&report, MAX(devices, 1), true, a->settings);
    bool agree = run(&report, a);
    SAY("\n%s; %.0f s in all.\n", agree ? "The kernels agree with the CPU" : "KERNELS ARE WRONG",
        clock_seconds() - start);
    for (int k = 0; k < report.parties; k++)
        if (report.party[k].team.context) {
            saamg_context_destroy(report.party[k].team.context);
            MPI_Comm_free(&report.party[k].team.comm);
        }
    return agree;
}

int main(int argc, char **argv)
{
    int threading;
    Arguments arguments;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    world = team_create(MPI_COMM_WORLD);
    int status = !parse(&arguments, argc, argv) ? 2 : !make_report(&arguments);
    if (status == 2)
        SAY("%s\n", usage);
    saamg_context_destroy(world.context);
    MPI_Finalize();
    return status;
}
