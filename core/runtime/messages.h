// All that an Engine and its Workers say to each other. A host only has to deliver each envelope,
// in order for each pair of sender and receiver. Threads that share memory pass a Message as it is,
// and others as bytes.

#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/base/padded_buffer.h"
#include "core/execution/result.h"
#include "core/execution/window/history.h"
#include "core/formats/common/morsel.h"
#include "core/planner/logical_plan.h"
#include "core/runtime/ingest/morsel_decoder.h"
#include "core/runtime/live/shipped_rows.h"
#include "core/runtime/memory_budget.h"
#include "core/runtime/share.h"
#include "core/runtime/stream_metrics.h"
#include "core/runtime/stream_position.h"
#include "core/runtime/stream_spec.h"

namespace millrace::runtime {

// Of a stream, snapshot, window or call. An engine's only rise, and are never 0.
using Id = uint64_t;

// Where a worker's index would be.
inline constexpr uint32_t kEngine = UINT32_MAX;

// It has the sequencer of every stream that has a name, and so all views.
inline constexpr uint32_t kViewWorker = 0;

using PlanPtr = std::shared_ptr<const QueryPlan>;

// Some input for one worker.
struct Payload {
  void Save(WireWriter& out) const;
  static Payload Load(WireReader& in);

  // Makes it own a copy of its morsels' bytes.
  void CopyBytes();

  std::vector<Morsel> morsels;
  std::shared_ptr<const void> owner;  // Of their bytes.
  // Instead, rows that are decoded and filtered already. They cannot be saved.
  std::optional<RecordBatch> rows;
};

struct WindowEntry {
  Id id = 0;
  PlanPtr plan;
  double made_at = 0;
  // It goes on from these, if there are any, and not from the rows kept. Share i is for worker i,
  // counting round.
  std::shared_ptr<const std::vector<std::string>> saved_shares;
  // Or it takes over what it can of the totals of the window `heir_to`.
  Id heir_to = 0;
  Inheritance inheritance;
  MR_FIELDS(id, plan, made_at, saved_shares, heir_to, inheritance)
};

// How a host wants a stream to be run, beyond its options.
struct StreamSettings {
  // A query that is given each row as it comes. With `answers_each_morsel` it must not group, and
  // each morsel's rows come back with its receipt.
  PlanPtr standing_query;
  bool answers_each_morsel = false;
  MorselDecoder::Options decoding;
  // The host sends only rows, which it has deduplicated too, and says when the columns change. It
  // also keeps the stream's ArrivalClock.
  bool is_decoded = false;
  StreamPosition start;
  // A call that ended with its query waiting for rows. That goes on here as the standing query.
  Id continues = 0;
  MR_FIELDS(standing_query, answers_each_morsel, decoding, is_decoded, start, continues)

  // Rows need no place in one order if nothing but the standing query sees them.
  bool NeedsSequencer(const StreamSpec& spec) const {
    return standing_query == nullptr || spec.dedup_last > 0;
  }
};

// ---- Operations. Every worker does one at the same point of the stream's order.

enum class ResultForm : uint8_t {
  kRows,
  kSaved,  // An attachment, as RecordBatch::Save() writes it.
  kArrow,  // An attachment in that format, as are the next two.
  kFeather,
  kParquet,
  kSnapshot,  // It stays where it is, under the id of its call.
};

inline constexpr std::string_view kResultFormNames[] = {"rows",    "saved",   "arrow",
                                                        "feather", "parquet", "snapshot"};

struct RunQuery {
  PlanPtr plan;  // Null to finish the standing query.
  Id window = 0;
  double now = kMissing;
  ResultForm form = ResultForm::kRows;
  uint32_t finisher = 0;   // The worker that ends up with the result.
  double clock_lead = 0;   // Of the stream's ArrivalClock over `now`.
  std::vector<Id> tables;  // The snapshots that it scans, if it is not sent to one table.
  bool is_fed = false;     // It scans streams that keep nothing. Every worker then replies.
  SharingPtr sharing;      // It cannot be saved.
  MR_FIELDS(plan, window, now, form, finisher, clock_lead, tables, is_fed)
};

// The snapshot has the call's id.
struct TakeSnapshot {
  PlanPtr plan;
  uint64_t newest = kNoLimit;
  MR_FIELDS(plan, newest)
};

// Makes those that are new, and drops those that are not listed.
struct SetWindows {
  std::vector<WindowEntry> windows;
  MR_FIELDS(windows)
};

// Evicts the rows before `begin_row`, and reports.
struct Count {
  uint64_t begin_row = 0;
  bool saves_windows = false;
};

// Ends a replay of kept rows: time stands as it did in `saved`.
struct Resume {
  StreamPosition saved;
  std::string keyed_rows;  // Empty if none were saved.
  MR_FIELDS(saved, keyed_rows)
};

// Brings in the stream's latest columns, and lets go of the morsels that waited for them.
struct Revise {
  struct Answer {
    uint32_t worker = 0;
    uint64_t ticket = 0;
    absl::Status refusal;
    MR_FIELDS(worker, ticket, refusal)
  };

