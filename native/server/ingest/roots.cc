#include "native/server/ingest/roots.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "core/base/text/text.h"

namespace millrace {

absl::StatusOr<std::filesystem::path> ResolveUnderRoots(const Config& config,
                                                        std::string_view given) {
  namespace fs = std::filesystem;
  const auto is_allowed = [&](const fs::path& path) {
    return std::ranges::any_of(config.roots, [&](const fs::path& root) {
      return std::ranges::mismatch(root, path).in1 == root.end();
    });
  };
  std::vector<fs::path> starts = {config.folder};
  starts.insert(starts.end(), config.roots.begin(), config.roots.end());
  if (absl::StrContains(given, "://") || absl::StrContains(given, '\0')) starts.clear();
  for (const fs::path& start : starts) {
    std::error_code error;
    fs::path real = fs::canonical(start / given, error);
    if (!error && is_allowed(real) && fs::is_regular_file(real, error)) return real;
  }
  return WithCode("FORBIDDEN",
                  absl::StrCat(Quoted(given), " is not a file under the server's 'roots'"));
}

}  // namespace millrace
