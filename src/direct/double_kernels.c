typedef double Real;

#include "direct/factor_worker.h"
#include "direct/solve_worker.h"

const PanelKernels ISA_NAME(double_factor_kernels) = {
    set_block, subtract, factor_top, divide, forward, backward, forward_top, backward_top};
