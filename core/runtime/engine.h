#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "core/runtime/checkpoint.h"
#include "core/runtime/coordinator.h"
#include "core/runtime/dispatcher.h"
#include "core/runtime/worker/worker.h"

namespace millrace::sql {
struct Statement;
}  // namespace millrace::sql

namespace millrace::runtime {

// A whole stream at one point of its order.
struct Census {
  StreamPosition position;
  uint64_t begin_row = 0;  // Of the oldest row that may still be kept.
  Counters counters;       // The workers' own, added up.
  std::map<Id, std::vector<std::string>> saved_windows;  // Each worker's share, if asked for.
};

// What a call comes to. Each says which parts it fills.
struct Answer {
  Result result;
  Census census;
  std::vector<Sample> samples;
  std::optional<uint32_t> awaited_table;
  Share share;
};

struct Event {
  enum class Kind : uint8_t {
    kAnswered,      // The call `id` is over, with `status` and `answer`.
    kChanged,       // The view or stream `id` has, and with it these `windows`.
    kDrained,       // Its pushes need wait no longer.
    kInputRefused,  // Some of its pushed input was, for `status`.
    kRows,          // It has the new rows in `answer`, and has a tail.
  };

  Kind kind = Kind::kAnswered;
  Id id = 0;
  absl::Status status;
  Answer answer;
  std::vector<Id> windows;
};

// For a host that has a hand in how a stream's columns are inferred.
struct InferenceSettings {
  // It goes on from this, and the host may look at it between calls.
  std::shared_ptr<SchemaInferrer> inferrer;
  // Plans the stream's standing query, which starts again when its columns change.
  std::function<absl::StatusOr<QueryPlan>(const TableInfo&)> plan_standing_query;
};

// Streams, snapshots, windows, views and queries over some Workers. The package, the command line
// and the server are all hosts of this.
//
// It touches nothing itself. After any call the host delivers what TakeEnvelopes() gives, and acts
// on TakeEvents(). A method that returns an Id begins a call, which an event ends; what a call
// makes goes by the same id. Calls on one stream take effect in the order they were made, so a
// query sees exactly the input that came before it. The number of workers changes no answer, beyond
// the rounding of a sum.
//
// One thread may use it at a time. `now` is the host's clock, in milliseconds since 1970.
class Engine {
 public:
  explicit Engine(const EngineOptions& options);

  absl::StatusOr<Id> CreateStream(StreamSpecPtr spec, StreamSettings settings = {},
                                  InferenceSettings inference = {});

  // For a host that decodes: the rows that it sends from now on have these columns.
  absl::StatusOr<Id> Revise(Id stream, StreamSpecPtr spec);

  // Frees a stream with its windows, a snapshot, a window or a view. Any other id is ignored.
  Id Close(Id id);

  // Of a stream or snapshot. A stream's lasts until the engine is next used.
  absl::StatusOr<const TableInfo*> FindTable(Id table) const;

  absl::StatusOr<StreamSpecPtr> FindSpec(Id stream) const;

  // ---- Input.

  // Bytes are pushed by writing some of them to Room(), and then calling Push(). `more` says that
  // the room was too small. It returns whether the caller should wait for kDrained.
  absl::StatusOr<std::span<char>> Room(Id stream);
  absl::StatusOr<bool> Push(Id stream, size_t count, bool more, double now);

  // Sends on all the whole records that have been pushed. The host calls it with kPause within
  // kDecodeDelayMs of a push.
  absl::Status Flush(Id stream, Splitter::Edge edge, double now);

  // For a host that frames or decodes its own input. Its answer has the samples of what was
  // skipped, and any rows of the standing query. `least_ordinal` is as in Work.
  absl::StatusOr<Id> Send(Id stream, uint32_t worker, Payload payload, double now,
                          uint64_t least_ordinal = 0);

