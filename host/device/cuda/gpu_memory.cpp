#include "device/cuda/gpu_memory.hpp"

#include <algorithm>

namespace gpuhost::device {
namespace {

std::byte* pointer_to(CUdeviceptr address) { return reinterpret_cast<std::byte*>(address); }

bool had_room(CUresult result) {
  if (result == CUDA_ERROR_OUT_OF_MEMORY) return false;
  require(result);
  return true;
}

// An address range, of which only the middle is mapped.
struct Reservation {
  CUdeviceptr base = 0, start = 0;
  std::size_t reserved = 0, mapped = 0;

  ~Reservation() {
    if (mapped != 0) cu.cuMemUnmap(start, mapped);
    if (base != 0) cu.cuMemAddressFree(base, reserved);
  }
  const Driver& cu = driver();
};

}  // namespace

GpuMemory::GpuMemory(const Context& context, const GpuAttributes& gpu, CUstream stream)
    : context_(context), gpu_(gpu), stream_(stream), full_grid_(8 * gpu.record.multiprocessors) {
  properties_.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties_.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  properties_.location.id = context.device;
  if (context.cu.cuMemGetAllocationGranularity(&granule_, &properties_,
                                               CU_MEM_ALLOC_GRANULARITY_MINIMUM) != CUDA_SUCCESS) {
    granule_ = 0;
  }
}

std::uint64_t GpuMemory::available_bytes() const {
  std::size_t free = 0, total = 0;
  require(context_.cu.cuMemGetInfo(&free, &total));
  return available_gpu_bytes(gpu_, free);
}

Allocation GpuMemory::allocate_plain(std::uint64_t bytes) {
  const Driver& cu = context_.cu;
  CUdeviceptr address = 0;
  if (!had_room(cu.cuMemAlloc(&address, std::max<std::uint64_t>(bytes, 1)))) return {};
  const Region region{pointer_to(address), bytes};
  return {region, region, {region.data, [&cu, address](void*) { cu.cuMemFree(address); }}};
}

Allocation GpuMemory::allocate(std::uint64_t bytes, Placement placement) {
  if (bytes > (1U << 30) && bytes > available_bytes()) return {};
  if (placement == Placement::exact) return allocate_plain(bytes);
  const std::uint64_t padded = round_up(bytes, buffer_alignment);
  if (granule_ == 0) {
    Allocation allocation = allocate_plain(padded + 2 * buffer_alignment);
    if (allocation.owner) allocation.region = {allocation.mapping.data + buffer_alignment, bytes};
    return allocation;
  }

  const std::uint64_t mapped = round_up(padded + buffer_alignment, granule_);
  Allocation allocation = mapped == granule_ ? take_granule() : map_guarded(mapped);
  if (allocation.owner) allocation.region = {allocation.mapping.end() - padded, bytes};
  return allocation;
}

// Mapping takes as long as ten launches of a small case, so a few granules stay mapped.
Allocation GpuMemory::take_granule() {
  constexpr std::size_t most_kept = 24;
  for (const Allocation& granule : granules_) {
    if (granule.owner.use_count() == 1) return granule;
  }
  Allocation granule = map_guarded(granule_);
  if (granule.owner && granules_.size() < most_kept) granules_.push_back(granule);
  return granule;
}

Allocation GpuMemory::map_guarded(std::uint64_t mapped) {
  const Driver& cu = context_.cu;
  const auto range = std::make_shared<Reservation>();
  range->reserved = mapped + 2 * granule_;
  if (!had_room(cu.cuMemAddressReserve(&range->base, range->reserved, 0, 0, 0))) return {};
  range->start = range->base + granule_;
  CUmemGenericAllocationHandle pages = 0;
  if (!had_room(cu.cuMemCreate(&pages, mapped, &properties_, 0))) return {};
  const CUresult result = cu.cuMemMap(range->start, mapped, 0, pages, 0);
  cu.cuMemRelease(pages);  // the mapping keeps them
  if (!had_room(result)) return {};
  range->mapped = mapped;
  const CUmemAccessDesc access{properties_.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  if (!had_room(cu.cuMemSetAccess(range->start, mapped, &access, 1))) return {};
  return {.mapping = {pointer_to(range->start), mapped}, .owner = range};
}

unsigned GpuMemory::blocks_for(std::uint64_t bytes) const {
  constexpr std::uint64_t bytes_a_block = kernel_threads * 64;
  return static_cast<unsigned>(std::min<std::uint64_t>(bytes / bytes_a_block + 1, full_grid_));
}

void GpuMemory::fill(Region region, const Fill& fill) {
  context_.launch(context_.fill, stream_, blocks_for(region.bytes), kernel_threads, region.data,
                  region.bytes, fill);
}

void GpuMemory::set_pattern(Region region, std::uint64_t pattern) {
  if (region.bytes == 0) return;
  context_.launch(context_.set_pattern, stream_, blocks_for(region.bytes), kernel_threads,
                  region.data, region.bytes, pattern);
}

void GpuMemory::touch(Region region) {
  context_.launch(context_.touch, stream_, blocks_for(region.bytes), kernel_threads, region.data,
                  region.bytes, static_cast<std::uint64_t*>(nullptr));
}

void GpuMemory::copy(Region to, const std::byte* from) {
  require(context_.cu.cuMemcpyDtoDAsync(address_of(to.data), address_of(from), to.bytes, stream_));
}

void GpuMemory::upload(Region to, const void* from) {
  require(context_.cu.cuMemcpyHtoDAsync(address_of(to.data), from, to.bytes, stream_));
  require(context_.cu.cuStreamSynchronize(stream_));
}

void GpuMemory::download(void* to, Region from) {
  require(context_.cu.cuCtxSetCurrent(context_.handle));
  require(context_.cu.cuMemcpyDtoHAsync(to, address_of(from.data), from.bytes, stream_));
  require(context_.cu.cuStreamSynchronize(stream_));
}

DigestJob GpuMemory::digest_job(std::span<const Region> regions) const {
  DigestJob job{};
  for (std::size_t i = 0; i < regions.size(); ++i) {
    job.data[i] = reinterpret_cast<const unsigned char*>(regions[i].data);
    job.bytes[i] = regions[i].bytes;
    job.first_block[i + 1] =
        job.first_block[i] + std::min(blocks_for(regions[i].bytes), most_digest_blocks);
  }
  return job;
}

std::vector<std::uint64_t> GpuMemory::digest(const std::vector<Region>& regions) {
  std::vector<std::uint64_t> digests(regions.size());
  volatile std::uint64_t* partials = context_.mailbox->partials;
  for (std::size_t first = 0; first < regions.size(); first += most_digests) {
    const std::size_t count = std::min<std::size_t>(most_digests, regions.size() - first);
    const DigestJob job = digest_job(std::span(regions).subspan(first, count));
    context_.launch(context_.digest, stream_, job.first_block[count], kernel_threads, job,
                    const_cast<std::uint64_t*>(partials));
    require(context_.cu.cuStreamSynchronize(stream_));
    for (std::size_t i = 0; i < count; ++i) {
      for (unsigned block = job.first_block[i]; block < job.first_block[i + 1]; ++block) {
        digests[first + i] += partials[block];
      }
    }
  }
  return digests;
}

void GpuMemory::convert(const Conversion& job) {
  context_.launch(context_.convert, stream_, blocks_for(4 * job.count), kernel_threads, job);
}

void GpuMemory::copy_strided(const StridedCopy& job) {
  context_.launch(context_.copy_strided, stream_, blocks_for(16 * job.to.count), kernel_threads,
                  job);
}

template <class Total, class Job>
Total GpuMemory::sum_over_blocks(CUfunction kernel, const Job& job, std::uint64_t elements) {
  static_assert(sizeof(Total) <= largest_total);
  auto* partials = reinterpret_cast<Total*>(const_cast<std::uint64_t*>(context_.mailbox->partials));
  const unsigned blocks = std::min(blocks_for(16 * elements), most_digest_blocks);
  context_.launch(kernel, stream_, blocks, kernel_threads, job, partials);
  require(context_.cu.cuStreamSynchronize(stream_));
  Total total;
  for (unsigned block = 0; block < blocks; ++block) total.add(partials[block]);
  return total;
}

Matches GpuMemory::scan(const Scan& job) {
  return sum_over_blocks<Matches>(context_.scan, job, job.count);
}

ValueRange GpuMemory::jitter(const Jitter& job) {
  return sum_over_blocks<ValueRange>(context_.jitter, job, job.count);
}

// The grid gives a thread four elements. Each group counts as four, so that it gets a thread.
NoiseTotals GpuMemory::estimate(const NoisePass& job) {
  return sum_over_blocks<NoiseTotals>(context_.estimate, job, 4 * job.parts());
}

Deviation GpuMemory::compare(const Comparison& job) {
  return sum_over_blocks<Deviation>(context_.compare, job, 4 * job.parts());
}

Jumps GpuMemory::search(const JumpSearch& job) {
  return sum_over_blocks<Jumps>(context_.search, job, 4 * job.parts());
}

// A buffer has one address, for the CPU and for kernels. On some GPUs registered pages have two.
Allocation PinnedMemory::allocate(std::uint64_t bytes, Placement) {
  return gpu_.uses_host_pointer_for_registered_memory ? register_guarded_pages(bytes)
                                                      : allocate_from_driver(bytes);
}

// It has slack on each side, but no unmapped pages.
Allocation PinnedMemory::allocate_from_driver(std::uint64_t bytes) const {
  if (bytes > available_bytes()) return {};
  const Driver& cu = driver();
  const std::uint64_t mapped = round_up(bytes, buffer_alignment) + 2 * buffer_alignment;
  void* start = nullptr;
  if (!had_room(cu.cuMemHostAlloc(&start, mapped, CU_MEMHOSTALLOC_DEVICEMAP))) return {};
  const Region mapping{static_cast<std::byte*>(start), mapped};
  return {{mapping.data + buffer_alignment, bytes}, mapping, {start, cu.cuMemFreeHost}};
}

Allocation PinnedMemory::register_guarded_pages(std::uint64_t bytes) {
  Allocation allocation = HostMemory::allocate(bytes, Placement::guarded);
  if (!allocation.owner) return {};
  const Driver& cu = driver();
  const Region mapping = allocation.mapping;
  set_pattern(mapping, 0);  // faults the pages in on all cores, which pinning would do on one
  if (!had_room(cu.cuMemHostRegister(mapping.data, mapping.bytes, CU_MEMHOSTREGISTER_DEVICEMAP))) {
    return {};
  }
  allocation.owner = {mapping.data, [&cu, pages = allocation.owner](void* start) {
                        cu.cuMemHostUnregister(start);
                      }};
  return allocation;
}

}  // namespace gpuhost::device
