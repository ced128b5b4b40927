// The phrases that every kind of report shares.
#pragma once

#include <string>
#include <vector>

#include "report/model/section.hpp"
#include "results/record.hpp"

namespace gpuhost::report {

// "a, b and 3 more".
std::string first_few(std::vector<std::string> names, std::size_t most);

// Keeps the first `most` items, and counts the rest in a footnote: "and 3 more cases".
void cut_to(Section& section, std::size_t most, const std::string& noun);

// Adds `name` unless it is there. For short lists.
void add_once(std::vector<std::string>& names, const std::string& name);

// As a scenario could write it: 4096, 64Ki, 16Mi.
std::string show_param(const Value& value);

// 0.4%, 12%: of a share, where 1 is the whole.
std::string show_percent(double share);

bool several_hosts(const Results& results);

// "GPU 0" or "CPU", after the host's name if that is wanted.
std::string device_label(const std::string& host, const std::string& device, bool with_host);

// The scenarios' titles.
std::string report_title(const Results& results);

}  // namespace gpuhost::report