  // ---- Questions. A query or a reading answers with a result.
  //
  // Where the columns are inferred, each is bound once the input before it has been decoded. So a
  // mistake in it may come with the answer.

  absl::StatusOr<Id> Query(Id table, const QuerySpec& query, ResultForm form = ResultForm::kRows,
                           SharingPtr sharing = {});
  absl::StatusOr<Id> FinishStandingQuery(Id stream);
  absl::StatusOr<Id> TakeSnapshot(Id table, const SnapshotSpec& spec);

  // Over the streams and views that have names. It sees each as a query made now would.
  absl::StatusOr<Id> Sql(const SqlSpec& spec, double now, ResultForm form = ResultForm::kRows,
                         SharingPtr sharing = {});

  // For a plan whose tables are not kept anywhere. It answers with its result, or with the table
  // whose rows it awaits. The host then sends those to a stream that `continues` the call, and
  // finishes that stream's standing query, which answers in the same way.
  absl::StatusOr<Id> FeedQuery(QueryPlan plan);

  // With `saved_shares`, from a census, it goes on from those and not from the rows kept.
  absl::StatusOr<Id> AddWindow(Id stream, WindowSpec spec, double now,
                               std::vector<std::string> saved_shares = {});

  // A window that takes over the totals of `earlier`, as Window::Inherit() does.
  absl::StatusOr<Id> AddWindowFrom(Id earlier, WindowSpec spec, const Inheritance& inheritance,
                                   double now);

  absl::StatusOr<QueryPlan> PlanReading(Id window, const ReadSpec& read) const;

  // `clock_lead` is for a host that decodes: that of its ArrivalClock over `now`.
  absl::StatusOr<Id> Read(Id window, const ReadSpec& read, double now,
                          ResultForm form = ResultForm::kRows, double clock_lead = 0,
                          SharingPtr sharing = {});

  // A query then ends soon, most likely as CANCELLED.
  void Cancel(Id call);

  // ---- Views. Calls take effect in the order they were made across all the streams that a view
  // joins, and across a stream and those that are made from it.

  absl::StatusOr<Id> AddView(ViewSpec spec, double now, ViewStart start = {});

  // Those that CreateStream() would now give a stream that has a query.
  absl::StatusOr<StreamSpecPtr> FindColumnsOfQuery(const StreamSpec& spec) const {
    return WithColumnsOfQuery(spec, last_id_ + 1);
  }

  // For a stream that has a query, which does nothing until this. It makes a view.
  absl::StatusOr<Id> StartQuery(Id stream, double now, ViewStart start = {});

  // The view starts again, with these in place of those of the same names.
  absl::StatusOr<Id> SetParameters(Id view, const Json& parameters, double now);
  absl::StatusOr<Id> ReadView(Id view, ViewRead how);

  // Of a keyed stream. The answer's `groups` are the rows that went.
  absl::StatusOr<Id> Delete(Id stream, FilterSpec filter);

  // With a form, the stream's new rows come as events.
  absl::StatusOr<Id> SetTail(Id stream, std::optional<ResultForm> form);

  // Says that a stream's input has ended, so that no view need wait for more of it.
  absl::StatusOr<Id> Release(Id stream, double now);
  bool HasViews(Id stream) const;

  // Lets silence have its effect. A host calls TickAll() every kTickMs or, to record each tick, the
  // other two.
  void TickAll(double now);
  bool IsTickDue(Id stream, double now) const;
  absl::StatusOr<Id> Tick(Id stream, double now);

  // ---- Statistics.

  // Answers with a census, after which Statistics() is up to date.
  absl::StatusOr<Id> TakeCensus(Id stream, bool saves_windows = false);
  absl::StatusOr<StreamStats> Statistics(Id stream) const;

  // As the workers last reported. A host that decodes asks it before it sends rows.
  const MemoryBudget& memory() const { return memory_; }

  // For such a host, while a stream is full. The first is the operation of that name. The second
  // frees the oldest snapshot, which fails from then on, unless they are small.
  absl::StatusOr<Id> Shed(Id stream, double now);
  Id ShedSnapshot();

