/* Stands in for the headers of SPOOLES, which CalculiX includes but of which its callers of the
 * solver need only these names. */
#ifndef CALCULIX_SPOOLES_MISC_H
#define CALCULIX_SPOOLES_MISC_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct ETree ETree;
typedef struct FrontMtx FrontMtx;
typedef struct IV IV;
typedef struct SolveMap SolveMap;
typedef struct SubMtxManager SubMtxManager;

#endif
