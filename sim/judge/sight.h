// The judge's thresholds, for policies that stream by them.
#ifndef SIM_SIGHT_H
#define SIM_SIGHT_H

#include "scenario/view.h"
#include "wayfar/plugin.h"

wf_sight sim_sight(const sim_view *view);

#endif
