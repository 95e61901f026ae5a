#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "core/formats/arrow/arrow_file.h"
#include "native/base/descriptor.h"
#include "native/sources/byte_source.h"

namespace millrace {
namespace {

// Fewer bytes if they cannot all be read.
std::string TextAt(int descriptor, uint64_t offset, size_t size) {
  std::string bytes(size, '\0');
  bytes.resize(ReadAt(descriptor, offset, bytes).value_or(0));
  return bytes;
}

class ExtentSource final : public ByteSource {
 public:
  ExtentSource(std::unique_ptr<ByteSource> owner, int descriptor,
               std::vector<ArrowFile::Extent> extents)
      : owner_(std::move(owner)), descriptor_(descriptor), extents_(std::move(extents)) {}

  absl::StatusOr<size_t> Read(std::span<char> room) override {
    while (next_ < extents_.size() && extents_[next_].size == 0) ++next_;
    if (next_ == extents_.size()) return 0;
    auto& [offset, size] = extents_[next_];
    const size_t count = std::min<uint64_t>(room.size(), size);
    if (ReadAt(descriptor_, offset, room.first(count)) != count)
      return BadInput("cannot read all that its footer lists");
    offset += count;
    size -= count;
    return count;
  }

  bool Ready(std::chrono::milliseconds /*patience*/) override { return true; }

 private:
  std::unique_ptr<ByteSource> owner_;  // Of the descriptor.
  int descriptor_;
  std::vector<ArrowFile::Extent> extents_;
  size_t next_ = 0;
};

}  // namespace

std::unique_ptr<ByteSource> AsArrowStream(std::unique_ptr<ByteSource> file, int descriptor) {
  struct stat facts = {};
  if (fstat(descriptor, &facts) != 0 || !S_ISREG(facts.st_mode) ||
      std::cmp_less(facts.st_size, ArrowFile::kTailBytes) || lseek(descriptor, 0, SEEK_CUR) != 0 ||
      TextAt(descriptor, 0, arrow::kFileMagic.size()) != arrow::kFileMagic) {
    return file;
  }
  const auto size = static_cast<uint64_t>(facts.st_size);
  const auto footer = ArrowFile::FindFooter(
      TextAt(descriptor, size - ArrowFile::kTailBytes, ArrowFile::kTailBytes), size);
  std::optional<ArrowFile> index =
      footer ? ArrowFile::Read(TextAt(descriptor, footer->offset, footer->size), footer->offset)
             : std::nullopt;
  if (!index) return file;
  return Prepend(
      std::move(index->schema_message),
      std::make_unique<ExtentSource>(std::move(file), descriptor, std::move(index->messages)));
}

}  // namespace millrace
