// Which cell loads next.
#ifndef WFI_REQUESTS_H
#define WFI_REQUESTS_H

#include "state.h"

// Gives the best waiting cell that has room a ticket, if the budgets allow another load.
bool wfi_request_next(wf_streamer *s);

#endif
