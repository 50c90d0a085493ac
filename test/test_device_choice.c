/* Which device a rank takes, on hosts that the wrappers make up. Each device has a platform of its
 * own. */
// ranks: 1 2
// wraps: clGetPlatformIDs clGetPlatformInfo clGetDeviceIDs clGetDeviceInfo
#include "support/harness.h"

#include "api/context.h"

#include <stdio.h>
#include <string.h>

#if HAVE_OPENCL
#include "backend/opencl/platform.h"

typedef struct Fake {
    enum { PROCESSOR, INTEGRATED, CARD, CARD_WITHOUT_DOUBLES, DEAD_DEVICE, DEAD_PLATFORM } kind;
    cl_ulong gibibytes;
} Fake;

static Fake host[5];
static cl_uint platforms;

#define HOST(...)                                                                                  \
    (platforms = LENGTH(((Fake[]){__VA_ARGS__})),                                                  \
     memcpy(host, (Fake[]){__VA_ARGS__}, platforms * sizeof *host))

// NOLINTBEGIN(bugprone-reserved-identifier)
__typeof__(clGetPlatformIDs) __wrap_clGetPlatformIDs;
cl_int __wrap_clGetPlatformIDs(cl_uint room, cl_platform_id *ids, cl_uint *count)
{
    for (cl_uint k = 0; k < room; k++)
        ids[k] = (cl_platform_id)&host[k];
    if (count)
        *count = platforms;
    return CL_SUCCESS;
}

__typeof__(clGetPlatformInfo) __wrap_clGetPlatformInfo;
cl_int __wrap_clGetPlatformInfo(cl_platform_id id, cl_platform_info what, size_t size, void *answer,
                                size_t *length)
{
    (void)id, (void)what, (void)length;
    memset(answer, 0, size);
    return CL_SUCCESS;
}

__typeof__(clGetDeviceIDs) __wrap_clGetDeviceIDs;
cl_int __wrap_clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room,
                             cl_device_id *ids, cl_uint *count)
{
    (void)type;
    if (((const Fake *)platform)->kind == DEAD_PLATFORM)
        return CL_INVALID_PLATFORM;
    if (room)
        *ids = (cl_device_id)platform;
    else
        *count = 1;
    return CL_SUCCESS;
}

__typeof__(clGetDeviceInfo) __wrap_clGetDeviceInfo;
cl_int __wrap_clGetDeviceInfo(cl_device_id id, cl_device_info what, size_t size, void *answer,
                              size_t *length)
{
    const Fake *fake = (const Fake *)id;
    (void)length;
    memset(answer, 0, size);
    if (what == CL_DEVICE_TYPE)
        *(cl_device_type *)answer =
            fake->kind == PROCESSOR ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU;
    if (what == CL_DEVICE_DOUBLE_FP_CONFIG)
        *(cl_device_fp_config *)answer = fake->kind != CARD_WITHOUT_DOUBLES;
    if (what == CL_DEVICE_HOST_UNIFIED_MEMORY)
        *(cl_bool *)answer = fake->kind < CARD;
    if (what == CL_DEVICE_GLOBAL_MEM_SIZE)
        *(cl_ulong *)answer = fake->gibibytes << 30;
    return fake->kind == DEAD_DEVICE ? CL_INVALID_DEVICE : CL_SUCCESS;
}
// NOLINTEND(bugprone-reserved-identifier)

static int taken_by(const Team *team)
{
    DeviceFacts facts;
    call_begin(team->context);
    CHECK_ON(team->context, platform_choose(&facts, &team->context->comm, -1));
    return (int)((const Fake *)facts.id - host);
}

TEST(a_broken_driver_hides_no_other)
{
    int count;
    HOST({DEAD_PLATFORM}, {DEAD_DEVICE}, {CARD, 8}, {DEAD_PLATFORM});
    CHECK(saamg_device_count(world.context, &count));
    CHECK_EQUAL(count, 1);
    CHECK_EQUAL(taken_by(&world), 2);
}

TEST(a_broken_driver_is_named_if_there_is_no_other)
{
    int count;
    HOST({DEAD_PLATFORM});
    CHECK_STATUS(SAAMG_ERROR_DEVICE, saamg_device_count(world.context, &count));
    CHECK_MESSAGE("clGetDeviceIDs");
}

TEST(large_cards_come_first)
{
    HOST({PROCESSOR, 256}, {INTEGRATED, 64}, {CARD, 2}, {CARD, 24}, {CARD_WITHOUT_DOUBLES, 96});
    CHECK_EQUAL(taken_by(&world), 3);
    HOST({INTEGRATED, 64}, {CARD, 16}, {CARD, 24});
    CHECK_EQUAL(taken_by(&world), 1 + world.rank % 2);
    HOST({PROCESSOR, 256}, {INTEGRATED, 8});
    CHECK_EQUAL(taken_by(&world), 1);
}

/* The ranks come one after another, so a collective call among them would hang. */
TEST(ranks_on_their_own_take_devices_in_turn)
{
    HOST({CARD, 16}, {CARD, 16});
    for (int rank = 0; rank < world.size; rank++) {
        if (rank == world.rank) {
            Team alone = team_create(MPI_COMM_SELF);
            CHECK_EQUAL(taken_by(&alone), rank % 2);
            saamg_context_destroy(alone.context);
        }
        team_sum(&world, 0);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_broken_driver_hides_no_other),
        cmocka_unit_test(a_broken_driver_is_named_if_there_is_no_other),
        cmocka_unit_test(large_cards_come_first),
        cmocka_unit_test(ranks_on_their_own_take_devices_in_turn),
    };
    return harness_run(argc, argv, tests, LENGTH(tests));
}
#else
int main(void)
{
    return puts("skipped: built with OPENCL=0") < 0;
}
#endif
