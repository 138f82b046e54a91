#include "audit/audit.h"

#include "host/catalog.h"
#include "partition/placement.h"

static sim_address address_of(wf_cell cell) {
    return (sim_address){cell.x, cell.y, cell.z, cell.grid, cell.promotion};
}

void sim_audit_addresses(const sim_world *world, const sim_grid *grids, int32_t grid_count,
                         sim_address *by_row) {
    placer rules = sim_placer_create(world, grids, grid_count);
    for (int32_t i = 0; i < world->count; i++) {
        wf_cell cell;
        by_row[world->rows[i]] = sim_place(&rules, i, &cell) == PLACED_IN_CELL
                                     ? address_of(cell)
                                     : (sim_address){.grid = -1, .promotion = -1};
    }
    sim_placer_free(&rules);
}

void sim_audit_cells(const sim_run_def *def, sim_cell_weight *cells) {
    const sim_partition *p = def->partition;
    catalog contents = sim_catalog_create(def);
    for (int32_t i = 0; i < p->leaf_count - p->capped_count; i++) {
        wf_cell cell = p->cells[i].cell;
        const wf_grid_def *grid = &def->grids[p->core_grids[cell.grid].policy_grid].def;
        wf_site site = wf_cell_site(grid, cell);
        wf_cell_info info = {0};
        sim_describe(&contents, cell, &info);
        cells[i] = (sim_cell_weight){
            .address = address_of(cell),
            .center = wf_space_to_world(&grid->space, wf_site_point(&grid->space, site, 0.5, 0.5)),
            .width_m = wf_site_width(&grid->space, site.scale),
            .bytes = info.bytes + info.shared_bytes,
            .objects = p->cells[i].objects,
        };
    }
    sim_catalog_free(&contents);
}

static void keep_memory(void *self, sim_table_id table, const void *row) {
    sim_memory_gauge *gauge = self;
    if (table == SIM_FRAMES && gauge->count < gauge->capacity)
        gauge->memory_mb[gauge->count++] = ((const sim_frame_row *)row)->memory_mb;
}

sim_recorder sim_memory_recorder(sim_memory_gauge *gauge) {
    return (sim_recorder){gauge, keep_memory};
}

static void keep_pop(void *self, sim_table_id table, const void *row) {
    if (table != SIM_POPS) return;
    const sim_pop_row *pop = row;
    float *largest_px = (float *)self + pop->object + 1;
    if (pop->pop_px > *largest_px) *largest_px = pop->pop_px;
}

sim_recorder sim_pop_recorder(float *largest_px) {
    return (sim_recorder){largest_px, keep_pop};
}
