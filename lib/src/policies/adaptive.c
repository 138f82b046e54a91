#include "wayfar/adaptive.h"

#include "support/vec.h"

// A cell that the source is not nearing still falls due, as if at a walk: the source may turn.
static const double least_closing_m_s = 5;
// What a load costs apart from its bytes: about a hard disk's seek.
static const double fixed_cost_bytes = 5e5;

static double needed_within(const wf_sight *sight, const wf_candidate *cell) {
    double seen_m = least(cell->largest_m, cell->cover_error_m) * sight->seen_from;
    return least(greatest(seen_m, cell->cell.level == 0 ? sight->full_within_m : 0), sight->distance_m);
}

static void ranges(void *user, wf_candidate *cells, int32_t count) {
    const wf_adaptive *settings = user;
    for (int32_t i = 0; i < count; i++)
        cells[i].range_m = needed_within(&settings->sight, &cells[i]) + settings->margin_m;
}

static int32_t predict(void *user, double now_s, const wf_viewer *viewers, int32_t viewer_count,
                       wf_prediction *predictions, int32_t room) {
    (void)now_s;
    const wf_adaptive *settings = user;
    int32_t count = viewer_count < room ? viewer_count : room;
    for (int32_t i = 0; i < count; i++) {
        double lead_s =
            vec_length(viewers[i].velocity) <= settings->max_speed_m_s ? settings->lookahead_s : 0;
        predictions[i] = (wf_prediction){vec_add(viewers[i].position, vec_scale(viewers[i].velocity, lead_s)),
                                         lead_s, i, true};
    }
    return count;
}

// Negative, and the lower the more error the cell removes for its cost. `instead_m` is the error without it.
static double by_worth(const wf_sight *sight, const wf_candidate *cell, double instead_m) {
    if (cell->cell.level == 0 && cell->distance_m <= sight->full_within_m) return -1e9 + cell->distance_m;
    // An area of error, so that a wide proxy counts for all that it covers.
    double error_m = least(least(cell->largest_m, cell->width_m), instead_m);
    double distance_m = greatest(cell->distance_m, cell->width_m / 2);
    return -error_m * cell->width_m / (distance_m * distance_m) / ((double)cell->bytes + fixed_cost_bytes);
}

static void rank(void *user, wf_candidate *cells, int32_t count) {
    const wf_adaptive *settings = user;
    for (wf_candidate *cell = cells; cell < cells + count; cell++) {
        double slack_m = cell->distance_m - needed_within(&settings->sight, cell);
        if (slack_m <= 0 && settings->cover_first)
            cell->score = by_worth(&settings->sight, cell, cell->shown_error_m);
        else if (settings->by_deadline)
            cell->score = slack_m / greatest(cell->closing_m_s, least_closing_m_s);
    }
}

// What shows changes as cells are evicted, and velocity as the source turns. A score that used either would
// have two cells evict each other by turns.
static void evict(void *user, wf_candidate *cells, int32_t count) {
    const wf_adaptive *settings = user;
    for (wf_candidate *cell = cells; cell < cells + count; cell++) {
        if (!cell->wanted) continue;
        double slack_m = cell->distance_m - needed_within(&settings->sight, cell);
        cell->score = slack_m <= 0 && settings->cover_first
                          ? by_worth(&settings->sight, cell, cell->cover_error_m)
                          : slack_m;
    }
}

wf_policy wf_adaptive_policy(wf_adaptive *settings) {
    bool orders = settings->by_deadline || settings->cover_first;
    return (wf_policy){.version = WF_POLICY_VERSION,
                       .user = settings,
                       .predict = settings->lookahead_s > 0 ? predict : NULL,
                       .ranges = settings->content_ranges ? ranges : NULL,
                       .rank = orders ? rank : NULL,
                       .evict = orders ? evict : NULL};
}
