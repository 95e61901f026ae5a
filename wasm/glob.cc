// A glob, whose folders web/src/sources/folder-host.ts lists.

#include "core/protocol/log/glob_watcher.h"
#include "wasm/bridge.h"

namespace millrace::wasm {
namespace {

class NodeFolderHost final : public FolderHost {
 public:
  explicit NodeFolderHost(val host) : host_(std::move(host)) {}

  std::vector<Entry> List(const std::string& folder) override {
    std::vector<Entry> entries;
    for (const val& each : emscripten::vecFromJSArray<val>(host_.call<val>("list", folder)))
      entries.push_back(
          {each["name"].as<std::string>(), each["isFolder"].as<bool>(), each["isLink"].as<bool>()});
    return entries;
  }

  std::string Head(const std::string& path, size_t count) override {
    return host_.call<std::string>("head", path, count);
  }
  std::string Inode(const std::string& path) override {
    return host_.call<std::string>("inode", path);
  }

 private:
  val host_;
};

class BoundGlob {
 public:
  BoundGlob(val host, const std::string& pattern)
      : host_(std::move(host)), pattern_(pattern), watcher_(pattern, host_, kMaxFollowedLogs) {}

  static bool HasWildcards(const std::string& path) { return Glob::HasWildcards(path); }

  // It fails if there is no file.
  absl::StatusOr<Json> Expand() {
    MR_ASSIGN_OR_RETURN(const std::vector<std::string> files, watcher_.glob().Expand(host_));
    if (files.empty()) return NothingMatches(pattern_);
    return Json::Array(files);
  }

  Json Poll(double now_ms) {
    const GlobWatcher::Changes changes = watcher_.Poll(now_ms);
    return Json::Object({{"added", Json::Array(changes.added)},
                         {"gone", Json::Array(changes.gone)},
                         {"fault", std::string_view(changes.fault.message())}});
  }

 private:
  NodeFolderHost host_;
  std::string pattern_;
  GlobWatcher watcher_;
};

}  // namespace

EMSCRIPTEN_BINDINGS(glob) {
  emscripten::class_<BoundGlob>("Glob")
      .constructor<val, std::string>()
      .class_function("hasWildcards(path)", &BoundGlob::HasWildcards)
      .function("expand", &BoundGlob::Expand)
      .function("poll(nowMs)", &BoundGlob::Poll);
}

}  // namespace millrace::wasm
