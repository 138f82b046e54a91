// One walk over every cell and content, for tests. It restates the rules apart from what enforces them.
#ifndef WFI_VALIDATE_H
#define WFI_VALIDATE_H

#include "lifecycle/states.h"

// NULL, or the first broken rule.
const char *wfi_lifecycle_validate(const lifecycle *life);

#endif
