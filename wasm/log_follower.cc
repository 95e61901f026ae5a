// A followed log, whose files web/src/sources/log-host.ts lists and reads.

#include "core/protocol/log/log_follower.h"

#include "absl/strings/numbers.h"
#include "wasm/bridge.h"

namespace millrace::wasm {
namespace {

std::string TextOf(const val& object, const char* key) { return object[key].as<std::string>(); }

FileStatus ToFileStatus(const val& given) {
  FileStatus status = {TextOf(given, "inode"), static_cast<uint64_t>(given["size"].as<double>())};
  if (!absl::SimpleAtoi(TextOf(given, "modifiedNs"), &status.modified_ns)) status.modified_ns = 0;
  return status;
}

class NodeFile final : public HostFile {
 public:
  explicit NodeFile(val file) : file_(std::move(file)) {}
  ~NodeFile() override { file_.call<void>("close"); }

  FileStatus Status() override { return ToFileStatus(file_.call<val>("status")); }
  std::string Read(uint64_t offset, size_t count) override { return Get("read", offset, count); }
  std::string Unzip(uint64_t offset, size_t count) override { return Get("unzip", offset, count); }
  bool IsDamaged() override { return file_.call<bool>("isDamaged"); }

 private:
  // Embind copies a Uint8Array into a std::string as it is.
  std::string Get(const char* how, uint64_t offset, size_t count) {
    return file_.call<std::string>(how, static_cast<double>(offset), static_cast<double>(count));
  }

  val file_;
};

class NodeLogHost final : public LogHost {
 public:
  explicit NodeLogHost(val host) : host_(std::move(host)) {}

  std::vector<LogPath> Paths() override {
    std::vector<LogPath> paths;
    for (const val& each : emscripten::vecFromJSArray<val>(host_.call<val>("paths")))
      paths.push_back({TextOf(each, "folder"), TextOf(each, "name")});
    return paths;
  }

  std::vector<LogEntry> List(const std::string& folder, const std::string& prefix) override {
    std::vector<LogEntry> entries;
    for (const val& each : emscripten::vecFromJSArray<val>(host_.call<val>("list", folder, prefix)))
      entries.push_back({{folder, TextOf(each, "name")}, ToFileStatus(each)});
    return entries;
  }

  absl::StatusOr<std::unique_ptr<HostFile>> Open(const LogPath& path) override {
    val file = host_.call<val>("open", path.folder, path.name);
    if (file.isString()) return ConnectFailed("cannot read it: ", file.as<std::string>());
    return std::make_unique<NodeFile>(std::move(file));
  }

  bool TakeFailure() override { return host_.call<bool>("takeFailure"); }

 private:
  val host_;
};

class BoundLogFollower {
 public:
  // `pattern` is that of the glob that it is one of, or is empty.
  BoundLogFollower(val host, const std::string& pattern)
      : host_(std::move(host)),
        glob_(pattern),
        follower_(host_, Json(), pattern.empty() ? nullptr : &glob_) {}

  Json Next(uint32_t max_bytes, double now_ms) {
    constexpr std::string_view kKindNames[] = {"nothing", "bytes", "end", "cut"};
    step_ = follower_.Next(max_bytes, now_ms);
    Json gaps = Json::Array();
    for (const absl::Status& gap : step_.gaps) gaps.Push(std::string_view(gap.message()));
    return Json::Object({{"kind", kKindNames[static_cast<size_t>(step_.kind)]},
                         {"gaps", std::move(gaps)},
                         {"modifiedMs", step_.bytes.empty() ? kMissing : follower_.modified_ms()}});
  }

  BytesView bytes() const { return {step_.bytes}; }

 private:
  NodeLogHost host_;
  Glob glob_;
  LogFollower follower_;
  LogFollower::Step step_;
};

}  // namespace

EMSCRIPTEN_BINDINGS(log_follower) {
  emscripten::class_<BoundLogFollower>("LogFollower")
      .constructor<val, std::string>()
      .function("next(maxBytes, nowMs)", &BoundLogFollower::Next)
      .function("viewBytes", &BoundLogFollower::bytes);
}

}  // namespace millrace::wasm
