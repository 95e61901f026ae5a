#include "native/journal/journal.h"

#include <fcntl.h>
#include <sys/file.h>

#include <array>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "core/base/limits.h"
#include "core/base/text/text.h"
#include "native/base/terminal_text.h"
#include "native/journal/layout.h"

namespace millrace {
namespace {

namespace fs = std::filesystem;

// A commit is on disk when it returns. The log is merged into the main file at 16 MiB. A copy
// that has been restored has no log yet, and without one a reader would block every write.
constexpr const char* kSettings = R"(
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
PRAGMA foreign_keys = ON;
PRAGMA secure_delete = OFF;
PRAGMA temp_store = MEMORY;
PRAGMA cache_size = -16384;
PRAGMA wal_autocheckpoint = 1000;
PRAGMA journal_size_limit = 16777216;
)";

fs::path Beside(const fs::path& file, const char* suffix) { return file.string() + suffix; }

uint64_t SizeOrZero(const fs::path& file) {
  std::error_code absent;
  const uint64_t size = fs::file_size(file, absent);
  return absent ? 0 : size;
}

// SQLite takes a lost or damaged log for a shorter one. So the lock file has the number of commits
// too, written after each and never ahead of the truth.
constexpr int kMarkDigits = 20;

uint64_t ReadMark(const Descriptor& lock) {
  std::array<char, kMarkDigits> digits{};
  uint64_t commits = 0;
  const bool known = pread(lock.get(), digits.data(), digits.size(), 0) == kMarkDigits &&
                     absl::SimpleAtoi({digits.data(), digits.size()}, &commits);
  return known ? commits : 0;
}

void WriteMark(const Descriptor& lock, uint64_t commits) {
  const std::string digits = absl::StrFormat("%0*d\n", kMarkDigits, commits);
  std::ignore = pwrite(lock.get(), digits.data(), digits.size(), 0);
}

}  // namespace

Journal::Journal(const fs::path& folder, bool is_disposable) : folder_(folder) {
  Hold();
  const fs::path file = FileIn(folder);
  was_left_open_ = SizeOrZero(Beside(file, "-wal")) > 0;
  if (!fs::exists(file) && !was_left_open_) Create();
  // SQLite would take this for a new database, and delete its log.
  if (SizeOrZero(file) == 0) throw Failure(JournalDamaged("its file is empty or missing"));
  database_ = std::make_unique<Database>(file, /*create=*/false);
  database_->MergeLogOnClose(!was_left_open_);
  Verify();
  database_->RunScript(kSettings);
  if (is_disposable) database_->RunScript("PRAGMA synchronous = OFF");
}

