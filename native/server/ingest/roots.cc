#include "native/server/ingest/roots.h"

#include <fcntl.h>

#include <algorithm>

#include "absl/strings/match.h"
#include "core/base/text/text.h"

namespace millrace {

namespace fs = std::filesystem;

absl::StatusOr<Descriptor> RootedFile::Open() const {
  constexpr int kFlags = O_RDONLY | O_CLOEXEC | O_NONBLOCK;
  Descriptor at(open(root.c_str(), kFlags));
  for (const fs::path& part : relative) {
    if (at.is_open()) at = Descriptor(openat(at.get(), part.c_str(), kFlags | O_NOFOLLOW));
  }
  if (!at.is_open()) return ConnectFailed("cannot read it: ", LastSystemError());
  return at;
}

absl::StatusOr<RootedFile> ResolveUnderRoots(const Config& config, std::string_view given) {
  std::vector<fs::path> starts = {config.folder};
  starts.insert(starts.end(), config.roots.begin(), config.roots.end());
  if (absl::StrContains(given, "://") || absl::StrContains(given, '\0')) starts.clear();
  for (const fs::path& start : starts) {
    std::error_code error;
    const fs::path real = fs::canonical(start / given, error);
    const auto root = std::ranges::find_if(config.roots, [&](const fs::path& each) {
      return std::ranges::mismatch(each, real).in1 == each.end();
    });
    if (!error && root != config.roots.end() && fs::is_regular_file(real, error))
      return RootedFile{*root, real.lexically_relative(*root)};
  }
  return WithCode("FORBIDDEN",
                  absl::StrCat(Quoted(given), " is not a file under the server's 'roots'"));
}

}  // namespace millrace