  // For a failure of one of its sources.
  void NoteError(Id stream, const absl::Status& error);

  // To restore a stream: create it with ReplaySettings(), Send() the rows from the checkpoint's
  // `begin_row` up to its position, Resume(), and add the windows with their saved shares.
  static StreamSettings ReplaySettings(const CheckpointMetadata& checkpoint);
  absl::StatusOr<Id> Resume(Id stream, StreamPosition position, std::string keyed_rows = "");

  // ---- The workers.

  void Receive(Message message);

  // Fails the calls under way with `cause`, and writes off the worker's rows. The host has started
  // another, and has made sure that nothing more from the old one is delivered to anyone.
  void ReplaceWorker(uint32_t worker, const absl::Status& cause);

  // For a worker that cannot be replaced. Every call fails from now on.
  void Fail(const absl::Status& cause);

  bool has_output() const { return !outbox_.envelopes.empty() || !events_.empty(); }
  std::vector<Envelope> TakeEnvelopes() { return std::exchange(outbox_.envelopes, {}); }
  std::vector<Event> TakeEvents() { return std::exchange(events_, {}); }

 private:
  // Makes an operation from the columns as they stand at its turn.
  using Binding = std::function<absl::StatusOr<Operation>()>;

  struct Unbound {
    Id call = 0;
    Binding bind;
  };

  struct Surveyed {
    uint32_t worker = 0;
    Novelty novelty;
  };

  struct Stream {
    Stream(Open open, InferenceSettings inference, const EngineOptions& options);

    // Whether its columns come of input that the engine sends, to it or to its query's sources.
    bool learns_columns() const { return inference.inferrer != nullptr || first_spec->query; }

    // The number of the first turn that may yet change them.
    uint64_t FirstOutstanding() const;

    StreamSpecPtr first_spec;  // The coordinator's and the dispatcher's.
    Open open;
    TableInfo table;
    Coordinator coordinator;
    Dispatcher dispatcher;
    InferenceSettings inference;
    // What waits for all the input before it to be done, by number.
    std::map<uint64_t, std::variant<Unbound, Surveyed>> waiting;
    // The last for each worker, by whether it was to one of the engine's morsels.
    std::map<std::pair<uint32_t, bool>, runtime::Revise::Answer> answers;
    uint64_t next_number = 0;
    double last_push_time = 0;
    double last_shed_time = -kInfinity;
    bool holds_pushes_back = false;
    bool closing = false;

    // Shared by the streams that keep one order among them: the one that had the last turn.
    std::shared_ptr<Id> last_of_group;
    std::map<Id, uint64_t> waits;  // The number of each Await that is to reply, by its call.
    double next_tick = kInfinity;
    std::optional<ResultForm> tail;
  };

  struct KeptView {
    ViewDefinition definition;
    double set_at = 0;
    absl::Status loss;
  };

  struct KeptSnapshot {
    TableInfo table;
    uint32_t finisher = 0;
    bool closing = false;  // It was closed before it was made.
    absl::Status loss;
  };

  struct KeptWindow {
    Id stream = 0;
    WindowSpec spec;
    WindowEntry entry;  // It has no plan until it is bound.
  };

  struct ViewReading {
    SqlSpec sql;
    ViewRead how;
    std::optional<ResultInfo> info;  // Once it turns out that it must be run again.
  };

  struct Call {
    enum class Kind : uint8_t { kPlain, kCreate, kCensus, kCloseStream, kFed, kAddView };

    Kind kind = Kind::kPlain;
    Id table = 0;
    uint32_t replies_due = 0;
    PlanPtr plan;  // Of its result.
    absl::Status status;
    Answer answer;
    int rounds = 0;  // Of a census.
    Id parent = 0;   // The SQL that it is a snapshot for.
    std::optional<ViewReading> view_read;
  };

