#include "core/protocol/http_feed.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "core/base/hash.h"
#include "core/base/time/calendar.h"
#include "core/base/time/time_text.h"

namespace millrace {
namespace {

constexpr int kNoContent = 204;
constexpr int kPartialContent = 206;
constexpr int kRangeNotSatisfiable = 416;

// Someone is waiting for a query, so it gives up on a download that gets no further.
constexpr int kMaxAttemptsWithoutNews = 4;

// What If-Range may hold, by RFC 9110: a strong tag or else a date that is older than its answer.
std::string StrongValidator(const Json& headers) {
  const std::string& coding = headers["content-encoding"].text();
  if (!coding.empty() && coding != "identity") return "";
  const std::string& tag = headers["etag"].text();
  const std::string& modified = headers["last-modified"].text();
  if (!std::ranges::all_of(tag + modified, absl::ascii_isprint)) return "";
  if (!tag.empty()) return tag.starts_with('"') ? tag : "";
  const std::optional<double> time = ParseTime(modified);
  return time && time < ParseTime(headers["date"].text()) ? modified : "";
}

}  // namespace

Json HttpFeed::Request(const Json& target, std::string_view last_event_id) {
  reconnect_.reset();
  if (target["reconnect"].is_bool()) reconnect_ = target["reconnect"].is_true();
  // A validator means nothing at another address.
  const std::string address_hash = absl::StrCat(HashText(target["url"].text()));
  if (std::exchange(address_hash_, address_hash) != address_hash) validator_.clear();
  ++attempts_without_news_;

  Json headers = Json::Object();
  const bool wants_events = has_sent_events_ || !target["events"].items().empty();
  if (target["headers"]["accept"].is_null())
    headers.Add("accept", wants_events ? "text/event-stream" : "text/event-stream, */*");
  if (!last_event_id.empty() && std::ranges::none_of(last_event_id, absl::ascii_iscntrl))
    headers.Add("last-event-id", last_event_id);
  asked_for_range_ = !validator_.empty() && !has_ended_ && target["headers"]["range"].is_null();
  if (asked_for_range_) {
    headers.Add("range", absl::StrCat("bytes=", download_.length(), "-"));
    headers.Add("if-range", validator_);
  }
  return headers;
}

bool HttpFeed::Accepts(int status) const {
  return status / 100 == 2 || (asked_for_range_ && status == kRangeNotSatisfiable);
}

absl::StatusOr<HttpFeed::Content> HttpFeed::Answered(int status, const Json& headers) {
  if (status == kNoContent) {
    if (download_.length() > 0 && !has_ended_) MR_RETURN_IF_ERROR(NoteChange());
    return content_ = Content::kNothing;
  }
  if (asked_for_range_ && (status == kPartialContent || status == kRangeNotSatisfiable)) {
    if (!ContinuesBody(headers)) {
      validator_.clear();
      return ConnectFailed("it did not send the rest of the body; it will be asked for all of it");
    }
    download_.Resume();
    offered_validator_ = validator_;
    offers_file_ = true;
    return content_ = Content::kRestOfBody;
  }
  has_sent_events_ =
      absl::StartsWithIgnoreCase(headers["content-type"].text(), "text/event-stream");
  if (has_sent_events_) {
    Restore({});
    return content_ = Content::kEvents;
  }
  // What an origin gives while it is down must not take the place of the text that is known.
  const bool is_page = absl::StartsWithIgnoreCase(headers["content-type"].text(), "text/html");
  if (download_.length() > 0 && is_page && !is_page_)
    return ConnectFailed("it sent a web page in place of its data");
  if (download_.length() > 0 && is_file_ && headers["content-length"].text() == "0")
    return ConnectFailed("it sent an empty body in place of its data");
  is_page_ = is_page;
  download_.Rewind();
  offered_validator_ = StrongValidator(headers);
  offers_file_ = !headers["content-length"].is_null() || !headers["etag"].is_null() ||
                 !headers["last-modified"].is_null();
  return content_ = Content::kBody;
}

// A server may heed Range and not If-Range, or send less than it was asked for.
bool HttpFeed::ContinuesBody(const Json& headers) const {
  const std::string& range = headers["content-range"].text();
  uint64_t total = 0;
  return absl::SimpleAtoi(range.substr(range.find('/') + 1), &total) &&
         range == absl::StrCat("bytes ", download_.length(), "-", total - 1, "/", total) &&
         StrongValidator(headers) == validator_;
}

absl::StatusOr<Download::Reading> HttpFeed::Read(std::string_view text) {
  Download::Reading reading = download_.Read(text);
  if (reading.match != Download::Match::kSame) MR_RETURN_IF_ERROR(NoteChange());
  if (reading.match == Download::Match::kChanged)
    return ConnectFailed("the body has changed; it will be read again from its start");
  if (reading.match == Download::Match::kOther)
    warning_ = ConnectFailed(
        "the body is not the one read before, so all of it counts as new; 'dedup' drops repeats");
  if (reading.repeated < text.size()) {
    has_ended_ = false;
    attempts_without_news_ = 0;
    validator_ = offered_validator_;
    is_file_ = offers_file_;
  }
  return reading;
}

// Half of one file and all of another would make a table that never was.
absl::Status HttpFeed::NoteChange() {
  validator_.clear();
  const bool was_cut = !std::exchange(has_ended_, false);
  const bool needs_one_body = reader_ == Reader::kQuery || (is_file_ && reconnect_ != true);
  if (!was_cut || !needs_one_body) return absl::OkStatus();
  download_ = {};
  return BadInput("the body changed while it was being downloaded, so only a part was read");
}

absl::Status HttpFeed::Ended() {
  if (!download_.caught_up()) {
    download_ = {};
    MR_RETURN_IF_ERROR(NoteChange());
    return ConnectFailed("the body has become shorter; it will be read again from its start");
  }
  has_ended_ = true;
  return absl::OkStatus();
}

void HttpFeed::NoteUnverifiedEnd() {
  warning_ = ConnectFailed(
      "the body's end is unverified: it had no length, and its connection may have been cut");
}

bool HttpFeed::AsksAgain() const {
  if (reader_ == Reader::kQuery || reconnect_ == false) return false;
  // With no content, a server of events says that it is not to be asked again.
  if (content_ == Content::kNothing) return reconnect_ == true && !has_sent_events_;
  if (content_ == Content::kEvents || reconnect_ == true) return true;
  const bool had_news = attempts_without_news_ == 0 || download_.length() == 0;
  return reader_ == Reader::kServer && !offers_file_ && had_news;
}

bool HttpFeed::RetriesLoss() const {
  if (reader_ != Reader::kQuery) return reconnect_ != false;
  return download_.length() > 0 && attempts_without_news_ < kMaxAttemptsWithoutNews;
}

Json HttpFeed::Position() const {
  return Json::Object({{"text", download_.ToJson()},
                       {"address", address_hash_},
                       {"validator", validator_},
                       {"isFile", is_file_},
                       {"isPage", is_page_},
                       {"ended", has_ended_}});
}

void HttpFeed::Restore(const Json& position) {
  download_ = Download::FromJson(position["text"]);
  address_hash_ = position["address"].text();
  validator_ = position["validator"].text();
  is_file_ = position["isFile"].is_true();
  is_page_ = position["isPage"].is_true();
  has_ended_ = position["ended"].is_true();
}

double RetryAfterMs(std::string_view header, double now_ms) {
  if (uint64_t seconds = 0; absl::SimpleAtoi(header, &seconds))
    return static_cast<double>(seconds) * kSecondMs;
  return std::max(0.0, ParseTime(header).value_or(now_ms) - now_ms);
}

}  // namespace millrace
