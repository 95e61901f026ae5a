#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>

#include "native/journal/records.h"
#include "native/net/feed.h"
#include "native/server/stream.h"

namespace millrace {

// Carries one source's input to a stream. While one delivery is being committed the next gathers,
// so a slow disk makes them larger rather than later. It belongs to one input loop.
class SourceWriter final : public FeedSink {
 public:
  struct Options {
    // When the stream refuses a delivery, it is tried again until this is stopped, and meanwhile
    // the source is not read. Without one, the refusal is thrown.
    std::optional<std::stop_token> patience;

    // For a file: where its place is kept, and that place after the bytes added so far. It is
    // recorded with each delivery to a durable stream, with the running `account` beside it.
    SourceOffsetKey key;
    std::function<Json()> place;

    std::function<Task<>(const StreamMetrics& so_far)> delivered;
  };

  SourceWriter(ServedStream& stream, Options options);

  // Runs `reading`, which feeds this, and then delivers what is left.
  Task<> Run(Task<> reading);

  // For files. It takes at most intake().step_bytes(), and Room() must be awaited before more.
  void Add(std::string_view bytes, Splitter::Edge edge = Splitter::Edge::kMore);
  Task<> Room();

  // Returns once all that was added is stored.
  Task<> Flush();

  IngestPipeline& pipeline() { return *pipeline_; }
  StreamMetrics& account() { return metrics_; }

  // Makes a binary feed's end mark its end. With `required`, any other end is a loss.
  void ExpectEndMark(bool required);

  void Begin(Channel::Framing framing) override;
  Task<bool> Receive(std::string_view bytes) override;
  void End(bool clean) override;
  std::optional<std::string> last_event_id() const override { return last_event_id_; }

 private:
  void Added(const absl::Status& outcome);
  Task<> Pump();
  Task<> DeliverStaged();
  Task<> Attempt(const WriteBatch& batch, const Json& place);
  void ReportUnparsed(size_t bytes);

  ServedStream& stream_;
  Options options_;
  std::unique_ptr<IngestPipeline> pipeline_;
  StreamMetrics metrics_;

  bool by_message_ = false;
  bool needs_end_mark_ = false;
  std::optional<std::string> last_event_id_;
  size_t reported_unparsed_ = 0;

  bool staged_ = false;
  bool delivering_ = false;
  bool hurried_ = false;
  bool closing_ = false;
  absl::Status failure_;
  AsyncEvent work_;
  AsyncEvent progress_;
};

}  // namespace millrace
