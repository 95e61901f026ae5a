#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "native/server/query/turns.h"
#include "native/server/streams/configured_query.h"
#include "native/server/streams/stream.h"

namespace millrace {

// Durable streams that views join, or that are made from one another, with those queries. They
// share a loop, so that the engine has their rows in the journal's order, and each checkpoint is of
// them all at one moment. Any other stream is a group by itself.
class StreamGroup {
 public:
  struct Checkpoint {
    std::map<ServedStream*, StreamLog::Checkpoint> streams;
    std::map<runtime::Id, std::string> states;  // Of keyed streams and of queries.
    uint64_t bytes = 0;
  };

  explicit StreamGroup(ServerContext& context)
      : context_(context), loop_(context.NextStreamLoop()) {}

  // A stream comes after those that it reads. Each must outlive this.
  void Add(ServedStream& stream);
  void Add(ConfiguredQuery& view) { views_.push_back(&view); }

  // The start has two steps, so that a damaged journal is found before anything is written.
  // Restore() comes before any thread has work. Declare() records the configuration.
  void Restore();
  Task<> Declare();

  // Takes a checkpoint, which makes the next start as short as it can be. None follows Close().
  Task<> SaveNow();
  Task<> Close();

  InputHolds& holds() { return holds_; }

  Loop& loop() { return loop_; }
  bool durable() const { return streams_.front()->config().durable; }

  // The stream whose log has the ticks of `stream`. That of a query has only its rows.
  ServedStream& RecorderOf(ServedStream& stream) const;

  // ---- Only on its loop.

  // An event from the log of `stream`, which may be about another.
  void Apply(ServedStream& stream, const Json& event, double time,
             const std::function<void(ThreadedEngine::Outcome)>& done);

  // Takes a checkpoint once enough has come since the last.
  void NoteUnsaved(uint64_t bytes);

  // Checkpoints and changes of windows take turns, so that they are written in the order made.
  Task<Turns::Turn> TakeTurn() { return turns_.Take(""); }

  // `heir` is as for StreamState::TakeCheckpoint().
  Task<Checkpoint> TakeCheckpoint(runtime::Id heir = 0);

  // On the journal's thread.
  void Save(Database& database, Checkpoint& checkpoint);

 private:
  ServedStream* Find(std::string_view name) const;
  std::string LoadKeyedRows(const ServedStream& stream);
  Task<> SaveCheckpoint();

  ServerContext& context_;
  Loop& loop_;
  std::vector<ServedStream*> streams_;
  std::map<const ServedStream*, ConfiguredQuery> queries_;
  std::vector<ConfiguredQuery*> views_;
  bool has_new_keys_ = false;

  Turns turns_;
  uint64_t unsaved_bytes_ = 0;
  uint64_t due_bytes_ = kCheckpointBytes;
  bool is_saving_ = false;
  bool is_closed_ = false;
  InputHolds holds_;
};

}  // namespace millrace
