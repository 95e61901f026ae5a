#pragma once

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <system_error>
#include <utility>

namespace millrace {

// Owns a file descriptor, or a negative one from a call that failed.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (is_open()) close(number_);
  }

  bool is_open() const { return number_ >= 0; }
  int get() const { return number_; }

 private:
  int number_;
};

// No descriptor has this number. A new one has the lowest that is free, and so shows how near the
// process has come.
inline uint64_t DescriptorLimit() {
  rlimit limit{};
  return getrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_cur : UINT64_MAX;
}

// What errno says.
inline std::string LastSystemError() { return std::generic_category().message(errno); }

// Fills `room`, unless the file ends first, and gives the count. If it fails, errno says why.
inline std::optional<size_t> ReadAt(int descriptor, uint64_t offset, std::span<char> room) {
  size_t filled = 0;
  while (filled < room.size()) {
    const ssize_t count =
        pread(descriptor, &room[filled], room.size() - filled, static_cast<off_t>(offset + filled));
    if (count == 0) break;
    if (count < 0 && errno != EINTR) return std::nullopt;
    if (count > 0) filled += count;
  }
  return filled;
}

// For a file or a folder. If it fails, errno says why.
inline bool SyncToDisk(const std::filesystem::path& path) {
  const Descriptor opened(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return opened.is_open() && fsync(opened.get()) == 0;
}

}  // namespace millrace
