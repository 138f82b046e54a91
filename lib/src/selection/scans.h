// A source has a scan for each level and promotion of each grid that it streams.
#ifndef WFI_SCANS_H
#define WFI_SCANS_H

#include "selection/types.h"

// Adds the scans that a source lacks. False if memory ran out.
bool wfi_scans_create(selection *sel, source *src);
// Ends a source's scans of one grid, or of all if it is NULL. They start again at the next tick.
void wfi_scans_end(selection *sel, source *src, const grid *g);
// Brings the pose into each grid's frame. Returns the most that a sector turned, as a chord of the unit
// sphere.
double wfi_scans_transform(source *src);

#endif