void Journal::Hold() {
  std::error_code error;
  fs::create_directories(folder_, error);
  if (error) throw Failure(JournalFailed(error.message()));
  lock_ = Descriptor(open((folder_ / "lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0644));
  if (!lock_.is_open()) throw Failure(JournalFailed(LastSystemError()));
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) == 0) return;
  throw Failure(errno == EWOULDBLOCK
                    ? JournalFailed("it is in use by another server, which holds its lock")
                    : JournalFailed(LastSystemError()));
}

// It gets its name only when it is whole, so a crash cannot leave half of one.
void Journal::Create() {
  const fs::path draft = Beside(FileIn(folder_), ".new");
  fs::remove(draft);
  Database(draft, /*create=*/true)
      .RunScript(absl::StrCat("PRAGMA page_size = 16384; PRAGMA journal_mode = MEMORY; BEGIN;",
                              "PRAGMA application_id = ", kJournalApplicationId,
                              "; PRAGMA user_version = ", kJournalVersion, ";", kJournalTables,
                              "COMMIT; PRAGMA journal_mode = WAL;")
                     .c_str());
  WriteMark(lock_, 0);
  fsync(lock_.get());
  fs::rename(draft, FileIn(folder_));
  for (const fs::path& folder : {folder_, folder_ / ".."}) SyncToDisk(folder);
}

void Journal::Verify() {
  const uint64_t version = database_->Count("PRAGMA user_version");
  if (version > kJournalVersion) {
    throw Failure(Unsupported("the journal's format, version ", version,
                              ", is newer than this Millrace, which reads version ",
                              kJournalVersion, "; use a newer release"));
  }
  if (version == 0 || database_->Count("PRAGMA application_id") != kJournalApplicationId)
    throw Failure(JournalDamaged("it is a database, but not one of Millrace's"));
  if (Rows check = database_->Query("PRAGMA integrity_check(1)");
      check.Next() && check.Bytes(0) != "ok") {
    throw Failure(JournalDamaged(Excerpt(check.Bytes(0), kMaxSampleBytes)));
  }
  Database model(":memory:", /*create=*/true);
  model.RunScript(kJournalTables);
  for (Rows tables = model.Query("SELECT name FROM sqlite_schema"); tables.Next();) {
    if (database_->Count("SELECT 1 FROM sqlite_schema WHERE name = ?", tables.Bytes(0)) == 0)
      throw Failure(JournalDamaged(absl::StrCat("it lacks the table ", tables.Bytes(0))));
  }
  commits_ = database_->Count("SELECT commits FROM journal");
  if (const uint64_t mark = ReadMark(lock_); mark > commits_) {
    throw Failure(JournalDamaged(absl::StrCat(
        "it has only ", commits_.load(), " of ", mark,
        " commits, so its -wal file is damaged or missing, or it is an older copy (to accept it "
        "as it is, delete the file 'lock' beside it)")));
  }
}

void Journal::Submit(Work write, Resume settled, Haste haste) {
  loop_.Post([this, haste, job = Job{std::move(write), std::move(settled)}] {
    waiting_.push_back(job);
    if (haste == Haste::kWithTheNext) return loop_.Spawn(CommitSoon());
    // This comes after all that was posted while the last group was being written.
    if (!std::exchange(commit_posted_, true)) loop_.Post([this] { CommitWaiting(); });
  });
}

Task<> Journal::CommitSoon() {
  co_await Sleep(kDecodeDelayMs);
  CommitWaiting();
}

void Journal::CommitWaiting() {
  commit_posted_ = false;
  std::vector<Job> group = std::exchange(waiting_, {});
  if (group.empty()) return;
  const absl::Status outcome = damage_.ok() ? Note(Catching([&] { Commit(group); })) : damage_;
  if (database_->in_transaction()) Catching([&] { database_->Run("ROLLBACK"); }).IgnoreError();
  for (const Job& job : group) job.settled(outcome.ok() ? job.refusal : outcome);
}

void Journal::Commit(std::vector<Job>& group) {
  const uint64_t changes_before = database_->changes();
  database_->Run("BEGIN");
  for (Job& job : group) {
    const uint64_t changes = database_->changes();
    job.refusal = Catching([&] { job.write(*database_); });
    if (database_->changes() != changes || IsJournalFailed(job.refusal) ||
        IsJournalDamaged(job.refusal)) {
      Must(job.refusal);
    }
  }
  const bool wrote = database_->changes() != changes_before;
  if (wrote) database_->Run("UPDATE journal SET commits = commits + 1");
  if (wrote && database_->Count("PRAGMA user_version") < kJournalVersion)
    database_->RunScript(absl::StrCat("PRAGMA user_version = ", kJournalVersion).c_str());
  database_->Run("COMMIT");
  if (!wrote) return;
  WriteMark(lock_, ++commits_);
  if (std::exchange(failing_, false)) Log("the journal can be written again");
}

absl::Status Journal::Note(absl::Status status) {
  if (!IsJournalFailed(status) && !IsJournalDamaged(status)) return status;
  ++failures_;
  if (IsJournalDamaged(status)) damage_ = status;
  if (!std::exchange(failing_, true)) Log(status.message());
  return status;
}

Task<> Journal::Close() {
  co_await Await([this](const Resume& resume) {
    loop_.Post([this, resume] {
      CommitWaiting();
      database_->MergeLogOnClose(damage_.ok());
      database_ = nullptr;
      loop_.context().stop();
      resume(absl::OkStatus());
    });
  });
}

void Journal::Leave() {
  loop_.Stop();
  database_ = nullptr;
}

uint64_t Journal::FileBytes() const {
  return SizeOrZero(FileIn(folder_)) + SizeOrZero(Beside(FileIn(folder_), "-wal"));
}

}  // namespace millrace
