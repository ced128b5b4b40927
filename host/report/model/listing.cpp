#include "report/model/listing.hpp"

#include "analysis/rates.hpp"
#include "report/model/rows.hpp"

namespace gpuhost::report {

std::vector<Listed> list_records(const Results& results) {
  std::vector<Listed> list(results.cases.size());
  for (const BenchRows& bench : rows_by_bench(results)) {
    for (const Row& row : bench.rows) {
      for (const CaseRecord* record : row.repeats) {
        Listed& listed = list[static_cast<std::size_t>(record - results.cases.data())];
        listed.record = record;
        if (!row.time || !record->time) continue;
        listed.time = &*record->time;
        listed.speed_up = row.time->speed_up;
        listed.call_speed_up = row.time->call_speed_up;
      }
    }
  }
  return list;
}

Rates rates_of(const Results& results, const Listed& listed) {
  static const CaseRecord untimed;
  const CaseRecord& record = listed.time != nullptr ? *listed.record : untimed;
  const DeviceRecord& device = analysis::device_or_blank(results, record);
  return {{{"gbps", analysis::gbps(record)},
           {"peak_share", analysis::peak_share(record, device)},
           {"gflops", analysis::gflops(record)},
           {"flop_peak_share", analysis::flop_peak_share(record, device)},
           {"speed_up", listed.speed_up}}};
}

}  // namespace gpuhost::report
