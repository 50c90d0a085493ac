/* The start of every program. The host defines Real, the size GROUP of a work-group, the shape
 * HEIGHT by WIDTH of a block, and IS_WIDE. Factors come as doubles in either precision. */
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
/* Static, or a copy that takes its arrays by address would stay beside the inlined ones. Its
 * parameters must not be restrict, which Oclgrind cannot follow into the caller. */
#define INLINE static inline __attribute__((always_inline))
#define UNROLLED_FOR _Pragma("unroll") for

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

/* For the elements' formulas. */
typedef double Number;
#define ROOT sqrt
#define FORMULA INLINE
