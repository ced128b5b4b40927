// Reading and writing files. Each failure throws FileError, with the file's name and the cause.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "core/descriptor.hpp"
#include "core/input_error.hpp"

namespace gpuhost {

class FileError : public InputError {
 public:
  FileError(std::string_view action, const std::string& name, int error_number);

  int number;  // errno's
};

class OpenFile {
 public:
  // With the flags of open(). Errors call it `name`, if there is one.
  OpenFile(const std::string& path, int flags, const std::string& name = "");
  // For both, "-" is the standard stream.
  static OpenFile for_reading(const std::string& path);
  static OpenFile for_writing(const std::string& path);

  const std::string& name() const { return name_; }
  bool is_regular() const;
  // False if another holds the lock. True also where the file system has no locks.
  bool try_lock();

  // Whether a read would return at once. It waits so long for that.
  bool is_ready(std::chrono::milliseconds patience) const;
  // Appends what the next read gives; false at the end of the file.
  bool read_more(std::string& buffer);
  // Of a regular file: its length, and up to `count` bytes from `offset`.
  std::uint64_t size() const;
  std::string read_at(std::uint64_t offset, std::uint64_t count) const;
  void write(std::string_view bytes);
  void truncate(std::uint64_t size);
  void close();  // where network file systems report a full disk

 private:
  OpenFile(int standard_stream, const char* name);

  std::string name_;
  Descriptor descriptor_;
};

// Throws InputError too, as soon as it has read more than `most_bytes`.
std::string read_file(const std::string& path, std::uint64_t most_bytes = UINT64_MAX);

// hash_text of its contents, of any length.
std::string hash_file(const std::string& path);

// Whether it was written, replaced or removed after `time`.
bool changed_since(const std::string& path, std::chrono::system_clock::time_point time);
// The clock that files are stamped by, which lags the system's by up to a tick.
std::chrono::system_clock::time_point file_clock_now();

void make_folders_above(const std::filesystem::path& path);

// Where gpuhost keeps what it can make again. Throws InputError if there is no such place.
std::filesystem::path cache_folder();

// Whether it is a pipe, a device, or a name for an open descriptor, such as /dev/stdout.
bool is_stream(const std::filesystem::path& path);

// A file that is written under another name, and takes the place of `path` only when it is whole.
class Replacement {
 public:
  explicit Replacement(const std::filesystem::path& path);
  ~Replacement();
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;

  const std::filesystem::path& draft() const { return draft_; }
  // Its errors name the file that is being replaced.
  OpenFile open_draft() const;
  // Keeps the old file's permissions, and any symbolic link to it.
  void commit();

 private:
  std::filesystem::path target_, draft_;
};

}  // namespace gpuhost
