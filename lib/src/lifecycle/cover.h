// The cover rule: nothing is drawn twice, and content is not hidden before a wanted stand-in can show.
#ifndef WFI_COVER_H
#define WFI_COVER_H

#include "lifecycle/states.h"

// Shows and hides all that the rule allows. What it holds back gets another look in the next pass.
void wfi_update_cover(lifecycle *life);

#endif
