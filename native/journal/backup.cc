#include "native/journal/backup.h"

#include <unistd.h>

#include "absl/cleanup/cleanup.h"
#include "core/base/failure.h"
#include "native/journal/journal.h"

namespace millrace {
namespace {

void MustSync(const std::filesystem::path& path) {
  if (!SyncToDisk(path)) throw Failure(JournalFailed(LastSystemError()));
}

}  // namespace

// SQLite's backup API starts again after each write of the server's. VACUUM INTO is one reading.
void CopyJournal(const std::filesystem::path& folder, const std::filesystem::path& file) {
  Database database(Journal::FileIn(folder), /*create=*/false);
  database.MergeLogOnClose(false);
  database.Run("VACUUM INTO ?", std::string_view(file.native()));
}

void BackUpJournal(const std::filesystem::path& folder, const std::filesystem::path& file) {
  const std::filesystem::path journal = Journal::FileIn(folder);
  if (!exists(journal))
    throw Failure(BadOption("there is no journal at ", journal.lexically_normal().string()));
  if (exists(file)) throw Failure(BadOption(file.string(), " exists; give the copy a new name"));

  const std::filesystem::path draft = absl::StrCat(absolute(file).string(), ".", getpid(), ".part");
  const absl::Cleanup tidy = [&] { unlink(draft.c_str()); };
  Must(Within(absl::StrCat("copying to ", file.string()), Catching([&] {
                CopyJournal(folder, draft);
                MustSync(draft);
                std::filesystem::rename(draft, file);
                MustSync(draft.parent_path());
              })));
}

}  // namespace millrace
