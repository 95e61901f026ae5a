// Views whose states together outgrow the cache would evict each other's at every batch. So their
// rows wait in a backlog, and each view takes a long run of them while its state is at hand. A view
// catches up before anything depends on it, so no answer changes.

#include <algorithm>
#include <set>

#include "core/runtime/live/view_keeper.h"

namespace millrace::runtime {
namespace {

constexpr uint64_t kCacheBytes = 8 * kMiB;
constexpr uint64_t kMaxBacklogBytes = 16 * kMiB;

// Bounds how long the worker is held up: the rows that wait, times the views that are to take them.
constexpr uint64_t kMaxBacklogWork = 16 * kMiB;
constexpr uint64_t kWorkOfBatch = 64;  // What one costs beside its rows.

}  // namespace

// One that makes a stream must give its rows at once.
bool ViewKeeper::MayLag(const Entry& entry) {
  return entry.is_running() && entry.definition.output == 0 && entry.view->DependsOnRowsAlone();
}

void ViewKeeper::OpenBacklog(Tap& tap, const Schema& schema) {
  uint64_t bytes = 0;
  uint64_t largest = 0;
  for (const auto& [entry, table] : tap.readers) {
    if (!MayLag(*entry)) continue;
    bytes += entry->bytes;
    largest = std::max(largest, entry->bytes);
  }
  if (bytes - largest < kCacheBytes) return;
  std::set<uint32_t> columns;
  for (const auto& [entry, table] : tap.readers) {
    if (!MayLag(*entry)) continue;
    entry->backlog_taken = 0;
    for (const uint32_t column : entry->view->ColumnsNeeded(table)) columns.insert(column);
  }
  tap.backlog.emplace(schema, std::vector(columns.begin(), columns.end()));
}

bool ViewKeeper::IsBacklogFull(const Tap& tap) const {
  const RowBacklog& backlog = *tap.backlog;
  const uint64_t work = backlog.rows() + (kWorkOfBatch * backlog.arrivals().size());
  return work * tap.readers.size() >= kMaxBacklogWork ||
         backlog.MemoryBytes() >= std::min(kMaxBacklogBytes, context_.budget.limit() / 16);
}

void ViewKeeper::CatchUp(Entry& entry) {
  if (!entry.backlog_taken) return;
  const auto& arrivals = taps_[entry.stream()].backlog->arrivals();
  for (size_t& taken = *entry.backlog_taken; taken < arrivals.size() && entry.is_running();) {
    const auto& [batch, time] = arrivals[taken++];
    entry.view->Add(0, batch, time);
    if (taken < arrivals.size() && entry.view->MemoryBytes() < entry.bytes + context_.budget.step())
      continue;
    NoteChange(entry);
    HoldToMemoryLimit(entry.stream());
  }
}

void ViewKeeper::CatchUp(Id stream) {
  const auto found = taps_.find(stream);
  if (found == taps_.end() || !found->second.backlog) return;
  Tap& tap = found->second;
  for (const auto& [entry, table] : tap.readers) CatchUp(*entry);
  tap.backlog->Clear();
  for (const auto& [entry, table] : tap.readers) {
    if (entry->backlog_taken) entry->backlog_taken = 0;
  }
}

void ViewKeeper::CloseBacklogs() {
  for (auto& [stream, tap] : taps_) {
    CatchUp(stream);
    tap.CloseBacklog();
  }
}

void ViewKeeper::Tap::CloseBacklog() {
  for (const auto& [entry, table] : readers) entry->backlog_taken.reset();
  backlog.reset();
}

}  // namespace millrace::runtime