  StreamSpecPtr spec;
  PlanPtr standing_query;  // Only if it has to start again.
  std::vector<WindowEntry> windows;
  std::vector<Answer> answers;  // The last few, in case an earlier Revise was lost with a worker.
  MR_FIELDS(spec, standing_query, windows, answers)
};

// For a stream that is full, and so takes no row that could move its time: what has outstayed its
// `keepMs` or its window by the clock leaves all the same.
struct Shed {
  enum class Cause : uint8_t {
    kHost,
    kPush,        // The morsel that follows is judged by what is then left.
    kConnection,  // It comes from a worker, and takes no turn.
  };

  double now = 0;
  Cause cause = Cause::kHost;
};

// Holds up its stream until another has had all its turns before `number`. Only the sequencer sees
// it, and replies if it has a call.
struct Await {
  Id stream = 0;
  uint64_t number = 0;
};

// ---- Operations that only the sequencer's own worker does.

struct ViewDefinition {
  // "the view 'top'", for a message.
  std::string Title() const;

  Id id = 0;
  ViewSpec spec;
  std::vector<Id> streams;  // In the order of their names.
  Id output = 0;            // The stream that it is the query of.
  bool is_saved = false;    // With the windows of its first stream.
  MR_FIELDS(id, spec, streams, output, is_saved)
};

// By default a view starts from the rows kept.
struct ViewStart {
  bool is_saved = false;
  std::shared_ptr<const std::string> saved;  // From a census. It goes on from this instead.
  bool has_rows = false;       // Its stream has, from an earlier query, so it takes only new ones.
  bool has_lost_rows = false;  // With a worker.
  MR_FIELDS(is_saved, saved, has_rows, has_lost_rows)
};

// Replaces any of that id.
struct SetView {
  ViewDefinition definition;
  ViewStart start;
  double now = 0;
  MR_FIELDS(definition, start, now)
};

struct DropView {
  Id view = 0;
  absl::Status cause;  // If it was not asked for.
  MR_FIELDS(view, cause)
};

struct ViewRead {
  ReadSpec options;
  double now = 0;
  ResultForm form = ResultForm::kRows;
  uint64_t known_revision = 0;  // If the view still has it, there is no result.
  bool lets_time_pass = true;   // Otherwise only a Tick can find that a stream is silent.
  SharingPtr sharing;           // It cannot be saved.
  MR_FIELDS(options, now, form, known_revision, lets_time_pass)
};

struct ReadView {
  Id view = 0;
  ViewRead how;
  MR_FIELDS(view, how)
};

// Time has passed, or the stream's input has ended.
struct Tick {
  double now = 0;
  bool ends = false;
};

struct Delete {
  FilterSpec filter;
  MR_FIELDS(filter)
};

// With a form, the stream's new rows go to the engine.
struct SetTail {
  std::optional<ResultForm> form;
};

using LiveOperation = std::variant<SetView, DropView, ReadView, Tick, Delete, SetTail>;

struct Operation {
  Id call = 0;
  std::variant<Count, RunQuery, TakeSnapshot, SetWindows, Resume, Revise, Shed, Await,
               LiveOperation>
      what;
  MR_FIELDS(call, what)
};

// ---- From the engine.

struct Open {
  Id call = 0;
  StreamSpecPtr spec;
  StreamSettings settings;
  uint32_t sequencer = 0;
  // For a worker that replaces another: the windows, and which numbers below `end_number` are
  // still to come.
  std::vector<WindowEntry> windows;
  std::vector<uint64_t> outstanding;
  uint64_t end_number = 0;
  MR_FIELDS(call, spec, settings, sequencer, windows, outstanding, end_number)
};

// Frees a stream or snapshot.
struct Discard {
  Id call = 0;
};

struct Work {
  Id call = 0;
  uint64_t number = 0;
  double arrival_time = 0;
  uint64_t least_ordinal = 0;  // With no sequencer: above that of any row before.
  uint64_t revision = 0;       // Of the columns that any decoded rows have.
  Payload payload;
  MR_FIELDS(call, number, arrival_time, least_ordinal, revision, payload)
};

// To the sequencer. A Revise takes no turn of its own, and goes in just before that number.
struct Request {
  uint64_t number = 0;
  Operation operation;
  MR_FIELDS(number, operation)
};

struct Cancel {
  Id call = 0;
};

// Begins an epoch, and comes with the channel to the new worker. Earlier calls have failed.
struct Replaced {
  uint32_t worker = 0;
  Id first_call = 0;
};

// ---- Between a sequencer and the workers.

// What the sequencer must see of a decoded morsel.
struct Submit {
  struct Part {
    uint32_t rows = 0;
    std::vector<double> times;  // Those of each clock in turn.
    StringDictionary keys;      // For `dedup`, a label for each row. It is empty for no key.
    MR_FIELDS(rows, times, keys)
  };

