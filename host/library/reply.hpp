// How the library's functions answer Python, which no exception may reach.
#pragma once

#include <exception>
#include <functional>
#include <string>

#include "core/json.hpp"

namespace gpuhost::library {

// What `make` returns, or {"error": its exception's text}. It lasts until the thread's next reply.
inline const char* json_reply(const std::function<Json()>& make) {
  thread_local std::string text;
  try {
    text = one_line(make());
  } catch (const std::exception& error) {
    text = one_line({{"error", error.what()}});
  }
  return text.c_str();
}

}  // namespace gpuhost::library
