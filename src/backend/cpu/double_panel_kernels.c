typedef double Real;
#define KERNEL_TABLE double_panel_kernels

#include "backend/cpu/panel_worker.h"