  uint64_t ticket = 0;
  std::optional<uint64_t> number;  // A connection's morsels have none, and wait for no other.
  double arrival_time = 0;
  Holdings held;       // All that the worker has, before and
  uint64_t bytes = 0;  // in this morsel.
  bool may_be_refused = false;
  std::vector<Part> parts;
  ShippedRows shipped;  // Of all the parts, as the last Sync asked.
  MR_FIELDS(ticket, number, arrival_time, held, bytes, may_be_refused, parts, shipped)
};

struct Admit {
  uint64_t ticket = 0;
  absl::Status refusal;
  StreamPosition position;       // Just before its rows.
  std::vector<Mask> duplicates;  // Of each part, if the stream has `dedup`.
  MR_FIELDS(ticket, refusal, position, duplicates)
};

struct Progress {
  struct Ruling {
    uint64_t column = 0;
    TimeRuling ruling;
  };

  StreamPosition position;
  std::vector<Ruling> rulings;  // On rows that any worker may have.
  MR_FIELDS(position, rulings)
};

// Also straight from the engine, for what has no sequencer.
struct Execute {
  StreamPosition position;
  Operation operation;
  MR_FIELDS(position, operation)
};

// The sequencer has forgotten what was submitted. Each worker answers, and submits it all again
// with the times of `columns` and the values of `shipped`.
struct Sync {
  uint64_t serial = 0;
  StreamPosition position;
  std::vector<uint64_t> columns;
  double now = 0;
  std::vector<uint32_t> shipped;
  bool wants_kept = false;
  MR_FIELDS(serial, position, columns, now, shipped, wants_kept)
};

struct Synced {
  // Of a column that has no clock yet, over the rows kept.
  struct Times {
    std::vector<double> newest;
    uint64_t rows = 0;
    MR_FIELDS(newest, rows)
  };

