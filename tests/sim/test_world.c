#include "sim/fixtures.h"

#include "world/terrain.h"

enum { MOST = 8 };

static sim_world *world_of(const wf_box *boxes, int32_t count, const int32_t *clusters) {
    wf_vec3 low[MOST], high[MOST];
    int64_t bytes[MOST];
    for (int32_t i = 0; i < count; i++) {
        low[i] = boxes[i].low;
        high[i] = boxes[i].high;
        bytes[i] = 1000;
    }
    sim_table table = {count,
                       low,
                       high,
                       bytes,
                       .labels[SIM_CLUSTER] = clusters,
                       .label_counts[SIM_CLUSTER] = clusters != NULL};
    return sim_world_from_table(&table, 4000);
}

// Promotion 255 stands for always loaded.
static void assert_placed(sim_placement placement, wf_box box, int64_t x, int64_t y, int promotion) {
    sim_world *world = world_of(&box, 1, NULL);
    sim_grid grid = plain_grid(16, 1);
    grid.placement = placement;
    sim_partition *p = sim_partition_create(world, &grid, 1);
    assert_int_equal(p->always_loaded, promotion == 255);
    assert_int_equal(sim_partition_find(p, (wf_cell){x, y, 0, 0, 0, (uint8_t)promotion}),
                     promotion == 255 ? -1 : 0);
    sim_partition_destroy(p);
    sim_world_destroy(world);
}

TEST(center_promotes_by_the_longest_side_on_the_grids_axes) {
    assert_placed(SIM_PLACEMENT_CENTER, (wf_box){{-9, 10, 0}, {7, 26, 500}}, -1, 1, 0);
    assert_placed(SIM_PLACEMENT_CENTER, (wf_box){{40, 10, 0}, {56.5, 11, 1}}, 1, 0, 1);
    assert_placed(SIM_PLACEMENT_CENTER, (wf_box){{0, 0, 0}, {4001, 1, 1}}, 0, 0, 255);
}

TEST(contain_takes_the_narrowest_cell_that_holds_the_box) {
    assert_placed(SIM_PLACEMENT_CONTAIN, (wf_box){{16, -16, 0}, {32, 0, 1}}, 1, -1, 0);
    assert_placed(SIM_PLACEMENT_CONTAIN, (wf_box){{63, 1, 0}, {65, 2, 1}}, 0, 0, 3);
    assert_placed(SIM_PLACEMENT_CONTAIN, (wf_box){{-1, 5, 0}, {1, 6, 1}}, 0, 0, 255);
}

TEST(a_cluster_is_placed_whole) {
    const wf_box boxes[] = {{{1, 1, 0}, {2, 2, 1}}, {{50, 1, 0}, {51, 2, 1}}, {{70, 1, 0}, {71, 2, 1}}};
    sim_world *world = world_of(boxes, 3, (const int32_t[]){0, 0, -1});
    sim_grid grid = plain_grid(16, 1);
    sim_partition *p = sim_partition_create(world, &grid, 1);
    assert_int_equal(p->leaf_count, 2);
    assert_int_equal(p->cells[sim_partition_find(p, (wf_cell){.promotion = 2})].objects, 2);
    sim_partition_destroy(p);
    sim_world_destroy(world);
}

TEST(each_proxy_holds_the_large_objects_of_the_leaves_under_it) {
    sim_world *world = sim_world_generate(SIM_GENERATE_CITY, 1500, 20000, 3, 4000);
    sim_grid grid = plain_grid(8, 4);
    grid.def.levels[2].cell_factor = 4;
    grid.max_objects_per_cell = 3;
    sim_partition *p = sim_partition_create(world, &grid, 1);
    assert_true(p->capped > 0 && p->promotions[0] > 7);
    for (int32_t i = p->leaf_count; i < p->cell_count; i++) {
        const sim_cell *proxy = &p->cells[i];
        int64_t bytes = 0;
        for (int32_t leaf = proxy->first_leaf; leaf < proxy->first_leaf + proxy->leaf_count; leaf++) {
            const sim_cell *cell = &p->cells[leaf];
            for (int32_t m = 0; m < cell->objects; m++) {
                const sim_object *object = &world->objects[p->members[cell->first_member + m]];
                if (object->size_m > grid.def.levels[proxy->cell.level].error_m) bytes += object->bytes;
            }
            while (cell->cell.level < proxy->cell.level) cell = &p->cells[cell->parent];
            assert_ptr_equal(cell, proxy);
        }
        assert_int_equal(proxy->bytes, bytes);
    }
    sim_partition_destroy(p);
    sim_world_destroy(world);
}

