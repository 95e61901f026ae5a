#include "native/server/stream_state.h"

#include <algorithm>
#include <utility>

#include "core/base/failure.h"
#include "native/server/names.h"

namespace millrace {

void StreamState::Restore(Database& database, const StreamLog& log,
                          std::deque<StreamLog::WindowEntry> windows, Deduplicator* deduplicator) {
  StreamLog::Checkpoint checkpoint = log.LoadCheckpoint(database);
  const uint64_t begin = checkpoint.standing.begin_position;
  store_.StartAt(begin);

  // A window that has no totals was made after the checkpoint, from the rows kept at that time.
  bool resumed = false;
  const auto come_to = [&](uint64_t group) {
    if (!std::exchange(resumed, true)) {
      store_.Resume(checkpoint.standing);
      metrics_ = checkpoint.account;
      last_parcel_ = checkpoint.group;
    }
    for (; !windows.empty() && windows.front().since < group; windows.pop_front())
      Define(windows.front(), std::exchange(checkpoint.totals[windows.front().id], ""));
  };
  log.Replay(database, checkpoint, [&](const StreamLog::RowGroup& group) {
    WriteBatch batch{{{group.rows}}, group.account};
    if (group.seq <= checkpoint.group) {
      AddRows(group.rows, begin - std::min(begin, group.first_row), group.arrival_time);
    } else {
      come_to(group.seq);
      Apply(batch, group.arrival_time, group.seq);
    }
    if (deduplicator != nullptr) batch.RemoveDuplicates(*deduplicator);
  });
  come_to(UINT64_MAX);
}

void StreamState::AddRows(const RecordBatch& rows, size_t first, double arrival_time) {
  for (; first < rows.rows(); first += kBatchRows) {
    store_.Add({&rows.columns, first, std::min(kBatchRows, rows.rows() - first)}, arrival_time);
  }
}

void StreamState::Apply(const WriteBatch& batch, double arrival_time, uint64_t last_parcel) {
  // Deliveries are stamped on different threads, and a clock can be set back.
  arrival_time = std::max(arrival_time, store_.standing().last_arrival);
  for (const WriteBatch::RowGroup& group : batch.groups) AddRows(group.rows, 0, arrival_time);
  StreamMetrics account = batch.account;
  for (Sample& sample : account.samples) sample.arrival_time = 0;
  metrics_.Add(account);
  last_parcel_ = last_parcel;
}

void StreamState::Define(const StreamLog::WindowEntry& entry, std::string_view saved_totals) {
  if (const auto old = windows_.find(entry.name); old != windows_.end()) {
    store_.DropWindow(old->second.id);
    windows_.erase(old);
  }
  if (entry.definition.is_null()) return;
  WindowDefinition parsed = Must(WindowDefinition::Parse(entry.definition, config_.spec));
  if (saved_totals.empty()) {
    Must(store_.AddWindow(entry.id, parsed.options, entry.time));
  } else if (!store_.RestoreWindow(entry.id, parsed.options, saved_totals).ok()) {
    throw Failure(JournalDamaged("a window's totals do not match its definition"));
  }
  windows_[entry.name] = {entry.id, entry.definition, std::move(parsed.alerts),
                          store_.FindWindow(entry.id)};
}

StreamLog::Checkpoint StreamState::TakeCheckpoint() const {
  StreamLog::Checkpoint checkpoint{last_parcel_, store_.standing(), metrics_};
  for (const auto& [id, window] : store_.windows()) checkpoint.totals[id] = window->Save();
  return checkpoint;
}

const StreamState::NamedWindow& StreamState::FindWindow(std::string_view name) const {
  if (const auto found = windows_.find(name); found != windows_.end()) return found->second;
  std::vector<std::string> names;
  names.reserve(windows_.size());
  for (const auto& [each, window] : windows_) names.push_back(each);
  throw Failure(NoSuch("window", name, names));
}

void StreamState::NoteError(const absl::Status& error) {
  if (errors_.size() == kMaxSamples) errors_.pop_front();
  errors_.push_back(FailureToJson(error));
}

void StreamState::NoteSource(size_t index, Json status) {
  if (index >= sources_.size()) sources_.resize(index + 1);
  sources_[index] = std::move(status);
}

Json StreamState::Statistics() const {
  const auto array_of = [](const auto& items) {
    Json array = Json::Array();
    for (const Json& item : items) array.Push(item);
    return array;
  };
  StreamMetrics account = metrics_;
  account.CountRows(store_);
  account.counters[Counter::kUnparsedBytes] = static_cast<uint64_t>(unparsed_bytes_);
  Json windows = Json::Object();
  for (const auto& [name, named] : windows_) windows.Add(name, named.definition);

  Json statistics = account.ToJson(config_.spec.schema());
  statistics.Add("perWorker", array_of(std::vector{account.counters.ToJson()}));
  statistics.Add("errors", array_of(errors_));
  statistics.Add("sources", array_of(sources_));
  statistics.Add("windows", std::move(windows));
  return statistics;
}

}  // namespace millrace
