/* The start of every program. The host defines Real, the size GROUP of a work-group, the shape
 * HEIGHT by WIDTH of a block, and IS_WIDE. Factors come as doubles in either precision. */
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
/* Static, or a copy that takes its arrays by address would stay beside the inlined ones. */
#define INLINE static inline __attribute__((always_inline))
#define UNROLLED_FOR _Pragma("unroll") for

/* Opens a kernel that has a work-item k for each of `count` things. */
#define ITEM(k, count)                                                                             \
    long k = get_global_id(0);                                                                     \
    if (k >= (count))                                                                              \
    return

/* Arrays that no other parameter of the kernel writes to, or reads. */
typedef global const int *restrict Ints;
typedef global int *restrict NewInts;

/* The first place from `begin` up to `end` of an ascending list that has no less than `value`. */
int lower_bound(Ints list, int begin, int end, int value)
{
    while (begin < end) {
        int middle = begin + (end - begin) / 2;
        if (list[middle] < value)
            begin = middle + 1;
        else
            end = middle;
    }
    return begin;
}

/* Row i of a level's lines has the nodes of i's line, of which the first is its leader. Both arrays
 * are NULL if each node is on its own. */
#define LINES Ints line_start, Ints line_members
#define LINE_SIZE(i) (line_start ? line_start[(i) + 1] - line_start[i] : 1)
#define LINE_MEMBER(i, m) (line_start ? line_members[line_start[i] + (m)] : (int)(i))

/* As in src/base/idmap.h. */
ulong scramble(ulong x)
{
    x = (x + 1) * 0x9e3779b97f4a7c15UL;
    x = (x ^ x >> 32) * 0xd6e8feb86659fd93UL;
    return x ^ x >> 32;
}

/* An entry of a vector: of a plain one, or of all eight columns of a panel. */
#define PANEL_WIDTH 8
#if IS_WIDE
#define JOIN(a, b) a##b
#define EIGHT(type) JOIN(type, 8)
#define CONVERT(type) JOIN(convert_, type)
typedef EIGHT(Real) Reals;
typedef double8 Doubles;
typedef long8 Truths;
#define TO_REALS CONVERT(EIGHT(Real))
#define TO_DOUBLES convert_double8
#define LANE_BITS ((long8)(1, 2, 4, 8, 16, 32, 64, 128))
#else
typedef Real Reals;
typedef double Doubles;
typedef int Truths;
#define TO_REALS (Real)
#define TO_DOUBLES (double)
#define LANE_BITS 1
#endif

/* The sum of the group's shares, always in the same order. Only work-item 0 gets it. */
Doubles group_sum(Doubles share, local Doubles *shares)
{
    int item = get_local_id(0);
    shares[item] = share;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < 16)
        for (int k = item + 16; k < GROUP; k += 16)
            shares[item] += shares[k];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item == 0)
        for (int k = 1; k < 16; k++)
            shares[0] += shares[k];
    return item == 0 ? shares[0] : (Doubles)0;
}

void leave_partial_sum(Doubles share, local Doubles *shares, global Doubles *partial)
{
    Doubles sum = group_sum(share, shares);
    if (get_local_id(0) == 0)
        partial[get_group_id(0)] = sum;
}

/* For the formulas that are both C and OpenCL C. */
typedef double Number;
#define ROOT sqrt
#define FORMULA INLINE
#define GLOBAL global
#define MIN min
#define MAX max
typedef int Offset;
typedef struct Edge {
    int node;
} Edge;
