#include "runner/grading/submission.hpp"

#include <fmt/core.h>

#include <cctype>
#include <filesystem>

#include "core/hash.hpp"
#include "core/open_file.hpp"
#include "plugins/file_kinds.hpp"

namespace gpuhost::runner {
namespace {

std::string stem_of(const std::filesystem::path& path) {
  constexpr std::size_t longest = 60;  // which leaves room for a number
  std::string stem;
  for (const unsigned char byte : path.stem().string()) {
    const bool continues_character = byte >> 6U == 2;
    if (std::isalnum(byte) != 0 || byte == '-') {
      stem += static_cast<char>(byte);
    } else if (!continues_character) {
      stem += '_';
    }
  }
  return stem.empty() ? "_" : stem.substr(0, longest);
}

std::string read_python(const std::string& path) {
  if (!plugins::is_python_file(path))
    throw InputError(path + ": grade takes files that end in .py");
  if (is_stream(path)) throw InputError(path + " is not a plain file");
  return read_file(path);
}

}  // namespace

GradedFile read_graded_file(const std::string& given, const std::string& other_folder) {
  std::error_code ignored;
  std::filesystem::path path = given;
  if (!exists(path, ignored) && exists(other_folder / path, ignored)) path = other_folder / path;
  GradedFile file{given, {stem_of(path), absolute(path, ignored)}};
  try {
    const std::string text = read_python(path);
    file.record.hash = hash_text(text);
    file.mentions_triton = text.find("triton") != std::string::npos;
  } catch (const InputError& error) {
    file.fault = error.what();
  }
  return file;
}

bool has_changed(const FileRecord& file) try {
  return is_stream(file.path) || hash_file(file.path) != file.hash;
} catch (const FileError&) {
  return true;
}

std::uint32_t Namesakes::claim(const std::string& group, const std::string& stem) {
  const auto key = [&](std::uint32_t number) {
    return hash_bytes(numbered(stem, number), hash_bytes(group + '/'));
  };
  std::uint32_t& last = last_numbers_[key(1)];
  ++last;
  while (last > 1 && !last_numbers_.try_emplace(key(last), 1).second) ++last;
  return last;
}

std::string Namesakes::numbered(const std::string& stem, std::uint32_t number) {
  return number == 1 ? stem : fmt::format("{}-{}", stem, number);
}

}  // namespace gpuhost::runner
