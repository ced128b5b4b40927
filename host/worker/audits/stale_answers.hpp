// Where all draws have the same values, a remembered answer would always be right. So a few untimed
// launches get altered ones.
#pragma once

#include "worker/launcher.hpp"

namespace gpuhost::worker {

// The results must be those of a usual draw. Altered values may be outside what the variant is for,
// so a mismatch on them is not enough to refuse it. Returns whether it was right on them.
bool refuse_stale_answers(Launcher& launcher);

}  // namespace gpuhost::worker