static void assert_uneven(const sim_world *world) {
    enum { SIDE = 32, BINS = SIDE * SIDE };
    double bins[BINS] = {0}, total = 0, densest = 0, heaviest = 0, largest_m = 0;
    sim_world_density(world, (wf_box){{-4000, -4000, 0}, {4000, 4000, 0}}, SIDE, SIDE, bins);
    for (int i = 0; i < BINS; i++) total += bins[i];
    int sparse = 0;
    for (int i = 0; i < BINS; i++) {
        densest = greater(densest, bins[i]);
        sparse += bins[i] < total / BINS / 10;
    }
    for (int32_t i = 0; i < world->count; i++) {
        heaviest = greater(heaviest, (double)world->objects[i].bytes);
        largest_m = greater(largest_m, world->objects[i].size_m);
    }
    assert_true(densest > 4 * total / BINS && sparse > BINS / 20);
    assert_true(heaviest > 200 * total / world->count && largest_m > 80);
}

TEST(generated_worlds_repeat_for_a_seed_and_are_uneven) {
    for (sim_generator kind = SIM_GENERATE_CITY; kind <= SIM_GENERATE_WILDERNESS; kind++) {
        enum { OBJECTS = 100000 };
        sim_world *worlds[3];
        for (int i = 0; i < 3; i++) worlds[i] = sim_world_generate(kind, 8000, OBJECTS, i < 2 ? 1 : 2, 4000);
        assert_memory_equal(worlds[0]->objects, worlds[1]->objects, OBJECTS * sizeof(sim_object));
        assert_memory_not_equal(worlds[0]->objects, worlds[2]->objects, OBJECTS * sizeof(sim_object));
        assert_uneven(worlds[0]);
        for (int i = 0; i < 3; i++) sim_world_destroy(worlds[i]);
    }
}

TEST(the_sites_of_a_turned_grid_share_out_bounded_terrain) {
    sim_terrain terrain = {.size_m = 1000};
    wf_space space = plain_grid(300, 1).def.space;
    space.x_axis = sim_heading(0.07);
    space.y_axis = sim_heading(0.32);
    double area = 0;
    for (int64_t x = -4; x < 4; x++)
        for (int64_t y = -4; y < 4; y++) area += sim_terrain_area(&terrain, &space, (wf_site){x, y, 0, 0});
    assert_near(area, 1e6, 1e-3);
}

TEST(the_sites_of_a_sphere_share_out_a_planet) {
    sim_terrain terrain = {.size_m = INFINITY, .planet_radius_m = 6371000};
    wf_space space = wf_default_grid().space;
    space.kind = WF_SPACE_SPHERE;
    space.radius_m = terrain.planet_radius_m;
    space.depth = 3;
    double area = 0;
    for (int64_t i = 0; i < 6 * 64; i++)
        area += sim_terrain_area(&terrain, &space, (wf_site){i % 8, i / 8 % 8, i / 64, 0});
    assert_near(area / (4 * SIM_PI * space.radius_m * space.radius_m), 1, 1e-12);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(center_promotes_by_the_longest_side_on_the_grids_axes),
        cmocka_unit_test(contain_takes_the_narrowest_cell_that_holds_the_box),
        cmocka_unit_test(a_cluster_is_placed_whole),
        cmocka_unit_test(each_proxy_holds_the_large_objects_of_the_leaves_under_it),
        cmocka_unit_test(generated_worlds_repeat_for_a_seed_and_are_uneven),
        cmocka_unit_test(the_sites_of_a_turned_grid_share_out_bounded_terrain),
        cmocka_unit_test(the_sites_of_a_sphere_share_out_a_planet),
    };
    return cmocka_run_group_tests_name("world", tests, NULL, NULL);
}
