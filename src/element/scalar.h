/* The formulas, for one element at a time. */
#ifndef ELEMENT_SCALAR_H
#define ELEMENT_SCALAR_H

#include "base/isa.h"
#include "element/mesh.h"

#include <math.h>

typedef double Number;
#define ROOT sqrt
#define FORMULA KERNEL
#include "element/formulas.h"

#endif
