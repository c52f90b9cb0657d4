// Where a drop goes from one surfel: down its slope, or across to a neighbour.
#pragma once

#include "solvers/runoff/drainage.h"

typedef struct Courses {
    const Rays *rays;
    const Surfels *surfels;
    const float *heights;
    Unevenness relief;
    float floor; // the scene's lowest level
} Courses;

typedef struct Course {
    uint32_t way; // TO_SURFEL; TO_DRIP, without an index; or TO_NOWHERE when it is stuck
    Drip drip;
} Course;

// It ends on a lower surfel, if on any.
Course course_down(const Courses *courses, size_t surfel);
// It ends on the next surfel that way, at any height and of any object.
Course course_across(const Courses *courses, size_t surfel, int link);
