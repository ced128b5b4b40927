// The host's own kernels.
#include "../patterns.hpp"
#include "../strided.hpp"
#include "kernels.hpp"

using std::uint64_t;

namespace {

__device__ uint64_t thread_index() { return uint64_t{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ uint64_t thread_count() { return uint64_t{gridDim.x} * blockDim.x; }

__device__ uint64_t global_ns() {
  uint64_t now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

__device__ uint64_t next_tick() {
  const uint64_t before = global_ns();
  uint64_t now = before;
  while (now == before) now = global_ns();
  return now;
}

// The 16-byte words of a region. Few start unaligned but slack, and that is short.
__device__ uint64_t whole_words(const void* data, uint64_t bytes) {
  return reinterpret_cast<std::uintptr_t>(data) % 16 == 0 ? bytes / 16 : 0;
}

template <class Word>
__device__ void fill_words(void* data, uint64_t count, const gpuhost::device::Fill& fill) {
  for (uint64_t i = thread_index(); i < count; i += thread_count()) {
    static_cast<Word*>(data)[i] = static_cast<Word>(gpuhost::device::fill_bits(fill, i));
  }
}

__device__ void fill_region(void* data, uint64_t bytes, const gpuhost::device::Fill& fill) {
  const uint64_t size = fill.type.bytes;
  if (size == 1) fill_words<std::uint8_t>(data, bytes, fill);
  if (size == 2) fill_words<std::uint16_t>(data, bytes / 2, fill);
  if (size == 4) fill_words<std::uint32_t>(data, bytes / 4, fill);
  if (size == 8) fill_words<uint64_t>(data, bytes / 8, fill);
}

__device__ void pattern_region(unsigned char* data, uint64_t bytes, uint64_t pattern) {
  const uint64_t words = whole_words(data, bytes);
  for (uint64_t i = thread_index(); i < words; i += thread_count()) {
    reinterpret_cast<ulonglong2*>(data)[i] = {pattern, pattern};
  }
  for (uint64_t i = words * 16 + thread_index(); i < bytes; i += thread_count()) {
    data[i] =
        static_cast<unsigned char>(pattern >> reinterpret_cast<std::uintptr_t>(data + i) % 8 * 8);
  }
}

__device__ void copy_region(std::byte* to, const std::byte* from, uint64_t bytes) {
  const uint64_t words = min(whole_words(to, bytes), whole_words(from, bytes));
  for (uint64_t i = thread_index(); i < words; i += thread_count()) {
    reinterpret_cast<ulonglong2*>(to)[i] = reinterpret_cast<const ulonglong2*>(from)[i];
  }
  for (uint64_t i = words * 16 + thread_index(); i < bytes; i += thread_count()) to[i] = from[i];
}

__device__ void write_region(const gpuhost::device::Write& job) {
  if (job.seeded) {
    fill_region(job.to.data, job.to.bytes, job.fill);
  } else if (job.from != nullptr) {
    copy_region(job.to.data, job.from, job.to.bytes);
  } else {
    pattern_region(reinterpret_cast<unsigned char*>(job.to.data), job.to.bytes, job.pattern);
  }
}

// Each region has a run of blocks.
__device__ int region_of_block(const gpuhost::device::DigestJob& job) {
  int region = 0;
  while (blockIdx.x >= job.first_block[region + 1]) ++region;
  return region;
}

// Gives thread 0 this block's part of its region's digest.
__device__ uint64_t digest_of_block(const gpuhost::device::DigestJob& job, int region) {
  const unsigned char* data = job.data[region];
  const uint64_t bytes = job.bytes[region], words = whole_words(data, bytes);
  const uint64_t start = uint64_t{blockIdx.x - job.first_block[region]} * blockDim.x + threadIdx.x;
  const uint64_t step =
      uint64_t{job.first_block[region + 1] - job.first_block[region]} * blockDim.x;

  unsigned long long sum = 0;
#pragma unroll 4
  for (uint64_t i = start; i < words; i += step) {
    const ulonglong2 word = reinterpret_cast<const ulonglong2*>(data)[i];
    sum += gpuhost::device::digest_word(word.x, 16 * i) +
           gpuhost::device::digest_word(word.y, 16 * i + 8);
  }
  for (uint64_t i = words * 16 + start; i < bytes; i += step)
    sum += gpuhost::device::digest_word(data[i], i);

  __shared__ unsigned long long warp_sums[gpuhost::device::kernel_threads / 32];
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down_sync(~0U, sum, distance);
  if (threadIdx.x % 32 == 0) warp_sums[threadIdx.x / 32] = sum;
  __syncthreads();
  sum = 0;
  for (const unsigned long long part : warp_sums) sum += part;
  return sum;
}

// Adds up what the block's threads have found, and reports that.
template <class Total>
__device__ void report_block(const Total& own, Total* partials) {
  __shared__ uint64_t storage[gpuhost::device::kernel_threads * sizeof(Total) / 8];
  auto* totals = reinterpret_cast<Total*>(storage);
  totals[threadIdx.x] = own;
  for (unsigned half = gpuhost::device::kernel_threads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) totals[threadIdx.x].add(totals[threadIdx.x + half]);
  }
  if (threadIdx.x == 0) partials[blockIdx.x] = totals[0];
}

template <class Job>
__device__ void report_parts(const Job& job, typename Job::Total* partials) {
  typename Job::Total total;
  for (uint64_t part = thread_index(); part < job.parts(); part += thread_count())
    job.add(part, total);
  report_block(total, partials);
}

// So that the lanes of a warp leave a loop together.
__device__ uint64_t in_whole_warps(uint64_t count) { return (count + 31) / 32 * 32; }

}  // namespace

extern "C" {

__global__ void gpuhost_fill(void* data, uint64_t bytes, gpuhost::device::Fill fill) {
  fill_region(data, bytes, fill);
}

__global__ void gpuhost_set_pattern(unsigned char* data, uint64_t bytes, uint64_t pattern) {
  pattern_region(data, bytes, pattern);
}

// `sink` is null, which the compiler cannot know, so it keeps the loads.
__global__ void gpuhost_touch(const unsigned char* data, uint64_t bytes, uint64_t* sink) {
  const uint64_t words = whole_words(data, bytes);
  uint64_t sum = 0;
#pragma unroll 4
  for (uint64_t i = thread_index(); i < words; i += thread_count()) {
    const ulonglong2 word = reinterpret_cast<const ulonglong2*>(data)[i];
    sum += word.x ^ word.y;
  }
  for (uint64_t i = words * 16 + thread_index(); i < bytes; i += thread_count()) sum += data[i];
  if (sum == ~reinterpret_cast<std::uintptr_t>(sink) && sink != nullptr) *sink = sum;
}

__global__ void gpuhost_digest(const __grid_constant__ gpuhost::device::DigestJob job,
                               uint64_t* partials) {
  const uint64_t part = digest_of_block(job, region_of_block(job));
  if (threadIdx.x == 0) partials[blockIdx.x] = part;
}

// In the trace, this also marks where the launch's stream ends.
__global__ void gpuhost_turnover_digest(const __grid_constant__ gpuhost::device::DigestJob job,
                                        gpuhost::device::TurnoverState* state) {
  const int region = region_of_block(job);
  const uint64_t part = digest_of_block(job, region);
  if (threadIdx.x == 0) atomicAdd(&state->digest, part * gpuhost::device::digest_weight(region));
}

// The last block to end gives the verdict, so the host never calls a launch before its inputs are
// there.
__global__ void gpuhost_turnover_write(const __grid_constant__ gpuhost::device::WriteJob job,
                                       uint64_t verified, gpuhost::device::TurnoverState* state,
                                       volatile gpuhost::device::Mailbox* mailbox) {
  using gpuhost::device::Verdict;
  const bool same = state->digest == verified;
  for (int i = 0; same && i < job.count; ++i) write_region(job.writes[i]);
  __syncthreads();
  if (threadIdx.x != 0) return;
  if (gridDim.x > 1) {
    __threadfence();
    if (atomicAdd(&state->blocks_done, 1) != gridDim.x - 1) return;
  }
  *state = {};
  mailbox->verdict = same ? Verdict::turned_over : Verdict::differs;
}

__global__ void gpuhost_convert(const gpuhost::device::Conversion job) {
  for (uint64_t i = thread_index(); i < job.count; i += thread_count()) job.convert(i);
}

__global__ void gpuhost_copy_strided(const __grid_constant__ gpuhost::device::StridedCopy job) {
  for (uint64_t i = thread_index(); i < job.to.count; i += thread_count()) job.copy(i);
}

__global__ void gpuhost_scan(const gpuhost::device::Scan job, gpuhost::device::Matches* partials) {
  gpuhost::device::Matches found;
  for (uint64_t i = thread_index(); i < in_whole_warps(job.count); i += thread_count()) {
    unsigned word = __ballot_sync(~0U, i < job.count && job.matches(i));
    if (i % 32 != 0) continue;
    if (job.suspects != nullptr) word = job.suspects[i / 32] &= word;
    if (word != 0)
      found.add({static_cast<uint64_t>(__popc(word)), i + __clz(static_cast<int>(__brev(word)))});
  }
  report_block(found, partials);
}

__global__ void gpuhost_jitter(const __grid_constant__ gpuhost::device::Jitter job,
                               gpuhost::device::ValueRange* partials) {
  report_parts(job, partials);
}

__global__ void gpuhost_estimate(const __grid_constant__ gpuhost::device::NoisePass job,
                                 gpuhost::device::NoiseTotals* partials) {
  report_parts(job, partials);
}

__global__ void gpuhost_compare(const __grid_constant__ gpuhost::device::Comparison job,
                                gpuhost::device::Deviation* partials) {
  report_parts(job, partials);
}

__global__ void gpuhost_search(const __grid_constant__ gpuhost::device::JumpSearch job,
                               gpuhost::device::Jumps* partials) {
  report_parts(job, partials);
}

// Holds its stream until the host has queued a launch behind it. A launch that waits for the device
// would never let the host get that far, so the gate's patience is limited.
__global__ void gpuhost_gate(volatile gpuhost::device::Mailbox* mailbox, uint64_t ticket,
                             uint64_t patience_ns) {
  const uint64_t start = global_ns();
  while (mailbox->released < ticket) {
    if (global_ns() - start > patience_ns) {
      mailbox->gave_up = ticket;
      return;
    }
  }
}

// Marks in the trace: where a launch's stream ends, and the end of all that belongs to the launch.
__global__ void gpuhost_end() {}
__global__ void gpuhost_close() {}

// Counts cycles between two edges of the nanosecond timer. Both are read by the same instructions,
// after a few rounds have brought those into the cache.
__global__ void gpuhost_clock(volatile gpuhost::device::Mailbox* mailbox, uint64_t span_ns) {
  uint64_t start = 0, now = 0, tick = ~uint64_t{0};
  long long first_cycle = 0, cycle = 0;
#pragma unroll 1
  for (int round = 0; now - start < span_ns; ++round) {
    const uint64_t next = next_tick();
    cycle = clock64();
    tick = min(tick, next - now);
    now = next;
    if (round > 2) continue;
    start = now;
    first_cycle = cycle;
  }
  mailbox->cycles = cycle - first_cycle;
  mailbox->nanoseconds = now - start;
  mailbox->tick_ns = tick;
}

// Timed like a plugin's kernel, to find the timer's floor.
__global__ void empty_kernel() {}

}  // extern "C"
