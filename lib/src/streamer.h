// What the adapter needs of a streamer, beyond the public functions.
#ifndef WFI_STREAMER_H
#define WFI_STREAMER_H

#include "support/memory.h"
#include "wayfar/streamer.h"

// What it allocates counts in wf_stats.core_bytes.
allocator *wfi_streamer_allocator(wf_streamer *s);

#endif
