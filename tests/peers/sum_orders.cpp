// The reduction plugin's own inputs and check, around sums that are added well and badly.
#include <algorithm>
#include <numeric>

#include "../../plugins/reduction/experiment.hpp"
#include "gpuhost/plugin.hpp"

namespace {

// Adds runs of `Run` elements one after another, and leaves out the last `Dropped`.
template <std::size_t Run, std::size_t Dropped = 0>
struct InRuns {
  template <class T>
  reduction::Launch operator()(gpuhost::Setup&, reduction::Problem<T> problem) const {
    return [problem](gpuhost::Stream) {
      const std::size_t n = problem.n - Dropped;
      T total = 0;
      for (std::size_t first = 0; first < n; first += Run) {
        total += std::accumulate(problem.x + first, problem.x + std::min(n, first + Run), T{0});
      }
      *problem.result = total;
    };
  }
};

}  // namespace

GPUHOST_PLUGIN("sum_orders", "Sums in several orders, under the reduction plugin's check") {
  reduction::declare_parameters(plugin);
  plugin.cpu("short_runs", "as blocks that each add atomically", reduction::with<InRuns<256>>());
  plugin.cpu("long_runs", "as a few threads", reduction::with<InRuns<1 << 20>>());
  plugin.cpu("one_run", "one accumulator, which stops growing", reduction::with<InRuns<1>>());
  plugin.cpu("drops_one", "without the last element", reduction::with<InRuns<256, 1>>());
}
