// Sources that were written for nvcc, and sources that were written for NVRTC alone.
#include <doctest/doctest.h>

#include "compile_kernels.hpp"

using namespace testing;

namespace {

struct Source {
  std::string before, body, keys = "";
};

// B and T are macros, as they are names within the toolkit's headers.
Finished compile_source(const TempDir& folder, const Source& source) {
  return compile_only(
      folder,
      write_scale(folder, simple_launch + "tune = { B = 32, T = 2 }\n" + source.keys,
                  source.before +
                      "\n__global__ void scale(float a, const float* x, float* y, int n) {" +
                      source.body + "}\n"));
}

void expect_to_compile(const std::vector<Source>& sources, const TempDir& folder = {}) {
  for (const Source& source : sources) {
    const Finished checked = compile_source(folder, source);
    CHECK_MESSAGE(contains(checked.out, "it compiles"), source.before, "\n", source.body, "\n",
                  checked.out, checked.err);
  }
}

}  // namespace

TEST_CASE("what nvcc gives a source that includes nothing is there" * NEEDS("NVRTC", has_nvrtc())) {
  expect_to_compile({
      {"// caf\xe9", "*y = INT_MAX - INFINITY + NAN + M_PI + M_LOG2E + M_2_SQRTPIf + HUGE_VALF;"},
      {"constexpr float lowest = -INFINITY, none = NAN;\n"
       "static_assert(lowest < -FLT_MAX && none != none);",
       "*y = lowest + none;"},
      {"static_assert(FLT_MAX == 0x1.fffffep127f && FLT_MIN == 0x1p-126f && FLT_EPSILON == "
       "0x1p-23f);\n"
       "static_assert(DBL_MAX == 0x1.fffffffffffffp1023 && DBL_MIN == 0x1p-1022);\n"
       "static_assert(DBL_EPSILON == 0x1p-52 && FLT_TRUE_MIN == 0x1p-149f && DBL_TRUE_MIN > 0);",
       ""},
      {"static_assert(M_PI_4 * 4 == M_PI && sizeof(M_Ef) == 4 && INT64_C(1) << 40 > UINT32_MAX);",
       "*y = uint(n) + ushort(n) + ulong(n) + int64_t(n) + std::uint8_t(n) + std::size_t(n);"},
      {"struct S { char c; int i; }; static_assert(offsetof(S, i) == 4);", "*y = __int128(n) > 1;"},
      {"", "*y = std::log1p(std::exp(a)) + std::sqrt(n) + std::pow(a, 2.0) + std::expf(a);"},
      {"static_assert(sizeof(std::exp(1.f)) == 4 && sizeof(exp(1)) == 8 && sizeof(pow(1.f, 2)) == "
       "4);",
       "*y = log2(n) + pow(2, n) + fmax(a, 0) + fmin(a, 0.5) + std::isnan(a);"},
      {"", "*y = std::numeric_limits<float>::max() * std::is_same<int, float>::value;"},
      {"", "*y = sizeof(CUtensorMap) + CU_TENSOR_MAP_SWIZZLE_128B;"},
  });
}

TEST_CASE("the system's headers and the toolkit's can be included" * NEEDS("NVRTC", has_nvrtc())) {
  expect_to_compile({
      {"#include <float.h>\n#include <limits.h>", "*y = FLT_MAX + LLONG_MAX + DBL_MANT_DIG;"},
      {"#include <cstdint>\n#include <limits>", "*y = std::numeric_limits<std::uint8_t>::max();"},
      {"#include <iostream>\n#include <cassert>\n#include <stdio.h>\n#include <sys/time.h>",
       "assert(y); std::printf(\"a\");"},
      {"#include <algorithm>", "std::swap(a, *y); *y = std::max(a, 0.f) + std::min({n, 1, 2});"},
      {"#include <cmath>\n#include <chrono>\n#include <utility>\n#include <vector>\n"
       "#include <cooperative_groups.h>\nusing namespace std;",
       "swap(a, *y); *y = max(n, 1) + exp(a) + sqrt(n) + abs(a);"},
      {"#include <functional>\n#include <numeric>\n#include <cub/cub.cuh>\nusing namespace std;",
       "*y = exp(a) + abs(n);"},
      {"#include <complex>", "*y = std::abs(std::exp(std::complex<float>(a, a))) + std::abs(a);"},
      {"#include <cublas_v2.h>\n#include <cudnn.h>\n#include <cuda.h>\n#include <cuda_runtime.h>",
       "*y = __half2float(half(a)) + cuCrealf(make_cuComplex(a, a)) + CUDA_VERSION;"},
      {"#include <mma.h>\n#include <cuda_bf16.h>", "*y = B + T;"},
      {"#include <cub/cub.cuh>", "__shared__ cub::WarpScan<int, B>::TempStorage storage;"},
      {"#include <cuda.h>\n#include <cuda/barrier>\n#include <cuda/pipeline>",
       "*y = sizeof(cuda::barrier<cuda::thread_scope_block>) + sizeof(CUtensorMap) + int64_t(n);"},
  });
}

