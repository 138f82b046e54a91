#include "record/tables.h"

#define COLUMN(row, type, name, unit, meaning) \
    {#name, #type, unit, meaning, offsetof(row, name), sizeof(type)},
#define FRAME_COLUMN(...) COLUMN(sim_frame_row, __VA_ARGS__)
#define EVENT_COLUMN(...) COLUMN(sim_event_row, __VA_ARGS__)
#define POP_COLUMN(...) COLUMN(sim_pop_row, __VA_ARGS__)
#define SPAN_COLUMN(...) COLUMN(sim_span_row, __VA_ARGS__)

static const sim_column frames[] = {SIM_FRAME_COLUMNS(FRAME_COLUMN)};
static const sim_column events[] = {SIM_EVENT_COLUMNS(EVENT_COLUMN)};
static const sim_column pops[] = {SIM_POP_COLUMNS(POP_COLUMN)};
static const sim_column spans[] = {SIM_SPAN_COLUMNS(SPAN_COLUMN)};

const sim_layout *sim_table_layout(sim_table_id table) {
    static const sim_layout layouts[SIM_TABLES] = {
        [SIM_FRAMES] = {"frames", frames, sizeof frames / sizeof *frames, sizeof(sim_frame_row)},
        [SIM_EVENTS] = {"events", events, sizeof events / sizeof *events, sizeof(sim_event_row)},
        [SIM_POPS] = {"pops", pops, sizeof pops / sizeof *pops, sizeof(sim_pop_row)},
        [SIM_SPANS] = {"spans", spans, sizeof spans / sizeof *spans, sizeof(sim_span_row)},
    };
    return &layouts[table];
}

#define EVENT_TEXT(constant, name, meaning) {#name, meaning},
static const char *const event_texts[][2] = {SIM_EVENT_KINDS(EVENT_TEXT)};

const char *sim_event_name(int32_t kind) {
    return event_texts[kind][0];
}

const char *sim_event_meaning(int32_t kind) {
    return event_texts[kind][1];
}
