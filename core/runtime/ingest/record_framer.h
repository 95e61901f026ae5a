#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/formats/common/event_stream.h"
#include "core/formats/common/splitter.h"

namespace millrace {

// One source's way into a stream: its inputs, one after another, as morsels.
// After an input ends or fails, the next bytes begin a new one.
class RecordFramer {
 public:
  // `spec` must outlive this. With `resumes`, each input is a sequel to the one before.
  RecordFramer(const DecodeSpec& spec, bool resumes,
               Splitter::Origin origin = Splitter::Origin::kFeed);

  // Says, between inputs, whether the next bytes are server-sent events. If any names are
  // `wanted`, other events count as skipped lines.
  void ExpectEvents(bool events, std::vector<std::string> wanted = {});

  // Says which file the next bytes are of.
  void SetFile(InputFile file) { file_ = std::move(file); }

  // As Splitter::CountLines(), for this input and each later one.
  void CountLines();

  // Makes a binary feed's end mark the end of this input and of each later one.
  void StopAtEndMark();
  bool stopped() const { return splitter_->stopped(); }
  bool is_unfinished() const { return splitter_->is_unfinished(); }
  bool is_binary() const { return splitter_->is_binary(); }

  // Room for the next bytes. Ends the life of earlier morsels.
  char* Reserve(size_t count);

  // As Splitter::Split() and SplitMessages(). After an error, what is left of that
  // input gets the same error, and is counted by TakeDroppedBytes().
  absl::Status Split(size_t count, Splitter::Edge edge, std::vector<Morsel>& morsels);
  absl::Status SplitMessages(std::span<const uint32_t> ends, std::vector<Morsel>& morsels);

  // Needs no Reserve(), and like that ends the life of earlier morsels. What cannot be read of the
  // message is one bad record, and does no harm to the next.
  void SplitBrokerMessage(const BrokerMessage& message, bool with_metadata,
                          std::vector<Morsel>& morsels);

  // A message that is one JSON value on several lines is put on one, where lines may be records.
  std::string_view AsRecords(std::string_view body, std::string& storage) const;

  // As Splitter::HandOver(). It is not for server-sent events.
  void HandOver(PaddedBuffer& keeper) { splitter_->HandOver(keeper); }

  size_t waiting_bytes() const;

  // As Splitter::ReaderState() and Resume(). Priming comes before any bytes of an input.
  std::optional<std::string> ReaderState() const;
  absl::Status Resume(std::string_view reader_state);

  uint64_t TakeDroppedBytes() { return std::exchange(dropped_bytes_, 0); }

  // Its `last_id` is that of an event whose records are all in morsels.
  const EventProgress& event_progress() const { return event_progress_; }
  absl::Status TakeWarning() { return events_ ? events_->TakeWarning() : absl::OkStatus(); }

  // How many of `count` unmatched records may be passed on to the user at `now`.
  size_t AllowUnmatched(size_t count, double now);

 private:
  absl::Status SplitEvents(size_t count, bool last, std::vector<Morsel>& morsels);
  absl::Status Note(absl::Status status);

  const DecodeSpec& spec_;
  std::unique_ptr<Splitter> splitter_;
  InputFile file_;
  bool resumes_;
  Splitter::Origin origin_;
  bool stops_at_end_mark_ = false;
  bool counts_lines_ = false;
  bool spent_ = false;
  absl::Status failure_;
  uint64_t dropped_bytes_ = 0;

  std::optional<EventStream> events_;
  EventProgress event_progress_;
  PaddedBuffer side_buffer_;  // For bytes that do not go straight to the splitter.

  double allowance_ = kMaxSamples;
  double allowance_time_ = 0;
};

}  // namespace millrace
