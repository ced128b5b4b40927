#include "kernel/binary_cache.hpp"

#include <fmt/core.h>

#include <optional>

#include "core/hash.hpp"
#include "core/open_file.hpp"
#include "core/strings.hpp"

namespace gpuhost::kernel {
namespace {

std::uint64_t key_of(const Program& program) {
  std::vector<std::string> parts{nvrtc_identity(), program.path, program.text};
  parts.insert(parts.end(), program.options.begin(), program.options.end());
  parts.insert(parts.end(), program.names.begin(), program.names.end());
  for (const auto& [name, text] : program.headers) parts.insert(parts.end(), {name, text});
  return hash_bytes(join(parts, std::string(1, '\0')));
}

// A file is a line with the hash of the rest, a line of the lowered names, and the image.
std::optional<Binary> read_cached(const std::filesystem::path& path) {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(path, absent)) return std::nullopt;
  const std::string bytes = read_file(path);
  const std::size_t names = bytes.find('\n') + 1, image = bytes.find('\n', names) + 1;
  if (!bytes.starts_with(hash_text(std::string_view(bytes).substr(names)) + '\n'))
    return std::nullopt;
  return Binary{bytes.substr(image), split(bytes.substr(names, image - names - 1), ' ')};
}

void write_cached(const std::filesystem::path& path, const Binary& binary) {
  const std::string rest = join(binary.lowered, " ") + '\n' + binary.image;
  make_folders_above(path);
  Replacement replacement(path);
  OpenFile file = replacement.open_draft();
  file.write(hash_text(rest) + '\n' + rest);
  file.close();
  replacement.commit();
}

std::uint64_t with_contents(std::uint64_t key, const std::vector<std::string>& headers) {
  for (const std::string& header : headers) key = hash_bytes(header + hash_file(header), key);
  return key;
}

Binary read_or_compile(const Program& program, std::uint64_t program_key) {
  std::optional<std::vector<std::string>> headers = headers_of(program);
  if (!headers) return compile_program(program);
  std::optional<Binary> binary;
  try {
    const std::uint64_t key = with_contents(program_key, *headers);
    const std::filesystem::path path = cache_folder() / fmt::format("kernels/{:016x}", key);
    binary = read_cached(path);
    if (!binary) {
      binary = compile_program(program);
      // Unless a header was edited meanwhile.
      if (with_contents(program_key, *headers) == key) write_cached(path, *binary);
    }
  } catch (const InputError&) {
    if (!binary) binary = compile_program(program);
  }
  binary->headers = std::move(*headers);
  return std::move(*binary);
}

}  // namespace

// A case asks for its own binary and its reference's several times, so the latest stay in memory.
std::shared_ptr<const Binary> binary_of(const Program& program) {
  constexpr std::size_t most_held = 64;
  static std::map<std::uint64_t, std::shared_ptr<const Binary>> held;
  const std::uint64_t key = key_of(program);
  if (const auto found = held.find(key); found != held.end()) return found->second;
  if (held.size() == most_held) held.clear();
  const auto binary = std::make_shared<const Binary>(read_or_compile(program, key));
  return held[key] = binary;
}

}  // namespace gpuhost::kernel
