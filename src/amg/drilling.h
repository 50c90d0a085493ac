/* The mode that rigid bodies lack in a shell whose drilling rotation is free: every node turns
 * about its normal, and none moves. */
#ifndef AMG_DRILLING_H
#define AMG_DRILLING_H

#include "backend/setup.h"

/* Local, for a structure on the host. Appends it to the level's modes. */
int modes_add_drilling(LevelMatrix *level);

#endif
