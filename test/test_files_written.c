/* The writers of files. */
// ranks: 1 2 3
// wraps: pwrite
#include "api/context.h"
#include "io/write.h"
#include "support/folder.h"
#include "support/harness.h"
#include "support/readback.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const path = "file.mtx";
static bool disk_is_full;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
__typeof__(pwrite) __real_pwrite, __wrap_pwrite;

/* Every write is a short one. */
ssize_t __wrap_pwrite(int descriptor, const void *data, size_t bytes, off_t at)
{
    errno = ENOSPC;
    return disk_is_full ? -1 : __real_pwrite(descriptor, data, (bytes + 1) / 2, at);
}
// NOLINTEND(bugprone-reserved-identifier)

static const double awkward[] = {0.1, -1.0 / 3, -0.0, 4.9e-324, -1.7976931348623157e308, 1e100};

static int write_awkward(const char *name)
{
    double mine[6];
    int64_t rows = share_of(3), first = sum_before(rows);
    for (int64_t k = 0; k < 2 * rows; k++)
        mine[k] = awkward[k / rows * 3 + first + k % rows];
    return saamg_write_dense(world.context, name, rows, 2, rows ? mine : NULL);
}

TEST(tables_come_back_bit_for_bit)
{
    static const char *const names[] = {"file.mtx", "file.petsc"};
    for (int k = 0; k < LENGTH(names); k++) {
        CHECK(write_awkward(names[k]));
        expect_size(names[k], 3, 2);
        expect_table(names[k], 3, 2, awkward);
    }
    const int64_t integers[] = {7, -123456789012, 45};
    int64_t rows = share_of(3);
    CHECK(write_dense_integers(&world.context->comm, path, rows, 1, integers + sum_before(rows)));
    expect_table(path, 3, 1, (const double[]){7, -123456789012, 45});
}

/* The ranks take turns; they give the upper triangle. */
static int list_stiffness(void *data, EntrySink *sink)
{
    (void)data;
    for (int k = world.rank; k < 16; k += world.size)
        if (stiffness[k / 4][k % 4] != 0 && k / 4 <= k % 4)
            TRY(write_entry(sink, k / 4, k % 4, stiffness[k / 4][k % 4]));
    return SAAMG_OK;
}

TEST(matrices_come_back_bit_for_bit)
{
    call_begin(world.context);
    CHECK(write_sparse(&world.context->comm, path, (Outline){4, 4, true}, list_stiffness, NULL));
    expect_stiffness(path, 1);
}

TEST(only_a_whole_file_replaces_another)
{
    struct stat facts;
    folder_put(path, "%%MatrixMarket matrix array real general\n1 1\n42\n");
    assert_int_equal(chmod(path, 0640), 0);
    disk_is_full = world.rank == world.size - 1;
    int status = write_awkward(path);
    disk_is_full = false;
    CHECK_REFUSED(SAAMG_ERROR_FILE, status);
    CHECK_MESSAGE("No space left");
    CHECK_REFUSED(SAAMG_ERROR_FILE, write_awkward("absent/u.mtx"));
    CHECK_MESSAGE("cannot write it");
    CHECK_REFUSED(SAAMG_ERROR_ARGUMENT, write_awkward("file.txt"));
    CHECK_MESSAGE(".mtx or .petsc");
    expect_table(path, 1, 1, (const double[]){42});
    CHECK(write_awkward(path));
    assert_int_equal(stat(path, &facts), 0);
    assert_int_equal(facts.st_mode & 0777, 0640);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        IN_A_FOLDER(tables_come_back_bit_for_bit),
        IN_A_FOLDER(matrices_come_back_bit_for_bit),
        IN_A_FOLDER(only_a_whole_file_replaces_another),
    };
    return harness_run(argc, argv, tests, LENGTH(tests));
}
