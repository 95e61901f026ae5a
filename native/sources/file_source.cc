#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>

#include "native/base/descriptor.h"
#include "native/sources/byte_source.h"

namespace millrace {
namespace {

absl::Status LastError() { return BadInput("cannot read it: ", LastSystemError()); }

class FileSource final : public ByteSource {
 public:
  explicit FileSource(int descriptor) : descriptor_(descriptor) {}

  absl::StatusOr<size_t> Read(std::span<char> room) override {
    while (true) {
      const ssize_t count = read(descriptor_.get(), room.data(), room.size());
      if (count >= 0) return static_cast<size_t>(count);
      // Another process may have made a shared pipe non-blocking.
      if (errno != EINTR && errno != EAGAIN) return LastError();
      Ready(std::chrono::seconds(1));
    }
  }

  bool Ready(std::chrono::milliseconds patience) override {
    return Readable(descriptor_.get(), patience);
  }

 private:
  Descriptor descriptor_;
};

}  // namespace

bool Readable(int descriptor, std::chrono::milliseconds patience) {
  pollfd wanted = {.fd = descriptor, .events = POLLIN};
  return poll(&wanted, 1, static_cast<int>(patience.count())) > 0;
}

absl::StatusOr<std::unique_ptr<ByteSource>> OpenFile(const std::string& path) {
  const int descriptor = path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return LastError();
  return AsArrowStream(std::make_unique<FileSource>(descriptor), descriptor);
}

absl::StatusOr<std::unique_ptr<ByteSource>> OpenFileAsIs(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return LastError();
  return std::make_unique<FileSource>(descriptor);
}

}  // namespace millrace