TEST_CASE("a source may define those names itself" * NEEDS("NVRTC", has_nvrtc())) {
  expect_to_compile({
      {"typedef unsigned int uint; typedef long int64_t; using uint64_t = unsigned long;\n"
       "typedef char int8_t; struct ulong { int i; };",
       "*y = uint(n) + int64_t(n) + uint32_t(n) + ulong{n}.i;"},
      {"#ifdef _WIN32\ntypedef unsigned int uint;\n#endif\n"
       "namespace mine { using int32_t = std::int32_t; }",
       "*y = uint(n) + int32_t(n);"},
      {"#ifdef _MSC_VER\ntypedef __int64 int64_t;\n#else\n#include <stdint.h>\n#endif",
       "*y = int64_t(n);"},
      {"constexpr float M_E = 2.7f, M_LN2 = 0.7f; const float FLT_MAX{1e38f};\n#define M_PI 3.14f",
       "*y = M_E + M_LN2 + FLT_MAX + M_PI + M_SQRT2;"},
      {"#ifndef M_E\n#define M_E 2.7\n#endif\n#define TAU M_PI * 2\n#define E M_E",
       "*y = E + TAU;"},
      {"namespace std { template <class V> V max(V a, V b) { return a < b ? b : a; }\n"
       "inline float exp(float v) { return v; } }",
       "*y = std::max(a, std::exp(a));"},
      {"template <class V> V clamp(V v, V, V) { return v; }\n"
       "template <class V> V log2(V v) { return v; }",
       "*y = clamp(a, a, a) + log2(n);"},
      {"#include <cuda.h>\nstruct alignas(64) CUtensorMap { char bytes[128]; };", ""},
      {"#define N 8\n#include <cuda.h>\ntypedef unsigned long uint64_t;", "*y = uint64_t(N);"},
      {"", "*y = uint(M_PI);", "options = ['-Duint=unsigned', '-DM_PI=3', '-Dclamp(v)=v']"},
  });
}

TEST_CASE("each dialect compiles, with nvcc's usual options" * NEEDS("NVRTC", has_nvrtc())) {
  const std::string headers =
      "#include <algorithm>\n#include <cmath>\n#include <cstdint>\n"
      "#include <cstddef>\n#include <cuda.h>\n#include <cuda_fp16.h>\n";
  const std::string body =
      "*y = std::max(std::exp(a), FLT_MIN) + std::uint32_t(sizeof(CUtensorMap));";
  expect_to_compile({
      {headers, body, "options = '-std=c++11'"},
      {headers + "static_assert(__cplusplus == 201402, \"\");", body, "options = '-std=c++14'"},
      {headers + "static_assert(__cplusplus == 202002);", body, "options = '--std=c++20'"},
      {"#include <cooperative_groups.h>\n#include <limits>", body, "options = '-std=c++14'"},
      {"", body, "options = ['-O3', '--expt-relaxed-constexpr', '--extended-lambda']"},
  });
}

TEST_CASE("host code is left out, of a source and of its headers" * NEEDS("NVRTC", has_nvrtc())) {
  const TempDir folder;
  folder.write("support/twice.h", "#pragma once\ninline float twice(float v) { return 2 * v; }");
  folder.write("support/host.h", R"(#pragma once
    #include <iostream>
    #include <vector>
    #include "twice.h"
    #define CHECKED(call) check(call, __FILE__)
    #define INLINE __device__ inline
    inline void check(cudaError_t error, const char* file) { std::cerr << file << '}'; }
    template <class V = float> std::vector<V> zeros(int count) { return std::vector<V>(count); }
    class Timer {
     public:
      Timer();
      ~Timer();
      cudaEvent_t start{}, end{};
    };
    inline Timer::Timer() : start{}, end{} { CHECKED(cudaEventCreate(&start)); }
    inline Timer::~Timer() { cudaEventDestroy(start); }
    #define check(call) check(call, "")
    using std::vector;
    namespace files = std::filesystem;
    typedef vector<int> Sizes;
    static Sizes sizes = {1, 2};
    #define CONSTANT(name) constexpr int name = 1;
    CONSTANT(one)
    static_assert(one == 1);
    namespace mine {
    struct Pair { float first, second; };
    inline Pair operator+(Pair a, Pair b) { return {a.first + b.first, a.second + b.second}; }
    inline std::ostream& operator<<(std::ostream& out, Pair pair) { return out << pair.first; }
    template <class V> struct Width;
    template <> struct Width<float> { static constexpr int value = 4; };
    constexpr int wide = Width<float>::value;
    INLINE float sum(Pair pair) { return twice((pair + pair).first) * wide; }
    })");
  const std::string host = R"source(#include "support/host.h"
    #include "support/twice.h"
    #include <cublas_v2.h>
    #include <thrust/device_vector.h>
    __global__ void scale(float, const float*, float*, int);
    void multiply(cublasHandle_t handle, const std::vector<float>& a);
    template <int N> void run(float* y) { scale<<<1, N>>>(1, y, y, N); }
    template void run<32>(float*);
    extern "C" { __host__ void solve() { std::puts(R"(")"); } }
    int main(int count, char** words) {
    #ifdef VERBOSE
      std::cout << 1'000;
    #endif
      Timer timer;
      run<B>(zeros(1).data());
    })source";
  expect_to_compile({{host, "const float run = mine::sum({a, a}); *y = run;"}}, folder);

  const Finished mistaken = compile_source(folder, {host, "missing();"});
  CHECK_MESSAGE(contains(mistaken.out, "v.cu(17): error: identifier \"missing\" is undefined\n"),
                mistaken.out);
  const Finished asserted = compile_source(folder, {host + "static_assert(B == 1);", ""});
  CHECK_MESSAGE(contains(asserted.out, "static assertion failed"), asserted.out);
}

TEST_CASE("a header of the user's that is missing is named" * NEEDS("NVRTC", has_nvrtc())) {
  const Finished checked = compile_source({}, {"#include <absent.h>", ""});
  CHECK_MESSAGE(contains(checked.out, "cannot open source file \"absent.h\""), checked.out);
}
