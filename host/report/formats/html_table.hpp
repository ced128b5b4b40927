// A section as a fragment of HTML with no script, for a notebook to show.
#pragma once

#include <string>

#include "report/model/section.hpp"

namespace gpuhost::report {

// Its facts, its table and its footnotes.
std::string html_table(const Section& section);

}  // namespace gpuhost::report