  uint64_t serial = 0;
  StreamPosition position;
  std::vector<Times> times;  // For each column.
  KeptRows kept;
  MR_FIELDS(serial, position, times, kept)
};

// ---- Between any workers.

struct Partial {
  Id call = 0;
  uint32_t exchange = 0;
  absl::Status status;
  uint64_t blocks_read = 0;  // So far.
  std::string bytes;
  MR_FIELDS(call, exchange, status, blocks_read, bytes)
};

// From a worker to itself: a result whose form is kSnapshot.
struct KeepResult {
  Id call = 0;
  RecordBatch rows;
  MR_FIELDS(call)
};

// The engine has it too, for the snapshots.
struct MemoryNews {
  Holdings held;
  MR_FIELDS(held)
};

// ---- To the engine.

// Of a morsel that waits for a Revise. `number` is its own, unless it is a connection's.
struct Novelty {
  uint64_t ticket = 0;
  std::optional<uint64_t> number;
  Survey survey;
  MR_FIELDS(ticket, number, survey)
};

// One worker's metrics of a stream. The samples and coverage are only those since the last.
struct Report {
  struct Revision {
    Id window;
    uint64_t revision;
  };

  StreamMetrics metrics;
  StreamPosition position;
  uint64_t begin_row = 0;  // The rows that it may still keep lie between these.
  uint64_t end_row = 0;
  uint64_t table_bytes = 0;
  double next_expiry = kInfinity;
  bool has_restarted = false;  // Its standing query has, and so lacks the rows before.
  // Otherwise it has no revisions, and rows evicted since the last such are counted as kept.
  bool is_full = false;
  std::vector<Revision> revisions;  // Of its windows and views.
  uint64_t held_bytes = 0;          // What counts against it in the MemoryBudget.
  double next_tick = kInfinity;     // When silence would make a difference.
  LeftOutRows left_out;             // By its query, if it has one.
  MR_FIELDS(metrics, position, begin_row, end_row, table_bytes, next_expiry, has_restarted, is_full,
            revisions, held_bytes, next_tick, left_out)
};

// Or a view, or under a stream's own id its keyed rows.
struct SavedWindow {
  Id window = 0;
  std::string bytes;
  MR_FIELDS(window, bytes)
};

// With a `call` of 0, it is only a report, or says why connections are held up.
struct Reply {
  Id call = 0;
  absl::Status status;
  std::optional<Report> report;
  ResultInfo info;
  std::vector<SavedWindow> saved;
  std::optional<uint32_t> awaited_table;  // Of a query that is fed.
  std::optional<Schema> schema;           // Of a result that the worker planned.
  RecordBatch rows;  // These cannot be saved, and nor can the plan of a morsel's.
  PlanPtr plan;
  std::optional<Share> share;
  MR_FIELDS(call, status, report, info, saved, awaited_table, schema)
};

// For a stream's tail. They are here or in the attachment, by its form.
struct NewRows {
  Schema schema;
  RecordBatch rows;
  MR_FIELDS(schema)
};

struct Message {
  using Body =
      std::variant<Open, Discard, Work, Request, Cancel, Replaced, Submit, Admit, Progress, Execute,
                   Sync, Synced, Partial, KeepResult, MemoryNews, Novelty, Reply, NewRows>;

  std::string ToBytes() const;

  // The same bytes in parts, which are views of `storage` and of its large morsels.
  std::vector<std::string_view> ToParts(std::deque<std::string>& storage) const;

  // The result may keep `bytes`.
  static absl::StatusOr<Message> FromBytes(const std::shared_ptr<const PaddedBuffer>& bytes);

  uint32_t from = kEngine;
  uint32_t epoch = 0;  // The number of workers that the sender knows to have been replaced.
  Id table = 0;        // The stream or snapshot that it concerns.
  Body body;
  MR_FIELDS(from, epoch, table, body)
};

struct Envelope {
  uint32_t to = kEngine;
  Message message;
  // A result's bytes, which the host carries beside the message to the caller. The engine itself
  // has no use for them.
  std::string attachment;
};

// What one sender has yet to have delivered.
struct Outbox {
  void Send(uint32_t to, Id table, Message::Body body, std::string attachment = "");
  void SendToAll(Id table, const Message::Body& body);

  uint32_t from = kEngine;
  uint32_t workers = 1;
  uint32_t epoch = 0;
  std::vector<Envelope> envelopes;
};

}  // namespace millrace::runtime
