/* Stands in for SPOOLES's header of this name. CalculiX's spooles.h needs only these types from it,
 * and the files that include that rely on it for the C library. The build makes the others empty.
 */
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
