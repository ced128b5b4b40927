#include <doctest/doctest.h>

#include <cmath>
#include <limits>

#include <gpuhost/sdk/elements.hpp>

using gpuhost::detail::float_format, gpuhost::detail::narrow_bits, gpuhost::detail::narrow_value;

TEST_CASE("the narrow floats have their published values") {
  const auto e4m3 = float_format(GPUHOST_E4M3), e5m2 = float_format(GPUHOST_E5M2);
  CHECK(narrow_value(0x7e, e4m3) == 448);
  CHECK(narrow_value(0x78, e4m3) == 256);
  CHECK(narrow_value(0x81, e4m3) == -0x1p-9);
  CHECK(std::isnan(narrow_value(0x7f, e4m3)));
  CHECK(narrow_value(0x7b, e5m2) == 57344);
  CHECK(narrow_value(0xfc, e5m2) == -HUGE_VAL);
  CHECK(narrow_value(0x3c00, float_format(GPUHOST_F16)) == 1);
  CHECK(narrow_value(0xc049, float_format(GPUHOST_BF16)) == -3.140625);
  CHECK(narrow_bits(-1e9F, e4m3) == 0xfe);
  CHECK(narrow_bits(1e9F, e5m2) == 0x7c);
}

TEST_CASE(
    "every narrow float rounds to itself, and what lies between two to the nearer or the even") {
  for (const uint32_t type : {GPUHOST_E4M3, GPUHOST_E5M2, GPUHOST_F16, GPUHOST_BF16}) {
    const auto format = float_format(type);
    uint32_t bits = 0;
    for (; narrow_value(bits, format) < format.largest; ++bits) {
      const double low = narrow_value(bits, format), high = narrow_value(bits + 1, format);
      const auto tie = static_cast<float>((low + high) / 2);
      const bool right = narrow_bits(static_cast<float>(low), format) == bits &&
                         narrow_bits(tie, format) == bits + bits % 2 &&
                         narrow_bits(std::nextafter(tie, 0.0F), format) == bits &&
                         narrow_bits(std::nextafter(tie, HUGE_VALF), format) == bits + 1 &&
                         gpuhost::detail::spacing(low, format) == high - low;
      if (!right) break;
    }
    CAPTURE(type);
    CHECK(narrow_value(bits, format) == format.largest);
    CHECK(std::isnan(narrow_value(narrow_bits(NAN, format), format)));
  }
}
