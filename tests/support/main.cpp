#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <cstdio>
#include <string>

#include "support/program.hpp"

// A program named gpu_* needs a GPU. Without one it exits with 77, which CTest shows as skipped.
int main(int argc, char** argv) {
  const std::string name = std::filesystem::path(argv[0]).filename();
  if (name.starts_with("gpu_") && !testing::has_gpu()) {
    std::puts("skipped: these tests need a GPU");
    return 77;
  }
  return doctest::Context(argc, argv).run();
}
