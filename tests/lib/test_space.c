#include "lib/dice.h"
#include "lib/scenes.h"

static double apart(wf_vec3 a, wf_vec3 b) {
    return hypot(hypot(a.x - b.x, a.y - b.y), a.z - b.z);
}

static wf_space sphere_of(double radius_m, int32_t depth) {
    wf_space space = wf_default_grid().space;
    space.kind = WF_SPACE_SPHERE;
    space.radius_m = radius_m;
    space.depth = depth;
    return space;
}

static bool same_site(wf_site a, wf_site b) {
    return a.x == b.x && a.y == b.y && a.z == b.z && a.scale == b.scale;
}

TEST(cell_coordinates_round_down) {
    wf_grid_def grid = wf_default_grid();
    grid.space.cell_size_m = 16;
    grid.level_count = 2;
    const double at[] = {-0.5, -16, -16.001, -0.0};
    const int64_t cells[] = {-1, -1, -2, 0};
    for (int i = 0; i < COUNT_OF(at); i++)
        assert_int_equal(wf_site_at(&grid.space, (wf_vec3){at[i], 0, 0}, 0).x, cells[i]);
    assert_int_equal(wf_cell_parent(&grid, detail(-1, 0)).x, -1);
}

TEST(a_parent_is_the_narrowest_cell_above_that_contains_it) {
    wf_grid_def grid = wf_default_grid();
    grid.level_count = 3;
    grid.levels[1].cell_factor = 4;
    assert_int_equal(wf_level_scale(&grid, 2), 3);
    wf_cell small = wf_cell_parent(&grid, (wf_cell){5, -3, .promotion = 1});
    assert_true(small.x == 2 && small.y == -2 && small.level == 1 && small.promotion == 0);
    wf_cell large = wf_cell_parent(&grid, (wf_cell){5, -3, .promotion = 3});
    assert_true(large.x == 5 && large.y == -3 && large.promotion == 1);
    assert_true(same_site(wf_cell_site(&grid, large), (wf_site){5, -3, 0, 3}));
}

static bool share_a_corner(const wf_space *space, wf_site a, wf_site b) {
    for (int i = 0; i < 16; i++)
        if (apart(wf_site_point(space, a, i & 1, i >> 1 & 1), wf_site_point(space, b, i >> 2 & 1, i >> 3)) <
            1e-6)
            return true;
    return false;
}

TEST(cells_at_the_cubes_corners_have_seven_neighbours) {
    wf_space space = sphere_of(1000, 2);
    int with[97] = {0};
    for (int i = 0; i < 96; i++) {
        int neighbours = 0;
        for (int j = 0; j < 96; j++)
            neighbours += i != j && share_a_corner(&space, (wf_site){i % 4, i / 4 % 4, i / 16, 0},
                                                   (wf_site){j % 4, j / 4 % 4, j / 16, 0});
        with[neighbours]++;
    }
    assert_true(with[7] == 24 && with[8] == 72);
}

TEST(sites_parts_and_points_agree_in_every_space) {
    dice d = {1};
    for (int i = 0; i < 600; i++) {
        wf_space space = sphere_of(6371000, 20);
        space.kind = (wf_space_kind)(i % 3);
        wf_site site = wf_site_at(&space, near_to(&d, (wf_vec3){0}, 1e7), 1 + below(&d, 15));
        wf_site part = wf_site_part(&space, site, below(&d, space.kind == WF_SPACE_VOLUME ? 8 : 4));
        wf_vec3 inside = wf_site_point(&space, part, 0.25, 0.75);
        assert_true(same_site(wf_site_at(&space, inside, part.scale), part));
        assert_true(same_site(wf_site_widen(&space, part, site.scale), site));
        assert_near(wf_site_distance(&space, site, inside), 0, 1e-6);
        double side = apart(wf_site_point(&space, part, 0, 0), wf_site_point(&space, part, 1, 0));
        assert_near(side / wf_site_width(&space, part.scale), 0.85, 0.25);
    }
}

