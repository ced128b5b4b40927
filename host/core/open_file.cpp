#include "core/open_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <random>

#include "core/hash.hpp"
#include "core/strings.hpp"

namespace gpuhost {

namespace fs = std::filesystem;

FileError::FileError(std::string_view action, const std::string& name, int error_number)
    : InputError(fmt::format("cannot {} {}: {}", action, printable(name),
                             std::generic_category().message(error_number))),
      number(error_number) {}

OpenFile::OpenFile(const std::string& path, int flags, const std::string& name)
    : name_(name.empty() ? path : name),
      descriptor_(open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, 0666)) {
  if (!descriptor_) throw FileError("open", name_, errno);
}

OpenFile::OpenFile(int standard_stream, const char* name)
    : name_(name), descriptor_(fcntl(standard_stream, F_DUPFD_CLOEXEC, 0)) {
  if (!descriptor_) throw FileError("open", name_, errno);
}

OpenFile OpenFile::for_reading(const std::string& path) {
  return path == "-" ? OpenFile(STDIN_FILENO, "standard input") : OpenFile(path, O_RDONLY);
}

OpenFile OpenFile::for_writing(const std::string& path) {
  return path == "-" ? OpenFile(STDOUT_FILENO, "standard output")
                     : OpenFile(path, O_WRONLY | O_CREAT | O_TRUNC);
}

bool OpenFile::is_regular() const {
  struct stat status{};
  return fstat(descriptor_.get(), &status) == 0 && S_ISREG(status.st_mode);
}

bool OpenFile::try_lock() {
  return flock(descriptor_.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

bool OpenFile::is_ready(std::chrono::milliseconds patience) const {
  pollfd source{descriptor_.get(), POLLIN, 0};
  return poll(&source, 1, static_cast<int>(patience.count())) > 0;
}

bool OpenFile::read_more(std::string& buffer) {
  std::array<char, 1 << 16> block;
  const ssize_t count = TEMP_FAILURE_RETRY(read(descriptor_.get(), block.data(), block.size()));
  if (count < 0) throw FileError("read", name_, errno);
  buffer.append(block.data(), static_cast<std::size_t>(count));
  return count > 0;
}

std::uint64_t OpenFile::size() const {
  struct stat status{};
  if (fstat(descriptor_.get(), &status) != 0) throw FileError("read", name_, errno);
  return static_cast<std::uint64_t>(status.st_size);
}

std::string OpenFile::read_at(std::uint64_t offset, std::uint64_t count) const {
  std::string bytes(count, 0);
  for (std::uint64_t done = 0; done < bytes.size();) {
    const ssize_t more = TEMP_FAILURE_RETRY(
        pread(descriptor_.get(), &bytes[done], count - done, static_cast<off_t>(offset + done)));
    if (more < 0) throw FileError("read", name_, errno);
    if (more == 0) bytes.resize(done);
    done += static_cast<std::uint64_t>(more);
  }
  return bytes;
}

void OpenFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(::write(descriptor_.get(), bytes.data(), bytes.size()));
    if (count < 0) throw FileError("write", name_, errno);
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

void OpenFile::truncate(std::uint64_t size) {
  if (ftruncate(descriptor_.get(), static_cast<off_t>(size)) != 0) {
    throw FileError("write", name_, errno);
  }
}

void OpenFile::close() {
  if (::close(descriptor_.release()) != 0 && errno != EINTR) throw FileError("write", name_, errno);
}

std::string read_file(const std::string& path, std::uint64_t most_bytes) {
  OpenFile file(path, O_RDONLY);
  std::string bytes;
  while (file.read_more(bytes)) {
    if (bytes.size() <= most_bytes) continue;
    throw InputError(
        fmt::format("{} is larger than the limit of {} MiB", printable(path), most_bytes >> 20U));
  }
  return bytes;
}

std::string hash_file(const std::string& path) {
  OpenFile file(path, O_RDONLY);
  std::uint64_t hash = hash_bytes("");
  for (std::string block; file.read_more(block); block.clear()) hash = hash_bytes(block, hash);
  return show_hash(hash);
}

bool changed_since(const std::string& path, std::chrono::system_clock::time_point time) {
  struct stat file{};
  return stat(path.c_str(), &file) != 0 || std::chrono::seconds(file.st_ctim.tv_sec) +
                                                   std::chrono::nanoseconds(file.st_ctim.tv_nsec) >=
                                               time.time_since_epoch();
}

std::chrono::system_clock::time_point file_clock_now() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return std::chrono::system_clock::time_point(std::chrono::seconds(now.tv_sec) +
                                               std::chrono::nanoseconds(now.tv_nsec));
}

void make_folders_above(const fs::path& path) {
  std::error_code error;
  if (path.has_parent_path()) fs::create_directories(path.parent_path(), error);
  if (error) throw FileError("make the folder for", path, error.value());
}

std::filesystem::path cache_folder() {
  const std::string cache = environment("XDG_CACHE_HOME"), home = environment("HOME");
  if (cache.starts_with('/')) return cache + "/gpuhost";
  if (!home.empty()) return home + "/.cache/gpuhost";
  throw InputError("there is nowhere to keep a build; set HOME or XDG_CACHE_HOME");
}

bool is_stream(const fs::path& path) {
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  const fs::path folder = path.parent_path();
  return fs::exists(status) && (!fs::is_regular_file(status) || folder == "/dev" ||
                                folder == "/dev/fd" || folder == "/proc/self/fd");
}

Replacement::Replacement(const fs::path& path) : target_(path) {
  std::error_code error;
  if (fs::exists(path, error)) {
    // Renaming over a file takes no right to write to it.
    if (access(path.c_str(), W_OK) != 0) throw FileError("write", path, errno);
    if (fs::is_symlink(path, error)) target_ = fs::canonical(path);
  }
  draft_ = target_.parent_path() / fmt::format(".gpuhost-{:08x}.part", std::random_device()());
}

Replacement::~Replacement() { unlink(draft_.c_str()); }

OpenFile Replacement::open_draft() const { return {draft_, O_WRONLY | O_CREAT | O_EXCL, target_}; }

void Replacement::commit() {
  struct stat old{};
  if (stat(target_.c_str(), &old) == 0) chmod(draft_.c_str(), old.st_mode & ACCESSPERMS);
  if (rename(draft_.c_str(), target_.c_str()) != 0) throw FileError("write", target_, errno);
}

}  // namespace gpuhost
