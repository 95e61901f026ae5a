#include "native/journal/backup.h"

#include <fcntl.h>
#include <unistd.h>

#include "absl/cleanup/cleanup.h"
#include "core/base/failure.h"
#include "native/journal/journal.h"

namespace millrace {
namespace {

void SyncToDisk(const std::filesystem::path& path) {
  const Descriptor opened(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!opened.is_open() || fsync(opened.get()) != 0)
    throw Failure(JournalFailed(LastSystemError()));
}

}  // namespace

// SQLite's backup API starts again after each write of the server's. VACUUM INTO is one reading.
void BackUpJournal(const std::filesystem::path& folder, const std::filesystem::path& file) {
  const std::filesystem::path journal = Journal::FileIn(folder);
  if (!exists(journal))
    throw Failure(BadOption("there is no journal at ", journal.lexically_normal().string()));
  if (exists(file)) throw Failure(BadOption(file.string(), " exists; give the copy a new name"));

  const std::filesystem::path draft = absl::StrCat(absolute(file).string(), ".", getpid(), ".part");
  const absl::Cleanup tidy = [&] { unlink(draft.c_str()); };
  Database database(journal, /*create=*/false);
  database.MergeLogOnClose(false);
  Must(Within(absl::StrCat("copying to ", file.string()), Catching([&] {
                database.Run("VACUUM INTO ?", std::string_view(draft.native()));
                SyncToDisk(draft);
                std::filesystem::rename(draft, file);
                SyncToDisk(draft.parent_path());
              })));
}

}  // namespace millrace
