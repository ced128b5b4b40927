// The compiled part of {fmt}, which distributions ship only as a shared library. This file alone
// has the definitions, and emits those that <fmt/core.h> declares by taking their addresses.
#define FMT_HEADER_ONLY
#include <fmt/format.h>

namespace {

[[gnu::used]] std::string (*const format_to_string)(fmt::string_view,
                                                    fmt::format_args) = fmt::vformat;
[[gnu::used]] void (*const print_to_file)(std::FILE*, fmt::string_view,
                                          fmt::format_args) = fmt::vprint;
[[gnu::used]] void (*const print)(fmt::string_view, fmt::format_args) = fmt::vprint;
[[gnu::used]] const auto fail_assertion = fmt::detail::assert_fail;

}  // namespace
