// The tree of probes under each scan. It finds new cells in the same way in every space: a wide site opens
// into its parts when it comes within reach, and closes when it has left.
#ifndef WFI_PROBES_H
#define WFI_PROBES_H

#include "selection/types.h"

// The pool must have room for one probe.
void wfi_probe_start_root(selection *sel, scan *sc);
// Takes a probe and its parts out of every count. They stay in the wheel, and are freed when they wake.
void wfi_probe_end(selection *sel, probe *p);

// Runs a source's due tests, given the tick's status so far, and returns its status after them. Those that an
// error stops stay due.
wf_status wfi_run_due_probes(selection *sel, source *src, wf_status status);

#endif
