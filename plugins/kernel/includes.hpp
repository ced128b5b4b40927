#pragma once

#include "kernel/kernel_file.hpp"

namespace gpuhost::kernel {

// Reads `source` and all that it may include from its own folder and from `folders`, whatever the
// preprocessor's conditions are. It compiles nothing, so it may miss a file that a macro names.
// Throws InputError.
Sources read_sources(const std::filesystem::path& source,
                     const std::vector<std::filesystem::path>& folders);

// Whether one of them gives a template a parameter of that name, which a macro would spoil.
bool has_template_parameter(const Sources& sources, const std::string& name);

// Whether the name is among the template arguments of a function such as "sum<float, BLOCK>".
bool has_template_argument(const std::string& function, const std::string& name);

}  // namespace gpuhost::kernel
