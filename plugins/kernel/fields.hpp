// What the readers of a kernel file share, beyond a scenario's. Each throws ScenarioError.
#pragma once

#include "kernel/kernel_file.hpp"
#include "scenario/fields.hpp"

namespace gpuhost::kernel {

using scenario::Keys, scenario::Node, scenario::Problems;

// Reports each key that is not among `keys`, and each of `needed` that is missing. `owner` is, for
// example, "[reference]".
void require_keys(const Node& table, const std::string& owner, Keys keys, Keys needed,
                  Problems& problems);

// Each element of a list, which may be empty. A mistake in one does not hide the next's.
void read_elements(const Node& table, const char* key, Problems& problems,
                   const std::function<void(const Node&)>& read);
// The same for each entry of a table.
void read_entries(const Node& table, const char* key, Problems& problems,
                  const std::function<void(const Node&)>& read);

// Of the plugin or a variant.
void require_name(const std::string& name, scenario::Position at);
// A name that a macro or an expression can have.
void require_identifier(const std::string& name, scenario::Position at);
// For the key of a new parameter or tunable: an identifier that `scope` lacks.
void require_free_name(const Node& entry, const Scope& scope);

// A value of the type that a parameter or a tunable has, going by how its values are written.
Value example_of(const Node& node);

const ElementType& read_type(const Node& node);
std::vector<tuning::Expression> read_extents(const Node& node, std::size_t most,
                                             const Scope& scope);

}  // namespace gpuhost::kernel
