// The kernels of the method `shallow`.
#pragma once

#include "solvers/waves/parts.h"
#include "solvers/waves/shallow_physics.h"

DECLARE_KERNEL(WaveRow, shallow_predict);
DECLARE_KERNEL(WaveRow, shallow_solve_faces);
DECLARE_KERNEL(WaveRow, shallow_correct);
