// Tuned values that a kernel needs at compile time.
#pragma once

#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

#include "gpuhost/sdk/failure.hpp"

namespace gpuhost {

// States the values once, for the table and for the templates:
//
//   using Tiles = gpuhost::Constants<32, 16, 64>;
//   plugin.gpu("tiled", "", &Transpose::tiled).tune("tile", Tiles::values());
//   Tiles::with(tile, [&](auto size) { transpose<size()><<<grid, size(), 0, stream>>>(...); });
template <int... constants>
struct Constants {
  static std::vector<int64_t> values() { return {constants...}; }

  // Calls `body` with the std::integral_constant that equals `value`.
  template <class Body>
  static void with(int64_t value, const Body& body) {
    if (((value == constants && (body(std::integral_constant<int, constants>()), true)) || ...))
      return;
    throw Failure(GPUHOST_ERROR, "it was not compiled for the value " + std::to_string(value));
  }
};

}  // namespace gpuhost
