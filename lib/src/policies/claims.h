// Who wants a cell, and from how far. Selection answers and the scheduler asks, and neither knows the other.
#ifndef WFI_CLAIMS_H
#define WFI_CLAIMS_H

#include "space/cell_table.h"

typedef struct pose {
    wf_vec3 position, direction;
} pose;

// What ranking may know of a source.
typedef struct claimant {
    pose pose; // as the streamer last looked at it
    wf_vec3 velocity;
    double share;
    uint32_t index; // small, and different among live sources
} claimant;

// Of the sources that want a cell or, if none does, of all that stream its grid. A family shares one.
typedef struct claim {
    const claimant *nearest; // NULL if there is no source
    double distance_m;
    double lead_s;    // the least
    int32_t priority; // the highest
} claim;

typedef struct claim_reader {
    const void *user;
    claim (*claim_on)(const void *user, const node *n);
    void (*prefetch_claim)(const node *n);
    double (*range_of)(const node *n);
} claim_reader;

// How claims have changed.
typedef struct claim_changes {
    slot_set cells;      // that a source has begun or ceased to want
    double travel_m;     // the farthest that any source has moved, which bounds the change in other distances
    bool all;            // any claim may have changed in any way
    bool reshuffled;     // cells may have changed places enough to give starved ones another try
    bool claimant_ended; // pointers to claimants are no longer valid
} claim_changes;

#endif
