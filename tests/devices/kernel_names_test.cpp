#include "device/kernel_names.hpp"

#include <doctest/doctest.h>

#include <set>

using namespace gpuhost;

namespace {

std::vector<std::string> labels(const std::vector<std::string>& names) {
  std::vector<KernelRecord> kernels;
  kernels.reserve(names.size());
  for (const std::string& name : names) kernels.push_back({name});
  device::name_kernels(kernels);
  std::vector<std::string> all;
  all.reserve(names.size());
  for (const KernelRecord& kernel : kernels) all.push_back(kernel.name + '|' + kernel.detail);
  return all;
}

using Names = std::vector<std::string>;

}  // namespace

TEST_CASE("a kernel goes by the name that its author wrote") {
  CHECK(labels({"_ZN4mine5scaleIfEEvPT_", "f", "triton_poi_0"}) ==
        Names{"scale|", "f|", "triton_poi_0|"});
}

TEST_CASE("a library's general kernel is given the name of its operation") {
  CHECK(labels(
            {"void lib::each<4, lib::long_namespace::SineFunctor<float>>(ParameterBlock)",
             "void lib::each<4, lib::BinaryFunctor<float, lib::AddingFunctor>>(ParameterBlock)"}) ==
        Names{"each|SineFunctor", "each|AddingFunctor"});
}

TEST_CASE("namesakes are told apart, however little they differ") {
  CHECK(labels({"void k<1>()", "void k<2>()", "void k<1>()"}) == Names{"k|1", "k|2", "k|1"});
  const Names all = labels({"void k<1, 2>()", "void k<2, 1>()", "void k<1, 1>()", "a::k(int)",
                            "b::k(int)", "void k<float, 1>()", "void k<float, 2>()"});
  CHECK(std::set(all.begin(), all.end()).size() == all.size());
}
