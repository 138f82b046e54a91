// Judges objects: which pop, and which are missing. The cost follows what changes, not the world's size.
#ifndef SIM_OBJECTS_H
#define SIM_OBJECTS_H

#include "judge/eye.h"
#include "partition/partition.h"

typedef struct object_judge object_judge;

// `grids` are the policy's.
object_judge *sim_objects_create(const sim_partition *partition, const sim_grid *grids, const eye *e);
void sim_objects_destroy(object_judge *judge);

// Each show and each hide flips a cell, so a reload's swap changes nothing.
void sim_objects_flip(object_judge *judge, int32_t cell);
void sim_objects_want(object_judge *judge, int32_t cell, bool wanted);

// The objects of a data layer that is off are not in the world: they neither pop nor are missing.
void sim_objects_switch_layer(object_judge *judge, int32_t layer, bool on);

// Ends a frame's changes, and reports their pops if there is a reporter.
void sim_objects_settle(object_judge *judge, const reporter *out);
tally sim_objects_missing(object_judge *judge, const reporter *out);
bool sim_objects_unready(object_judge *judge);

#endif
