// Where a command's text goes.
#pragma once

#include <string>
#include <string_view>

namespace gpuhost::cli {

// To a file, whose folder it makes, or to standard output for "-". Throws InputError, with the
// cause, unless all of `text` was written; a file that was there is then as it was.
void write_output(const std::string& path, std::string_view text);

inline void print(std::string_view text) { write_output("-", text); }

// Prints "gpuhost: warning: ..." to standard error, with any control characters made harmless.
void warn(const std::string& message);

}  // namespace gpuhost::cli
