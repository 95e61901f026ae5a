#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>

#include "native/journal/records.h"
#include "native/server/streams/stream.h"
#include "native/sources/source.h"

namespace millrace {

// Carries one reader's input to a stream. While one delivery is being committed the next gathers,
// so a slow disk makes them larger rather than later. It belongs to one input loop.
class SourceWriter final : private SourceSink, private PositionStore {
 public:
  struct Options {
    // Where a durable stream keeps the reader's position, with the running `account` beside it.
    SourceOffsetKey key;

    EndMark end_mark = EndMark::kIgnored;
    Splitter::Origin origin = Splitter::Origin::kFeed;
    std::stop_token stop;

    // When the stream refuses a delivery, it is tried again until `stop`, and meanwhile the source
    // is not read. Otherwise the refusal is thrown.
    bool patient = false;

    std::function<Task<>(const StreamMetrics& so_far)> delivered;

    std::vector<std::string> wanted_events;
  };

  SourceWriter(Journal& journal, ServedStream& stream, SourceReader& reader, Options options);

  // Runs the reader, and then delivers what is left.
  Task<> Run();

  // Of all that has been stored, in this run or before the position that it began at.
  const StreamMetrics& metrics() const { return metrics_; }

 private:
  void Begin(Channel::Framing framing) override;
  void SetFile(const InputFile& file) override { pipeline_->framer().SetFile(file); }
  void Add(std::string_view bytes) override;
  void Add(const BrokerMessage& message) override;
  size_t step_bytes() const override { return pipeline_->step_bytes(); }
  Task<> Room() override;
  void End(bool whole) override;
  bool finished() const override { return pipeline_->framer().stopped(); }
  EventProgress event_progress() const override { return pipeline_->framer().event_progress(); }
  void NoteFault(const absl::Status& fault) override;
  PositionStore* store() override;

  Task<Json> Recall() override;
  Task<> Flush() override;
  Json SaveFramer() override;
  bool RestoreFramer(const Json& saved) override;
  absl::Status Skip(std::string_view bytes, Splitter::Edge edge) override;
  absl::Status FinishSkipping(bool ended) override;

  void Added(const absl::Status& outcome);
  Task<> Pump();
  Task<> DeliverStaged();
  Task<> Attempt(const WriteBatch& batch, const Json& position);
  void ReportUnparsed(size_t bytes);

  Journal& journal_;
  ServedStream& stream_;
  SourceReader& reader_;
  Options options_;
  std::unique_ptr<IngestPipeline> pipeline_;
  StreamMetrics metrics_;

  bool by_message_ = false;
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
