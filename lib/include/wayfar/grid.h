// Grids, their levels, and what a host says about a cell.
#ifndef WAYFAR_GRID_H
#define WAYFAR_GRID_H

#include "wayfar/space.h"

#ifdef __cplusplus
extern "C" {
#endif

#define WF_MAX_LEVELS 32
#define WF_MAX_PROMOTION 31
#define WF_MAX_GRIDS 4096

// Level 0 is full detail, and each level above holds proxies for the one below. Objects too big for a
// level's cells go into cells 2^promotion times as wide. x, y and z are those of the cell's site.
typedef struct wf_cell {
    int64_t x, y, z;
    uint16_t grid;
    uint8_t level, promotion;
} wf_cell;

typedef enum wf_swap {
    WF_SWAP_OVERLAY, // each cell is wanted by its own distance; the host masks a proxy under finer content
    WF_SWAP_REPLACE  // siblings are wanted by their parent's distance, and swap with it together
} wf_swap;

typedef enum wf_distance {
    WF_DISTANCE_NEAREST, // to the cell's box or patch
    WF_DISTANCE_CENTER,
    WF_DISTANCE_CONTENT, // to wf_cell_info.content; not on a sphere
    WF_DISTANCE_RING     // whole cells from the source's cell, times the width; not on a sphere
} wf_distance;

// A cell is wanted on screen within range_m, and in memory within range_m + preload_m. It stays so for
// hysteresis_m further. Any values from 0 up are valid.
typedef struct wf_level_def {
    int32_t cell_factor; // times as wide as the level below: a power of two, at most 8 under replace
    double range_m;      // INFINITY only on a sphere or within bounds
    double preload_m, hysteresis_m;
    double error_m;      // a proxy's geometric error; only policies read it
    uint32_t promotions; // bit k is set if cells of promotion k may exist
} wf_level_def;

typedef struct wf_grid_def {
    wf_space space;
    wf_swap swap;
    wf_distance distance;
    wf_box bounds;         // in the space's frame: no cell lies wholly outside. A sphere ignores it.
    double linger_s;       // a loaded cell stays in memory this long after it was last wanted
    int32_t warmup_frames; // a cell keeps showing this long after a coarser stand-in is ready
    int32_t group;         // 0 to 63, for wf_source_def.groups
    bool enabled;
    int32_t level_count;
    wf_level_def levels[WF_MAX_LEVELS]; // levels[0].cell_factor is ignored
} wf_grid_def;

// An endless plane of 128 m cells with one level and a range of 256 m. Levels past the first are filled in
// with a factor of 2 and a range of 0.
WF_API wf_grid_def wf_default_grid(void);

// The scale of a level's unpromoted cells.
WF_API int32_t wf_level_scale(const wf_grid_def *grid, int32_t level);

WF_API wf_site wf_cell_site(const wf_grid_def *grid, wf_cell cell);

// The narrowest cell one level up that contains this one, which must not be of the top level.
WF_API wf_cell wf_cell_parent(const wf_grid_def *grid, wf_cell cell);

// The host's description of a cell. It arrives filled in as an existing cell of one step and no bytes.
typedef struct wf_cell_info {
    bool exists;          // a cell that holds nothing is never loaded
    int32_t steps;        // activation steps: one for each object, one for a proxy
    int64_t bytes;        // an estimate, until a load reports the true size
    int64_t shared_bytes; // the most that a load adds to wf_set_external_bytes; there must be room for it
    double largest_m;     // the size of its largest object; only policies read it
    wf_box content;       // in the space's frame; cut off half a width beyond the cell
    uint64_t user;        // comes back in commands
    double proxyless_m;   // the size of its largest object that has no proxy; only policies read it
} wf_cell_info;

#ifdef __cplusplus
}
#endif
#endif