  // It waits for a snapshot of each stream that it names.
  struct UnboundSql {
    std::shared_ptr<const sql::Statement> statement;
    SqlSpec spec;
    RunQuery query;
    std::vector<std::string> names;  // Of `query.tables`.
    size_t streams = 0;              // Among those, which come before the views.
    size_t snapshots_due = 0;
  };

  absl::StatusOr<Stream*> FindStream(Id stream) const;
  Id Begin(Call call);
  void CatchUp(Id table);
  absl::StatusOr<Id> BeginQuery(Id table, RunQuery query,
                                const std::function<absl::StatusOr<QueryPlan>()>& plan);
  TableInfo TableForQuery(Id table) const;
  absl::Status CheckScratchSpace(const QueryPlan& plan) const;
  absl::StatusOr<Id> BeginSnapshot(Id table, const SnapshotSpec& spec);
  absl::Status BeginSql(Id call, const SqlSpec& spec, RunQuery query);
  void NoteSnapshotForSql(Id snapshot, const Call& call);
  absl::Status RunSql(Id call, const UnboundSql& sql);
  void EndWaitOfSql(Id call);
  void Order(Id table, Operation operation);
  void Order(Id table, uint64_t number, Operation operation);
  absl::StatusOr<Id> OrderBound(Id table, Id call, Binding bind);
  static absl::StatusOr<PlanPtr> PlanStandingQuery(const InferenceSettings& inference,
                                                   const StreamSpec& spec);
  absl::StatusOr<Id> BeginWindow(Id stream, WindowSpec spec, WindowEntry entry,
                                 std::vector<std::string> saved_shares);
  void OrderWindows(Id stream, Id call);
  void ServeWaiting(Id stream);
  void Learn(Id stream, const Surveyed& surveyed);
  absl::Status AdoptRevision(Id stream, runtime::Revise& revise);
  void Adopt(Id stream, StreamSpecPtr spec);
  void SendRevision(Id stream, runtime::Revise revise);
  std::vector<WindowEntry> WindowsOf(Id stream) const;
  void SendWork(Id id, uint32_t worker, Work work);
  void Update(Id id, uint32_t worker, Report report);
  void NoteReply(Call& call, uint32_t worker, Reply& reply) const;
  void End(Id id);
  void Discard(Id table, Id call);
  void FailCalls(const absl::Status& cause);
  absl::Status CheckNameIsFree(std::string_view name) const;

  absl::StatusOr<KeptView*> FindView(Id view);
  absl::StatusOr<LivePlan> PlanLive(const ViewSpec& spec, Id output,
                                    std::vector<Id>& streams) const;
  absl::StatusOr<Id> BeginView(ViewDefinition definition, double now, ViewStart start);
  void OrderForView(const ViewDefinition& view, Id call, LiveOperation operation);
  absl::StatusOr<Id> OrderLive(Id stream, LiveOperation operation);
  Id DropView(Id id, const absl::Status& cause);
  void DropViewsOf(Id stream);
  absl::StatusOr<StreamSpecPtr> WithColumnsOfQuery(const StreamSpec& spec, Id stream) const;
  void ReviseStreamOf(const KeptView& view);
  void RestartViews();
  void Link(std::span<const Id> streams);
  void TakeTurn(Id stream);
  void OrderWait(Id stream, Id earlier);

  EngineOptions options_;
  Outbox outbox_;
  MemoryBudget memory_;
  std::vector<Event> events_;
  Id last_id_ = 0;
  uint32_t streams_made_ = 0;
  absl::Status failure_;
  std::map<Id, std::unique_ptr<Stream>> streams_;
  std::map<Id, KeptSnapshot> snapshots_;
  std::map<Id, KeptWindow> windows_;
  std::map<Id, KeptView> views_;
  std::map<Id, Call> calls_;
  std::map<Id, UnboundSql> unbound_sql_;
};

}  // namespace millrace::runtime
