// Where a launch's time went.
#pragma once

#include "report/model/rows.hpp"
#include "report/model/section.hpp"

namespace gpuhost::report {

// "add", or "elementwise<gelu>" if several kernels have that name.
std::string label_of(const KernelRecord& kernel);
// "128", or "16×16"
std::string show_extents(const std::array<std::int64_t, 3>& extents);
// Of the time of all the launch's operations, which may overlap.
double share_of(double busy_ns, const Activity& activity);

// Its kernels, the longest first, and then its copies. Empty unless it has several operations.
Table kernel_table(const CaseRecord& record);

// One with that table for each of the rows that is to list its kernels.
std::vector<Section> kernel_sections(const std::vector<Row>& rows);

}  // namespace gpuhost::report
