#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <utility>

#include "native/sources/byte_source.h"
#include "native/sources/known_file.h"
#include "native/sources/source.h"

namespace millrace {

// Reads a regular file, compressed or plain, to its end. Its position is {file, offset, ended,
// asIs, primer}: a fingerprint of the file as it was opened, and how much its ByteSource has given.
// That differs from the file's own bytes if it is compressed or has a footer, unless it is `asIs`.
class WholeFileReader : public SourceReader {
 public:
  // What it does if the file is not as it was at the stored position.
  enum class IfChanged : uint8_t {
    kReadWhatIsNew,  // From its start, if it has become another.
    kFail,           // Unless it has only grown. One that was read to its end is not looked at.
  };

  // Its rows have `name` as their file's.
  WholeFileReader(std::filesystem::path path, std::string name, IfChanged if_changed)
      : path_(std::move(path)), name_(std::move(name)), if_changed_(if_changed) {}

  Task<> Read(SourceSink& sink, std::stop_token stop) override;
  Json Position() override;

  bool ended() const { return ended_; }
  bool has_begun() const { return offset_ > 0; }

 private:
  Task<> ComeBackTo(const Json& position, std::stop_token stop);

  std::filesystem::path path_;
  std::string name_;
  IfChanged if_changed_;
  PositionStore* store_ = nullptr;
  std::string room_;
  std::unique_ptr<ByteSource> bytes_;
  FileFingerprint fingerprint_;
  uint64_t offset_ = 0;
  bool ended_ = false;
  bool is_as_is_ = false;
};

}  // namespace millrace
