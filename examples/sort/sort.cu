// Thrust's sort: work in place, and temporary storage kept out of the timing.
#include <thrust/execution_policy.h>
#include <thrust/sort.h>

#include <algorithm>
#include <cstdint>
#include <new>
#include <vector>

#include <gpuhost/plugin.hpp>

namespace {

// A Thrust allocator that hands out a scratch buffer, where Thrust's own would call cudaMalloc.
struct Arena {
  using value_type = char;
  char* next;
  size_t left;

  char* allocate(std::ptrdiff_t bytes) {
    const size_t aligned = (static_cast<size_t>(bytes) + 255) / 256 * 256;
    if (aligned > left) throw std::bad_alloc();
    left -= aligned;
    next += aligned;
    return next - aligned;
  }
  void deallocate(char*, size_t) {}
};

struct Sort {
  gpuhost::InOut<uint32_t> keys;  // restored before each launch, so none finds them sorted
  gpuhost::Scratch<char> temporary;

  explicit Sort(gpuhost::Setup& s)
      : keys(s, "keys", s.size("n"), gpuhost::random_bits()),
        temporary(s, "temporary", 2 * keys.bytes() + (1 << 20)) {
    s.items(keys.size());
  }

  void with_scratch(cudaStream_t stream) {
    Arena arena{temporary.data(), temporary.size()};
    thrust::sort(thrust::cuda::par_nosync(arena).on(stream), keys.data(),
                 keys.data() + keys.size());
  }

  // This allocates and waits inside the launch, which the report points out.
  void plain(cudaStream_t stream) {
    thrust::sort(thrust::cuda::par.on(stream), keys.data(), keys.data() + keys.size());
  }

  void on_cpu() { std::sort(keys.data(), keys.data() + keys.size()); }

  // Being in order is not enough: all zeros are in order too.
  void verify(gpuhost::Check& check) {
    const auto sorted = check.reference("sorted", [&] {
      const auto before = keys.original();
      std::vector<uint32_t> result(before.begin(), before.end());
      std::stable_sort(result.begin(), result.end());
      return result;
    });
    check.each(keys, [&](size_t i) { return sorted[i]; });
  }
};

}  // namespace

GPUHOST_PLUGIN("sort", "Sorts 32-bit keys in place") {
  plugin.size("n", 1 << 18, "keys", 2);  // one key is sorted before anything has run
  plugin.gpu("thrust", "thrust::sort as usually called", &Sort::plain);
  plugin.gpu("thrust_scratch", "with storage of its own, and no wait", &Sort::with_scratch);
  plugin.cpu("cpu", "std::sort on one core", &Sort::on_cpu);
}
