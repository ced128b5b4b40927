#include "device/cpu/host_memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cfenv>
#include <cstring>
#include <utility>

#include "device/cpu/machine.hpp"

namespace gpuhost::device {
namespace {

constexpr std::uint64_t chunk_bytes = 1 << 20;

// A loop for each type and kind, so that no element pays for the choice.
template <std::uint32_t kind, std::size_t type>
[[gnu::flatten]] void generate_as(Fill fill, std::uint64_t first, std::uint64_t count,
                                  void* destination) {
  fill.type = element_types[type];
  fill.kind = kind;
  for (std::uint64_t i = 0; i < count; ++i) {
    set_element_bits(destination, fill.type.bytes, i, fill_bits(fill, first + i));
  }
}

template <std::size_t type>
auto generator_for(std::uint32_t kind) {
  switch (kind) {
    case GPUHOST_FILL_UNIFORM:
      return &generate_as<GPUHOST_FILL_UNIFORM, type>;
    case GPUHOST_FILL_INTEGERS:
      return &generate_as<GPUHOST_FILL_INTEGERS, type>;
    case GPUHOST_FILL_NONZERO:
      return &generate_as<GPUHOST_FILL_NONZERO, type>;
    case GPUHOST_FILL_RAMP:
      return &generate_as<GPUHOST_FILL_RAMP, type>;
    case GPUHOST_FILL_NORMAL:
      return &generate_as<GPUHOST_FILL_NORMAL, type>;
    default:
      return &generate_as<GPUHOST_FILL_BITS, type>;
  }
}

// `first` is a multiple of 8.
std::uint64_t digest_part(const std::byte* data, std::uint64_t first, std::uint64_t last) {
  std::uint64_t sum = 0, word = 0;
  for (; first + 8 <= last; first += 8) {
    std::memcpy(&word, data + first, 8);
    sum += digest_word(word, first);
  }
  if (first == last) return sum;
  word = 0;
  std::memcpy(&word, data + first, last - first);
  return sum + digest_word(word, first);
}

constexpr std::uint64_t chunk_elements = 1 << 15, chunk_groups = chunk_elements / group_elements;

// The sum of part(first, last) over runs of `chunk` indices, in an order that never changes.
template <class Part>
auto sum_over_chunks(ThreadPool& pool, std::uint64_t count, std::uint64_t chunk, const Part& part) {
  decltype(part(0, 0)) total;
  std::vector<decltype(total)> parts(count / chunk + 1);
  pool.run_chunks(count, chunk, [&](std::uint64_t first, std::uint64_t last) {
    parts[first / chunk] = part(first, last);
  });
  for (const auto& one : parts) total.add(one);
  return total;
}

template <class Job>
typename Job::Total sum_of_parts(ThreadPool& pool, const Job& job, std::uint64_t chunk) {
  return sum_over_chunks(pool, job.parts(), chunk, [job](std::uint64_t first, std::uint64_t last) {
    typename Job::Total total;
    for (std::uint64_t part = first; part < last; ++part) job.add(part, total);
    return total;
  });
}

}  // namespace

void generate(const Fill& fill, std::uint64_t first, std::uint64_t count, void* destination) {
  constexpr auto generators = []<std::size_t... type>(std::index_sequence<type...>) {
    return std::array{&generator_for<type>...};
  }(std::make_index_sequence<std::size(element_types)>());
  generators.at(find_element_type(fill.type.code) - element_types)(fill.kind)(fill, first, count,
                                                                              destination);
}

std::uint64_t HostMemory::total_bytes() const { return usable_host_bytes(); }
std::uint64_t HostMemory::available_bytes() const { return available_host_bytes(); }

Allocation HostMemory::allocate(std::uint64_t bytes, Placement placement) {
  // Linux would grant any size, and kill the process when it came to be used.
  if (bytes > chunk_bytes && bytes > available_bytes()) return {};
  const std::uint64_t padded =
      placement == Placement::exact ? bytes : round_up(bytes, buffer_alignment);
  const std::uint64_t mapped = round_up(padded + buffer_alignment, sysconf(_SC_PAGESIZE));
  const std::uint64_t reserved = mapped + 2 * host_guard_bytes;
  void* base = mmap(nullptr, reserved, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (base == MAP_FAILED) return {};
  std::shared_ptr<void> owner(base, [reserved](void* start) { munmap(start, reserved); });

  const Region mapping{static_cast<std::byte*>(base) + host_guard_bytes, mapped};
  if (mprotect(mapping.data, mapped, PROT_READ | PROT_WRITE) != 0) return {};
  madvise(mapping.data, mapped, MADV_HUGEPAGE);
  return {{mapping.end() - padded, bytes}, mapping, std::move(owner)};
}

void HostMemory::fill(Region region, const Fill& fill) {
  const std::uint64_t size = fill.type.bytes;
  pool_.run_chunks(region.bytes, chunk_bytes, [&](std::uint64_t first, std::uint64_t last) {
    // A plugin may have changed how this thread rounds, and a draw must be the same each time.
    std::fenv_t plugins{};
    std::fegetenv(&plugins);
    std::fesetenv(FE_DFL_ENV);
    generate(fill, first / size, (last - first) / size, region.data + first);
    std::fesetenv(&plugins);
  });
}

void HostMemory::set_pattern(Region region, std::uint64_t pattern) {
  const unsigned phase = reinterpret_cast<std::uintptr_t>(region.data) % 8 * 8;
  const std::uint64_t word = phase == 0 ? pattern : pattern >> phase | pattern << (64 - phase);
  pool_.run_chunks(region.bytes, chunk_bytes, [=](std::uint64_t first, std::uint64_t last) {
    const std::uint64_t value = word;
    std::byte* const data = region.data;
    for (; first + 8 <= last; first += 8) std::memcpy(data + first, &value, 8);
    std::memcpy(data + first, &value, last - first);
  });
}

void HostMemory::upload(Region to, const void* from) {
  pool_.run_chunks(to.bytes, chunk_bytes, [&](std::uint64_t first, std::uint64_t last) {
    std::memcpy(to.data + first, static_cast<const std::byte*>(from) + first, last - first);
  });
}

void HostMemory::download(void* to, Region from) {
  if (from.bytes != 0) std::memcpy(to, from.data, from.bytes);
}

void HostMemory::touch(Region region) {
  pool_.run_chunks(region.bytes, chunk_bytes, [&](std::uint64_t first, std::uint64_t last) {
    const volatile std::byte* data = region.data;
    for (; first < last; first += 64) [[maybe_unused]]
      const std::byte seen = data[first];
  });
}

std::vector<std::uint64_t> HostMemory::digest(const std::vector<Region>& regions) {
  std::vector<std::uint64_t> digests;
  for (const Region& region : regions) {
    std::atomic<std::uint64_t> sum = 0;
    pool_.run_chunks(region.bytes, chunk_bytes, [&](std::uint64_t first, std::uint64_t last) {
      sum += digest_part(region.data, first, last);
    });
    digests.push_back(sum);
  }
  return digests;
}

void HostMemory::convert(const Conversion& job) {
  pool_.run_chunks(job.count, chunk_bytes / 8, [&](std::uint64_t first, std::uint64_t last) {
    for (std::uint64_t i = first; i < last; ++i) job.convert(i);
  });
}

void HostMemory::copy_strided(const StridedCopy& job) {
  pool_.run_chunks(job.to.count, chunk_bytes / 8, [&](std::uint64_t first, std::uint64_t last) {
    for (std::uint64_t i = first; i < last; ++i) job.copy(i);
  });
}

Matches HostMemory::scan(const Scan& job) {
  return sum_over_chunks(
      pool_, job.count, chunk_elements, [job](std::uint64_t first, std::uint64_t last) {
        Matches found;
        for (; first < last; first += 32) {
          std::uint32_t word = 0;
          for (std::uint64_t i = first; i < std::min(first + 32, last); ++i) {
            word |= static_cast<std::uint32_t>(job.matches(i)) << i % 32;
          }
          if (job.suspects != nullptr) word = job.suspects[first / 32] &= word;
          if (word == 0) continue;
          found.add(
              {static_cast<std::uint64_t>(std::popcount(word)), first + std::countr_zero(word)});
        }
        return found;
      });
}

ValueRange HostMemory::jitter(const Jitter& job) {
  return sum_of_parts(pool_, job, chunk_elements);
}
NoiseTotals HostMemory::estimate(const NoisePass& job) {
  return sum_of_parts(pool_, job, chunk_groups);
}
Deviation HostMemory::compare(const Comparison& job) {
  return sum_of_parts(pool_, job, chunk_groups);
}
Jumps HostMemory::search(const JumpSearch& job) { return sum_of_parts(pool_, job, chunk_groups); }

}  // namespace gpuhost::device
