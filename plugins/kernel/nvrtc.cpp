#include "kernel/nvrtc.hpp"

#include <cuda.h>
#include <fmt/core.h>
#include <nvrtc.h>
#include <sys/mman.h>

#include <algorithm>
#include <memory>
#include <set>

#include "core/open_file.hpp"
#include "core/regex.hpp"
#include "core/strings.hpp"
#include "parts/library.cuh"

namespace gpuhost::kernel {
namespace {
namespace fs = std::filesystem;

struct Nvrtc {
  parts::Library library{"NVRTC", fmt::format("libnvrtc.so.{}", CUDA_VERSION / 1000)};
  PARTS_IMPORT(nvrtcVersion);
  PARTS_IMPORT(nvrtcGetErrorString);
  PARTS_IMPORT(nvrtcCreateProgram);
  PARTS_IMPORT(nvrtcDestroyProgram);
  PARTS_IMPORT(nvrtcAddNameExpression);
  PARTS_IMPORT(nvrtcCompileProgram);
  PARTS_IMPORT(nvrtcGetProgramLogSize);
  PARTS_IMPORT(nvrtcGetProgramLog);
  PARTS_IMPORT(nvrtcGetCUBINSize);
  PARTS_IMPORT(nvrtcGetCUBIN);
  PARTS_IMPORT(nvrtcGetPTXSize);
  PARTS_IMPORT(nvrtcGetPTX);
  PARTS_IMPORT(nvrtcGetNumSupportedArchs);
  PARTS_IMPORT(nvrtcGetSupportedArchs);
  PARTS_IMPORT(nvrtcGetLoweredName);
};

const Nvrtc& nvrtc() {
  static const Nvrtc opened;
  return opened;
}

fs::path nvrtc_file() {
  Dl_info info{};
  dladdr(reinterpret_cast<void*>(nvrtc().nvrtcVersion), &info);
  return fs::weakly_canonical(text_of(info.dli_fname));
}

void require_nvrtc(nvrtcResult result) {
  if (result == NVRTC_SUCCESS) return;
  throw Failure(GPUHOST_ERROR, std::string("NVRTC failed: ") + nvrtc().nvrtcGetErrorString(result));
}

template <class GetSize, class Get>
std::string bytes_of(nvrtcProgram program, GetSize get_size, Get get) {
  std::size_t size = 0;
  require_nvrtc(get_size(program, &size));
  std::string bytes(size, '\0');
  if (size > 0) require_nvrtc(get(program, bytes.data()));
  return bytes;
}

// The message has the first error, and the case's output has the whole log.
[[noreturn]] void refuse_program(const std::string& log, nvrtcResult result) {
  std::fputs(log.c_str(), stderr);
  std::vector<std::string> errors = split(log, '\n');
  Regex is_error(R"(\b(error|fatal)( #[\w-]+)?\s*:)");
  std::erase_if(errors, [&](const std::string& line) { return !is_error.search(line); });
  if (errors.empty()) errors.emplace_back(nvrtc().nvrtcGetErrorString(result));
  const std::string others =
      errors.size() > 1 ? " (and " + counted(errors.size() - 1, "more error") + ")" : "";
  throw Failure(asks_too_much(log) ? GPUHOST_TOO_MUCH : GPUHOST_NOT_COMPILED, errors[0] + others);
}

std::vector<const char*> c_strings(const std::vector<std::string>& texts) {
  std::vector<const char*> pointers(texts.size());
  std::ranges::transform(texts, pointers.begin(), &std::string::c_str);
  return pointers;
}

// NVRTC's own toolkit comes first. pip's CUDA 12 has a folder for each part.
std::vector<fs::path> find_include_dirs() {
  const fs::path root = nvrtc_file().parent_path().parent_path();
  std::vector<fs::path> roots{root, root / "../cuda_runtime", root / "../cuda_cccl",
                              root / "../cuda_nvcc"};
  for (const std::string& prefix : detail::cuda_prefixes()) {
    if (!prefix.empty()) roots.emplace_back(prefix);
  }
  std::vector<fs::path> folders;
  for (const char* header : {"cuda_fp16.h", "crt/mma.h", "cuda/std/cstdint"}) {
    const auto holds_header = [&](const fs::path& folder) {
      std::error_code absent;
      if (!fs::exists(folder / header, absent)) return false;
      const fs::path tidy = fs::weakly_canonical(folder);
      if (std::ranges::count(folders, tidy) == 0) folders.push_back(tidy);
      return true;
    };
    for (const fs::path& one : roots) {
      if (holds_header(one / "include") || holds_header(one / "include/cccl")) break;
    }
  }
  return folders;
}

using ProgramHandle = std::shared_ptr<std::remove_pointer_t<nvrtcProgram>>;

ProgramHandle create_program(const Program& program) {
  std::vector<const char*> header_names, header_texts;
  for (const auto& [name, text] : program.headers) {
    header_names.push_back(name.c_str());
    header_texts.push_back(text.c_str());
  }
  nvrtcProgram handle = nullptr;
  require_nvrtc(nvrtc().nvrtcCreateProgram(&handle, program.text.c_str(), program.path.c_str(),
                                           static_cast<int>(header_names.size()),
                                           header_texts.data(), header_names.data()));
  return {handle, [](nvrtcProgram owned) { nvrtc().nvrtcDestroyProgram(&owned); }};
}

}  // namespace

// NVRTC has no -M, but its front end has: it writes "name.o: file" for each, with no escapes, and
// then reports a failure, since it has made no code. This holds from CUDA 12.2 to 13.0.
std::optional<std::vector<std::string>> headers_of(const Program& program) {
  const gpuhost::Descriptor listing(memfd_create("gpuhost-headers", MFD_CLOEXEC));
  const std::string path = fmt::format("/proc/self/fd/{}", listing.get());
  std::vector<std::string> options = program.options;
  options.insert(options.end(), {"-Xcudafe=--dependencies", "-Xcudafe=--output=" + path});
  nvrtc().nvrtcCompileProgram(create_program(program).get(), static_cast<int>(options.size()),
                              c_strings(options).data());

  const std::string rules = read_file(path);
  if (rules.empty()) return std::nullopt;
  std::set<std::string> headers;
  for (const std::string& line : split(rules, '\n')) {
    const std::size_t colon = line.find(".o: ");
    const std::string file = colon == std::string::npos ? "" : line.substr(colon + 4);
    const auto holds_it = [&](const fs::path& folder) {
      return file.starts_with(folder.string() + '/');
    };
    std::error_code absent;
    if (file != program.path && !program.headers.contains(file) &&
        std::ranges::none_of(toolkit_include_dirs(), holds_it) && fs::is_regular_file(file, absent))
      headers.insert(fs::weakly_canonical(file));
  }
  return std::vector(headers.begin(), headers.end());
}

Binary compile_program(const Program& program) {
  const ProgramHandle owner = create_program(program);
  nvrtcProgram handle = owner.get();
  for (const std::string& name : program.names)
    require_nvrtc(nvrtc().nvrtcAddNameExpression(handle, name.c_str()));
  const nvrtcResult result = nvrtc().nvrtcCompileProgram(
      handle, static_cast<int>(program.options.size()), c_strings(program.options).data());
  if (result != NVRTC_SUCCESS) {
    const std::string log =
        bytes_of(handle, nvrtc().nvrtcGetProgramLogSize, nvrtc().nvrtcGetProgramLog);
    if (program.fallback && !asks_too_much(log)) {
      if (const std::optional<Program> other = program.fallback()) return compile_program(*other);
    }
    refuse_program(log, result);
  }

  Binary binary{bytes_of(handle, nvrtc().nvrtcGetCUBINSize, nvrtc().nvrtcGetCUBIN)};
  if (binary.image.empty())
    binary.image = bytes_of(handle, nvrtc().nvrtcGetPTXSize, nvrtc().nvrtcGetPTX);
  if (binary.image.size() <= 1)
    throw Failure(GPUHOST_NOT_COMPILED, "its options give no code to load; leave out -dlto");
  for (const std::string& name : program.names) {
    const char* lowered = nullptr;
    require_nvrtc(nvrtc().nvrtcGetLoweredName(handle, name.c_str(), &lowered));
    binary.lowered.emplace_back(lowered);
  }
  return binary;
}

std::string ptx_target(const Binary& binary) {
  constexpr std::string_view directive = "\n.target ";
  if (binary.image.starts_with("\177ELF")) return "";
  const std::size_t start = binary.image.find(directive) + directive.size();
  return binary.image.substr(start, binary.image.find_first_of(",\n", start) - start);
}

bool asks_too_much(const std::string& log) {
  return Regex("uses too much|Insufficient registers|allocation failed").search(log).has_value();
}

std::string nvrtc_version() {
  int major = 0, minor = 0;
  require_nvrtc(nvrtc().nvrtcVersion(&major, &minor));
  return fmt::format("{}.{}", major, minor);
}

const std::set<std::uint32_t>& nvrtc_architectures() {
  static const std::set<std::uint32_t> known = [] {
    int count = 0;
    require_nvrtc(nvrtc().nvrtcGetNumSupportedArchs(&count));
    std::vector<int> all(count);
    require_nvrtc(nvrtc().nvrtcGetSupportedArchs(all.data()));
    return std::set<std::uint32_t>(all.begin(), all.end());
  }();
  return known;
}

std::string nvrtc_identity() {
  static const std::string identity =
      fmt::format("{} {}", nvrtc_file().string(), fs::file_size(nvrtc_file()));
  return identity;
}

const std::vector<fs::path>& toolkit_include_dirs() {
  static const std::vector<fs::path> folders = find_include_dirs();
  return folders;
}

}  // namespace gpuhost::kernel
