// Each function reduces its argument exactly, then sums a series that is good to the last few bits.
#include "support/numeric.h"

static const double log_two = 0.69314718055994530942;

// 1 / n, so that the series need no division.
static const double over[] = {0,        1,        1.0 / 2,  1.0 / 3,  1.0 / 4,  1.0 / 5,  1.0 / 6,  1.0 / 7,
                              1.0 / 8,  1.0 / 9,  1.0 / 10, 1.0 / 11, 1.0 / 12, 1.0 / 13, 1.0 / 14, 1.0 / 15,
                              1.0 / 16, 1.0 / 17, 1.0 / 18, 1.0 / 19, 1.0 / 20, 1.0 / 21};

wf_vec3 sim_heading(double turns) {
    double quarters = floor(turns * 4 + 0.5), x = (turns - quarters / 4) * 2 * SIM_PI, sine = 1, cosine = 1;
    for (int n = 16; n > 0; n -= 2) {
        sine = 1 - sine * (x * x * over[n] * over[n + 1]);
        cosine = 1 - cosine * (x * x * over[n - 1] * over[n]);
    }
    sine *= x;
    switch ((int)(quarters - floor(quarters / 4) * 4)) {
    case 0: return (wf_vec3){cosine, sine, 0};
    case 1: return (wf_vec3){-sine, cosine, 0};
    case 2: return (wf_vec3){-cosine, -sine, 0};
    default: return (wf_vec3){sine, -cosine, 0};
    }
}

wf_vec3 sim_direction(double yaw_deg, double pitch_deg) {
    wf_vec3 yaw = sim_heading(yaw_deg / 360), pitch = sim_heading(pitch_deg / 360);
    return (wf_vec3){yaw.x * pitch.x, yaw.y * pitch.x, pitch.y};
}

// x + sign x^3 / 3 + x^5 / 5 + ..., for |x| below 0.2.
static double odd_series(double x, double sign) {
    double sum = 0;
    for (int n = 21; n > 0; n -= 2) sum = over[n] + sum * (sign * x * x);
    return sum * x;
}

double sim_atan2(double y, double x) {
    double small = lesser(fabs(x), fabs(y)), large = greater(fabs(x), fabs(y));
    if (large == 0) return 0;
    // Halving the angle twice brings its tangent into the series' range.
    for (int i = 0; i < 2; i++) large += sqrt(large * large + small * small);
    double angle = 4 * odd_series(small / large, -1);
    if (fabs(y) > fabs(x)) angle = SIM_PI / 2 - angle;
    return copysign(x < 0 ? SIM_PI - angle : angle, y);
}

double sim_exp(double x) {
    double doublings = floor(x / log_two + 0.5), rest = x - doublings * log_two, sum = 1;
    for (int n = 13; n > 0; n--) sum = 1 + sum * (rest * over[n]);
    return ldexp(sum, (int)doublings);
}

double sim_log(double x) {
    int exponent = 0;
    (void)frexp(x * sqrt(0.5), &exponent);
    double near_one = ldexp(x, -exponent);
    return exponent * log_two + 2 * odd_series((near_one - 1) / (near_one + 1), 1);
}
