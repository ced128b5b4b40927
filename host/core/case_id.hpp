// The parts of a case's id. Results are matched by id, so this spelling never changes.
#pragma once

#include <string>
#include <vector>

#include "core/enums.hpp"

namespace gpuhost {

// "/n=4096". In text, '/', '%', '=' and control characters are percent-encoded.
std::string id_part(const Param& param);

// What follows the variant, and so what the variants that are compared with each other share:
// "/n=4096/cache=warm/timer=events", without a cache or a timer that is the default.
std::string point_name(const std::vector<Param>& params, const OpenEnum<Cache>& cache,
                       const OpenEnum<Timer>& timer);

// What follows a case's id in that of the search of one of its autotune lists: "/kernel=matmul",
// and for the next list of that name, "/kernel=matmul#2".
std::string list_name(const std::string& kernel, int namesakes);

// What ends the id of one configuration of a variant: "/BX=16/BY=8".
std::string configuration_name(const std::vector<Param>& tuning);

}  // namespace gpuhost
