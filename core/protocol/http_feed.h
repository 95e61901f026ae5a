#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "core/base/json.h"
#include "core/protocol/download.h"

namespace millrace {

// What to ask of one HTTP source, attempt after attempt, and what to make of its answers. For each
// attempt its host calls Request(), Answered() and, for a body, Read() and Ended().
//
// A body that is cut goes on as the same input: by a Range where that is safe, and otherwise by
// passing over what was read. Headers are an object with names in lower case. A CONNECT_FAILED from
// here is a loss like any other, and any other failure is final.
class HttpFeed {
 public:
  enum class Reader : uint8_t {
    kQuery,       // It needs one whole body.
    kConnection,  // It follows a feed until that ends.
    kServer,      // It also asks again when a body that may be a live feed ends.
  };

  enum class Content : uint8_t {
    kNothing,
    kBody,        // From its start. It is gzip if it starts as gzip does.
    kRestOfBody,  // Plain.
    kEvents,
  };
  static constexpr std::array<std::string_view, 4> kContentNames = {"nothing", "body", "restOfBody",
                                                                    "events"};

  explicit HttpFeed(Reader reader) : reader_(reader) {}

  // The headers to add to those of `target`, which is from CheckTarget().
  Json Request(const Json& target, std::string_view last_event_id);

  // Whether a status is for Answered(). Any other is a failure.
  bool Accepts(int status) const;
  absl::StatusOr<Content> Answered(int status, const Json& headers);

  // Rules out a Range for this body, as when it has turned out to be gzip.
  void ForgetValidator() { validator_ = offered_validator_ = ""; }

  // Takes the next part of the body, decompressed. After kOther, or a failure of this or of
  // Ended(), the input so far is to be cut.
  absl::StatusOr<Download::Reading> Read(std::string_view text);
  const Download& download() const { return download_; }

  // Whether this attempt has got further in a file, and left more to get.
  bool has_advanced() const { return is_file_ && !has_ended_ && attempts_without_news_ == 0; }

  absl::Status Ended();
  bool has_ended() const { return has_ended_; }

  // What the user should hear of, though reading goes on.
  absl::Status TakeWarning() { return std::exchange(warning_, {}); }

  // For a body that nothing but the close of a TLS connection has ended, with no close_notify.
  void NoteUnverifiedEnd();

  // Whether to try again, after an answer that has ended cleanly or after a loss.
  bool AsksAgain() const;
  bool RetriesLoss() const;

  // Journals keep this form.
  Json Position() const;
  void Restore(const Json& position);

 private:
  bool ContinuesBody(const Json& headers) const;
  absl::Status NoteChange();

  Reader reader_;
  std::optional<bool> reconnect_;
  std::string address_hash_;
  bool asked_for_range_ = false;
  Content content_ = Content::kNothing;
  bool has_sent_events_ = false;
  int attempts_without_news_ = 0;
  absl::Status warning_;

  Download download_;
  std::string validator_;  // Of the body that `download_` knows.
  std::string offered_validator_;
  bool is_file_ = false;  // That body had a length or a validator, which a live feed has not.
  bool offers_file_ = false;
  bool is_page_ = false;  // It was labelled as HTML, as a script's output often is.
  bool has_ended_ = false;
};

// How long a Retry-After header asks a client to wait. It may be a date, so `now_ms` is the time.
double RetryAfterMs(std::string_view header, double now_ms);

}  // namespace millrace
