#include "native/sources/byte_source.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "core/formats/parquet/file_scanner.h"

namespace millrace {
namespace {

using std::chrono::milliseconds;

class Prepended final : public ByteSource {
 public:
  Prepended(std::string start, std::unique_ptr<ByteSource> rest)
      : start_(std::move(start)), rest_(std::move(rest)) {}

  absl::StatusOr<size_t> Read(std::span<char> room) override {
    if (given_ == start_.size()) return rest_ != nullptr ? rest_->Read(room) : 0;
    const size_t count = start_.copy(room.data(), room.size(), given_);
    given_ += count;
    return count;
  }

  bool Ready(milliseconds patience) override {
    return given_ < start_.size() || rest_ == nullptr || rest_->Ready(patience);
  }

 private:
  std::string start_;
  size_t given_ = 0;
  std::unique_ptr<ByteSource> rest_;
};

class Metered final : public ByteSource {
 public:
  Metered(std::unique_ptr<ByteSource> source, std::atomic<uint64_t>& bytes_read)
      : source_(std::move(source)), bytes_read_(bytes_read) {}

  absl::StatusOr<size_t> Read(std::span<char> room) override {
    absl::StatusOr<size_t> count = source_->Read(room);
    bytes_read_ += count.value_or(0);
    return count;
  }

  bool Ready(milliseconds patience) override { return source_->Ready(patience); }

 private:
  std::unique_ptr<ByteSource> source_;
  std::atomic<uint64_t>& bytes_read_;
};

// Gives no more of the start than it takes to tell what it is, since a feed may have no more yet.
absl::StatusOr<std::string> Peek(std::unique_ptr<ByteSource>& source) {
  std::string start;
  while (source != nullptr && (IsCompressionInDoubt(start) || parquet::MayStartAsParquet(start))) {
    char byte = 0;
    MR_ASSIGN_OR_RETURN(const size_t count, source->Read({&byte, 1}));
    start.append(count, byte);
    if (count == 0) source = nullptr;
  }
  source = Prepend(start, std::move(source));
  return start;
}

absl::StatusOr<std::unique_ptr<ByteSource>> OpenRaw(const std::string& address) {
  if (address.starts_with("tcp://")) {
    MR_ASSIGN_OR_RETURN(const Endpoint endpoint, Endpoint::Parse(address));
    return ConnectTcp(endpoint);
  }
  return OpenFile(address);
}

}  // namespace

absl::StatusOr<std::unique_ptr<ByteSource>> ByteSource::Open(const std::string& address,
                                                             std::atomic<uint64_t>* bytes_read,
                                                             const ReadNeeds& needs) {
  if (std::unique_ptr<ByteSource> parquet = OpenParquetFile(address, bytes_read, needs))
    return parquet;
  MR_ASSIGN_OR_RETURN(std::unique_ptr<ByteSource> source, OpenRaw(address));
  if (bytes_read != nullptr) source = std::make_unique<Metered>(std::move(source), *bytes_read);
  MR_ASSIGN_OR_RETURN(const std::string start, Peek(source));
  if (const std::optional<Codec> codec = CompressionOf(start))
    return Inflated(*codec, std::move(source));
  if (parquet::StartsAsParquet(start) && !address.starts_with("tcp://"))
    return SpoolParquet(*source, needs);
  return source;
}

std::unique_ptr<ByteSource> Prepend(std::string start, std::unique_ptr<ByteSource> source) {
  return std::make_unique<Prepended>(std::move(start), std::move(source));
}

absl::StatusOr<Filled> Fill(ByteSource& source, std::span<char> room, milliseconds patience) {
  using Clock = std::chrono::steady_clock;
  Filled filled;
  Clock::time_point deadline;
  const auto left = [&] {
    return std::max(milliseconds(0), std::chrono::ceil<milliseconds>(deadline - Clock::now()));
  };
  do {
    MR_ASSIGN_OR_RETURN(const size_t count, source.Read(room.subspan(filled.bytes)));
    if (filled.bytes == 0) deadline = Clock::now() + patience;
    filled = {filled.bytes + count, count == 0};
  } while (!filled.ended && filled.bytes < room.size() && source.Ready(left()));
  return filled;
}

}  // namespace millrace
