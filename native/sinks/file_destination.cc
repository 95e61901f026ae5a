// A file for each period, which gets its name once it is whole. That name says which row it starts
// with, so one that is written again after a crash replaces itself.

#include <fstream>
#include <utility>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/time/time.h"
#include "core/base/time/calendar.h"
#include "core/formats/common/output/encoder.h"
#include "native/base/descriptor.h"
#include "native/base/loop.h"
#include "native/sinks/destination.h"

namespace millrace {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFileFormats[] = {"ndjson", "parquet"};

void MakeFolderOf(const fs::path& file) {
  std::error_code error;
  fs::create_directories(file.parent_path(), error);
  if (error) throw Failure(ConnectFailed("cannot make the folder: ", error.message()));
}

void WriteDurably(const fs::path& file, std::string_view bytes) {
  const fs::path draft = file.parent_path() / ("." + file.filename().string() + ".part");
  const auto require = [](bool succeeded) {
    if (!succeeded) throw Failure(ConnectFailed("cannot write: ", LastSystemError()));
  };
  MakeFolderOf(file);
  std::ofstream out(draft, std::ios::binary);
  require((out << bytes).flush().good());
  require(SyncToDisk(draft) && rename(draft.c_str(), file.c_str()) == 0 &&
          SyncToDisk(file.parent_path()));
}

class FileDestination final : public Destination {
 public:
  FileDestination(Traits traits, fs::path prefix, const Format& format)
      : Destination(std::move(traits)), prefix_(std::move(prefix)), format_(format) {}

  Task<> Open(Session session) const override {
    MakeFolderOf(prefix_);
    Loop disk;
    co_await session.use([&](const OutgoingRows& rows) { return disk.Call([&] { Write(rows); }); });
  }

 private:
  void Write(const OutgoingRows& outgoing) const {
    const auto start_ms = static_cast<int64_t>(FloorTo(outgoing.arrival_time, traits().every_ms));
    const std::string start =
        absl::FormatTime("%Y%m%dT%H%M%SZ", absl::FromUnixMillis(start_ms), absl::UTCTimeZone());
    WriteDurably(absl::StrFormat("%s-%s-%s-%012d.%s", prefix_.string(), start, outgoing.series,
                                 outgoing.first_row + 1, format_.name),
                 Must(EncodeWhole(format_, outgoing.schema, outgoing.rows)));
  }

  fs::path prefix_;
  const Format& format_;
};

}  // namespace

absl::StatusOr<DestinationPtr> CreateFileDestination(const Json& config, std::string_view stream,
                                                     const fs::path& folder) {
  Options options(config, "a sink of files");
  const std::string path = options.Text("path").value_or("");
  if (path.empty()) options.Refuse("path", "a folder");
  const std::string_view format = kFileFormats[options.Choice("format", kFileFormats).value_or(0)];
  const double every_ms = options.Duration("every", kSecondMs).value_or(kHourMs);
  MR_RETURN_IF_ERROR(options.Finish());
  return std::make_shared<FileDestination>(
      Destination::Traits{path, absl::StrCat(format, ":", path), every_ms},
      folder / path / absl::StrReplaceAll(stream, {{"/", "_"}}), *Format::Find(format));
}

}  // namespace millrace
