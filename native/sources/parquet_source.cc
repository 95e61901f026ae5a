#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <deque>

#include "core/formats/parquet/file_scanner.h"
#include "native/base/descriptor.h"
#include "native/base/temporary_file.h"
#include "native/sources/byte_source.h"

namespace millrace {
namespace {

bool ReadFully(const Descriptor& file, uint64_t offset, std::span<char> room) {
  return ReadAt(file.get(), offset, room) == room.size();
}

class ParquetSource final : public ByteSource {
 public:
  ParquetSource(Descriptor file, uint64_t size, std::atomic<uint64_t>* bytes_read,
                const ReadNeeds& needs)
      : file_(std::move(file)), size_(size), bytes_read_(bytes_read), scanner_(size, needs) {}

  absl::StatusOr<size_t> Read(std::span<char> room) override {
    while (output_.empty() || output_.front().empty()) {
      if (!output_.empty()) {
        output_.pop_front();
        continue;
      }
      NoteProgress();
      MR_ASSIGN_OR_RETURN(const parquet::FileScanner::Step step, scanner_.Next());
      if (!step.read && step.output.empty()) return 0;
      if (step.read && !ReadFully(file_, step.read->offset, {step.room, step.read->size}))
        return BadInput("cannot read all that its footer lists");
      output_.assign(step.output.begin(), step.output.end());
    }
    const size_t count = output_.front().copy(room.data(), room.size());
    output_.front().remove_prefix(count);
    return count;
  }

  bool Ready(std::chrono::milliseconds /*patience*/) override { return true; }

 private:
  // Most bytes may never be read, so it goes by the rows.
  void NoteProgress() {
    const auto passed = static_cast<uint64_t>(scanner_.progress() * static_cast<double>(size_));
    if (bytes_read_ != nullptr) *bytes_read_ += passed - std::exchange(passed_bytes_, passed);
  }

  Descriptor file_;
  uint64_t size_;
  std::atomic<uint64_t>* bytes_read_;
  uint64_t passed_bytes_ = 0;
  parquet::FileScanner scanner_;
  std::deque<std::string_view> output_;
};

}  // namespace

std::unique_ptr<ByteSource> OpenParquetFile(const std::string& path,
                                            std::atomic<uint64_t>* bytes_read,
                                            const ReadNeeds& needs) {
  // Even to open a pipe is to take part in it.
  const char* const name = path == "-" ? "/dev/stdin" : path.c_str();
  struct stat facts = {};
  if (stat(name, &facts) != 0 || !S_ISREG(facts.st_mode)) return nullptr;
  Descriptor file(open(name, O_RDONLY | O_CLOEXEC));
  std::string start(parquet::kTellingBytes, '\0');
  if (!ReadFully(file, 0, start) || !parquet::StartsAsParquet(start)) return nullptr;
  return std::make_unique<ParquetSource>(std::move(file), facts.st_size, bytes_read, needs);
}

absl::StatusOr<std::unique_ptr<ByteSource>> SpoolParquet(ByteSource& source,
                                                         const ReadNeeds& needs) {
  TemporaryFile copy;
  std::string room(kDecodeBytes, '\0');
  for (uint64_t size = 0;;) {
    MR_ASSIGN_OR_RETURN(const size_t count, source.Read(room));
    if (count == 0)
      return std::make_unique<ParquetSource>(std::move(copy).Release(), size, nullptr, needs);
    if (!copy.HasRoom(size + count) || !copy.Write(size, {room.data(), count}))
      return LimitExceeded(
          "there is no room in TMPDIR for Parquet that comes by a pipe; read it as a file");
    size += count;
  }
}

}  // namespace millrace
