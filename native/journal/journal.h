#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <memory>
#include <vector>

#include "native/base/descriptor.h"
#include "native/base/loop.h"
#include "native/journal/database.h"

namespace millrace {

// The one SQLite file that holds whatever must survive, and the thread that uses it. Writes that
// wait together are committed together. Any thread may give it work.
class Journal {
 public:
  using Work = std::function<void(Database&)>;

  // A write that nobody waits for need not cost a commit of its own, if another comes soon.
  enum class Haste : uint8_t { kAtOnce, kWithTheNext };

  // Makes the folder and the journal if need be, and holds them against other servers. It throws
  // if the journal is damaged or too new. Until the first write, none of its bytes change.
  // One that `is_disposable` does not wait for the disk.
  explicit Journal(const std::filesystem::path& folder, bool is_disposable = false);

  static std::filesystem::path FileIn(const std::filesystem::path& folder) {
    return folder / "journal.sqlite";
  }

  // For reading at the start, before any work has been given.
  Database& database() { return *database_; }

  // Runs `write` in a transaction, and then `settled` with whether that is on disk. Both run on
  // the journal's thread, in the order given. To refuse, `write` throws before it writes anything,
  // which leaves its neighbours alone.
  void Submit(Work write, Resume settled, Haste haste = Haste::kAtOnce);

  // The same, giving what `write` returns.
  template <typename Function>
  auto Write(Function write) {
    return Delegate([this, write = std::move(write)] { return write(*database_); },
                    [this](std::function<void()> job, Resume resume) {
                      Submit([job = std::move(job)](Database&) { job(); }, std::move(resume));
                    });
  }

  // `read` sees only what has been committed.
  template <typename Function>
  auto Read(Function read) {
    return Delegate([this, read = std::move(read)] { return read(*database_); },
                    [this](std::function<void()> job, Resume resume) {
                      loop_.Post([this, job = std::move(job), resume = std::move(resume)] {
                        resume(Note(Catching(job)));
                      });
                    });
  }

  // Commits what is waiting, and leaves one whole file. Later work is never done.
  Task<> Close();

  // Lets go of it as it is, for a server that could not start.
  void Leave();

  // Whether the last server to write it did not stop cleanly.
  bool was_left_open() const { return was_left_open_; }

  uint64_t commits() const { return commits_; }
  uint64_t failures() const { return failures_; }
  uint64_t FileBytes() const;

 private:
  struct Job {
    Work write;
    Resume settled;
    absl::Status refusal;
  };

  void Hold();
  void Create();
  void Verify();
  void CommitWaiting();
  Task<> CommitSoon();
  void Commit(std::vector<Job>& group);
  absl::Status Note(absl::Status status);

  std::filesystem::path folder_;
  Descriptor lock_;
  bool was_left_open_ = false;
  std::unique_ptr<Database> database_;
  std::vector<Job> waiting_;
  bool commit_posted_ = false;
  absl::Status damage_;  // Once it is found, nothing more is written.
  bool failing_ = false;
  std::atomic<uint64_t> commits_ = 0;
  std::atomic<uint64_t> failures_ = 0;
  Loop loop_;
};

}  // namespace millrace
