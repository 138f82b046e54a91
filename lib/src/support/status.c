#include "wayfar/base.h"

const char *wf_status_text(wf_status status) {
    switch (status) {
    case WF_OK: return "done";
    case WF_FAILED: return "the load failed";
    case WF_INVALID: return "an argument is out of range or not a number";
    case WF_STALE: return "the source or ticket has ended";
    case WF_OUT_OF_MEMORY: return "out of memory";
    case WF_TOO_MANY: return "too many grids, sources, policies or cells in range";
    }
    return "unknown status";
}
