// Why does synchronize take 13 seconds? It only waits for a kernel in which one thread of each
// block stores bytes to shared memory, one at a time.
#include <cstdint>
#include <vector>

#include "gpuhost/plugin.hpp"

namespace {

constexpr unsigned shared_bytes = 15360;

#ifdef GPUHOST_WITH_CUDA
__device__ std::size_t block_index() { return std::size_t{blockIdx.y} * gridDim.x + blockIdx.x; }

// Byte i of a block is given the low byte of i ^ key, so neighbouring blocks hold different data.
__device__ unsigned block_key() { return block_index() + 1; }

// Byte i's part in a checksum of 32-bit words, in which word w weighs 2w + 1.
__host__ __device__ uint32_t weighted(unsigned i, uint8_t byte) {
  return (uint32_t{byte} << (i % 4 * 8)) * (i / 4 * 2 + 1);
}

// The first warp reads the bytes back and writes their checksum.
// It reads 16 bytes a lane, so this costs a hundredth of storing them singly.
__device__ void write_checksum(const uint8_t* bytes, unsigned count, uint32_t* checksums) {
  const unsigned lanes = min(blockDim.x, 32U);
  const unsigned mask = ~0U >> (32 - lanes);
  __syncwarp(mask);
  uint32_t sum = 0;
#pragma unroll 2
  for (unsigned i = threadIdx.x; i < count / 16; i += lanes) {
    const uint4 words = reinterpret_cast<const uint4*>(bytes)[i];
    sum += words.x * (8 * i + 1) + words.y * (8 * i + 3) + words.z * (8 * i + 5) +
           words.w * (8 * i + 7);
  }
#pragma unroll 1
  for (unsigned i = count / 16 * 16 + threadIdx.x; i < count; i += lanes) {
    sum += weighted(i, bytes[i]);
  }
  for (unsigned distance = 16; distance > 0; distance /= 2) {
    const uint32_t other = __shfl_down_sync(mask, sum, distance);
    if (threadIdx.x + distance < lanes) sum += other;
  }
  if (threadIdx.x == 0) checksums[block_index()] = sum;
}

// The original: one thread works, and a multiprocessor retires about one such store a cycle. The
// pointer is volatile only because today's compiler would merge every four stores into one.
__global__ void indexed(unsigned stores, uint32_t* checksums) {
  __shared__ __align__(16) uint8_t bytes[shared_bytes];
  if (threadIdx.x >= 32) return;
  if (threadIdx.x == 0) {
    volatile uint8_t* singly = bytes;
#pragma unroll 16
    for (unsigned i = 0; i < stores; ++i) singly[i] = i ^ block_key();
  }
  write_checksum(bytes, stores, checksums);
}

// The control that misled: only the last store can be seen, so the compiler drops the others,
// unless Byte is volatile. One byte is its own checksum.
template <class Byte>
__global__ void same_element(unsigned stores, uint32_t* checksums) {
  __shared__ uint8_t bytes[shared_bytes];
  if (threadIdx.x != 0) return;
  Byte* element = bytes;
  for (unsigned i = 0; i < stores; ++i) *element = block_key();
  checksums[block_index()] = *static_cast<volatile uint8_t*>(bytes);
}

// The repair: the same bytes as `indexed`, from the whole block, 16 to a store.
__global__ void cooperative(unsigned stores, uint32_t* checksums) {
  __shared__ __align__(16) uint8_t bytes[shared_bytes];
  constexpr uint32_t each_byte = 0x01010101;
  for (unsigned i = threadIdx.x; i < stores / 16; i += blockDim.x) {
    const uint32_t base = ((16 * i ^ block_key()) & 0xff) * each_byte;
    reinterpret_cast<uint4*>(bytes)[i] = {base ^ 0x03020100, base ^ 0x07060504, base ^ 0x0b0a0908,
                                          base ^ 0x0f0e0d0c};
  }
  for (unsigned i = stores / 16 * 16 + threadIdx.x; i < stores; i += blockDim.x) {
    bytes[i] = i ^ block_key();
  }
  __syncthreads();
  if (threadIdx.x < 32) write_checksum(bytes, stores, checksums);
}

enum class Target { own_byte, one_byte };

class SharedFill {
 public:
  using Kernel = void (*)(unsigned, uint32_t*);

  SharedFill(gpuhost::Setup& s, Kernel kernel, Target target)
      : kernel_(kernel),
        target_(target),
        stores_(s.size("stores")),
        grid_(s.size("grid_x"), s.size("grid_y")),
        block_(s.size("block")),
        checksums_(s, "checksums", gpuhost::product(grid_.x, grid_.y)) {
    s.items(gpuhost::product(checksums_.size(), stores_));
  }

  void launch(cudaStream_t stream) {
    kernel_<<<grid_, block_, 0, stream>>>(stores_, checksums_.data());
  }

  void verify(gpuhost::Check& check) {
    std::vector<uint32_t> by_key(256);
    for (unsigned key = 0; key < by_key.size(); ++key) by_key[key] = checksum(key);
    check.each(checksums_, [&](std::size_t block) { return by_key[(block + 1) % 256]; });
  }

 private:
  uint32_t checksum(unsigned key) const {
    const unsigned bytes = target_ == Target::own_byte ? stores_ : 1;
    uint32_t sum = 0;
    for (unsigned i = 0; i < bytes; ++i) sum += weighted(i, i ^ key);
    return sum;
  }

  Kernel kernel_;
  Target target_;
  unsigned stores_;
  dim3 grid_;
  unsigned block_;
  gpuhost::Output<uint32_t> checksums_;
};
#endif

}  // namespace

GPUHOST_PLUGIN("shared_fill", "Each block stores bytes to shared memory") {
  plugin.size("stores", shared_bytes, "bytes that each block stores", 1, shared_bytes);
  plugin.size("grid_x", 4, "blocks across the grid", 1, INT32_MAX);
  plugin.size("grid_y", 4, "blocks down the grid", 1, 65535);
  plugin.size("block", 512, "threads in a block", 1, 1024);
  plugin.gpu("indexed", "thread 0 stores each byte in turn",
             GPUHOST_IF_CUDA(gpuhost::make<SharedFill>(indexed, Target::own_byte)));
  plugin.gpu("same_element", "every store to one byte, so the compiler keeps only the last",
             GPUHOST_IF_CUDA(gpuhost::make<SharedFill>(same_element<uint8_t>, Target::one_byte)));
  plugin.gpu(
      "same_element_volatile", "every store to one volatile byte, so all are kept",
      GPUHOST_IF_CUDA(gpuhost::make<SharedFill>(same_element<volatile uint8_t>, Target::one_byte)));
  plugin.gpu("cooperative", "the whole block, 16 bytes to a store",
             GPUHOST_IF_CUDA(gpuhost::make<SharedFill>(cooperative, Target::own_byte)));
}
