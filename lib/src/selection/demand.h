// From counts of sources to what each cell is wanted for.
#ifndef WFI_DEMAND_H
#define WFI_DEMAND_H

#include "selection/types.h"

// Finds or adds a cell, for which the table must have room. One that does not exist is added only if
// `even_if_empty`, or as an ancestor.
node *wfi_find_or_add(selection *sel, const grid *g, wf_cell cell, bool even_if_empty);

// Gives every child of `n`, and of its ancestors, a node. False if memory ran out.
bool wfi_family_add(selection *sel, node *n);
// Has a family listed again, with any new member.
void wfi_family_forget(selection *sel, node *n);

// Sets the thresholds that a leaf is inside, and counts it towards them.
void wfi_set_inside(selection *sel, probe *leaf, uint8_t inside);

// Turns the changed counts into the list `wants`.
void wfi_resolve_demands(selection *sel);

// The cell's range: its level's, unless the policies have lowered it.
double wfi_cell_range(const node *n);
// Asks the policies for the range of every cell that awaits one.
void wfi_set_ranges(selection *sel);

#endif
