// Reads nodes as the types that the format has. Each reader throws ScenarioError.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "scenario/document.hpp"

namespace gpuhost::scenario {

using Keys = std::span<const std::string_view>;

bool holds(Keys keys, std::string_view key);
std::vector<std::string> as_strings(Keys keys);

// `n = "16mi"` followed by the cause.
[[noreturn]] void refuse(const Node& node, std::string_view cause);

const std::string& read_text(const Node& node);
bool read_boolean(const Node& node);
std::int64_t read_integer(const Node& node);
std::int64_t read_integer(const Node& node, std::int64_t min, std::int64_t max);
double read_real(const Node& node);
double read_duration(const Node& node);  // in nanoseconds
double read_share(const Node& node);     // from 0 to 1
std::size_t read_choice(const Node& node, const std::vector<std::string>& choices);

// A list's elements, of which there must be some. Anything else is a list of itself.
std::span<const Node> read_list(const Node& node);

// The elements of [[NAME]].
std::span<const Node> read_tables(const Node& node, std::string_view name);

const std::vector<Node>& read_table(const Node& node);

// One choice or a list of different ones, as indices into `choices`. Bad ones are left out.
std::vector<std::size_t> read_choices(const Node& node, const std::vector<std::string>& choices,
                                      Problems& problems);

// What follows the message about an unknown key.
using KeyAdvice =
    std::function<std::string(std::string_view key, const std::vector<std::string>& valid)>;

// Where `key` does belong, if it is one of a scenario's; or else the nearest of `valid`.
std::string key_advice(std::string_view key, const std::vector<std::string>& valid);

// Reports each key of `table` that is not among `keys`. `owner` is, for example, "[measure]".
void check_keys(const Node& table, Keys keys, std::string_view owner, Problems& problems,
                const KeyAdvice& advice = key_advice);

// Throws for a `format` after `newest`: the rest of such a file is not judged, since its keys may
// be right.
void check_format(const Node& root, int newest, Problems& problems);

// Calls `read` on the value of `key`, if there is one, and records its ScenarioError.
template <class Read>
void read_key(const Node& table, std::string_view key, Problems& problems, const Read& read) {
  if (const Node* node = table.find(key)) problems.attempt([&] { read(*node); });
}

}  // namespace gpuhost::scenario
