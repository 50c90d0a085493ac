typedef float Real;
#define KERNEL_TABLE single_panel_kernels

#include "backend/cpu/panel_worker.h"