// The oracle trusts this function, so it is checked against a search of the patch.
TEST(distance_to_a_patch_is_that_of_its_nearest_point) {
    enum { STEPS = 24 };
    dice d = {2};
    for (int i = 0; i < 400; i++) {
        wf_space space = sphere_of(100, below(&d, 4));
        wf_site site = wf_site_at(&space, near_to(&d, (wf_vec3){0}, 1), 0);
        wf_vec3 from = near_to(&d, (wf_vec3){0}, i % 2 ? 120 : 500),
                center = wf_site_point(&space, site, 0.5, 0.5);
        double nearest = INFINITY, width = wf_site_width(&space, 0);
        for (int u = 0; u <= STEPS; u++) {
            for (int v = 0; v <= STEPS; v++) {
                wf_vec3 p = wf_site_point(&space, site, (double)u / STEPS, (double)v / STEPS);
                nearest = fmin(nearest, apart(p, from));
                assert_true(apart(p, center) <= width * sqrt(0.75));
            }
        }
        double distance = wf_site_distance(&space, site, from);
        assert_true(distance <= nearest + 1e-9 && distance >= nearest - width / STEPS);
    }
}

TEST(a_transform_moves_points_and_boxes) {
    wf_space space = wf_default_grid().space;
    space.position = (wf_vec3){10, 20, 30};
    space.x_axis = (wf_vec3){0, 1, 0};
    space.y_axis = (wf_vec3){-1, 0, 0};
    assert_true(apart(wf_space_from_world(&space, (wf_vec3){8, 21, 33}), (wf_vec3){1, 2, 3}) == 0);
    assert_true(apart(wf_space_to_world(&space, (wf_vec3){1, 2, 3}), (wf_vec3){8, 21, 33}) == 0);
    wf_box box = wf_space_box(&space, (wf_box){{10, 20, 30}, {11, 22, 33}});
    assert_true(apart(box.low, (wf_vec3){0, -1, 0}) == 0 && apart(box.high, (wf_vec3){2, 0, 3}) == 0);
}

TEST(a_planet_streams_from_orbit_to_a_cube_corner_on_the_ground) {
    wf_grid_def grid = wf_default_grid();
    grid.space = sphere_of(6371000, 16);
    grid.swap = WF_SWAP_REPLACE;
    grid.level_count = 17;
    for (int32_t i = 0; i < 16; i++) grid.levels[i].range_m = wf_site_width(&grid.space, i);
    grid.levels[16].range_m = INFINITY;
    host *h = host_with(grid);
    h->latency = 2;
    wf_source source = add_source(h, (wf_vec3){1e8, 0, 0});
    host_settle(h, 5);
    assert_int_equal(h->shown, 6);
    wf_vec3 at = {0};
    for (int doublings = 24; doublings >= 0; doublings--) {
        at.x = at.y = at.z = (6371000 + ldexp(1, doublings)) / sqrt(3);
        move_to(h, source, at);
    }
    host_settle(h, 5);
    assert_true(wf_is_ready(h->s, at, 100, UINT64_MAX));
    double faces = 0;
    for (const record *r = h->cells.first; r; r = r->next)
        faces += r->shown * ldexp(1, 2 * (r->cell.level - 16));
    assert_true(faces == 6);
    host_destroy(h);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cell_coordinates_round_down),
        cmocka_unit_test(a_parent_is_the_narrowest_cell_above_that_contains_it),
        cmocka_unit_test(cells_at_the_cubes_corners_have_seven_neighbours),
        cmocka_unit_test(sites_parts_and_points_agree_in_every_space),
        cmocka_unit_test(distance_to_a_patch_is_that_of_its_nearest_point),
        cmocka_unit_test(a_transform_moves_points_and_boxes),
        cmocka_unit_test(a_planet_streams_from_orbit_to_a_cube_corner_on_the_ground),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
