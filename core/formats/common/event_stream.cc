#include "core/formats/common/event_stream.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "core/base/padded_buffer.h"
#include "core/base/simd/byte_kernels.h"
#include "core/base/text/json_scanner.h"
#include "core/base/text/text.h"
#include "core/base/text/utf8.h"

namespace millrace {
namespace {

constexpr size_t kMaxNotedEventNames = 64;
constexpr size_t kMaxEventNameBytes = kKiB;

// For an id or a name, which goes into JSON.
std::string ValidText(std::string_view text) {
  std::string valid(text);
  if (!IsUtf8(PaddedBuffer(text).view()))
    std::ranges::replace_if(valid, [](char c) { return !absl::ascii_isascii(c); }, '?');
  return valid;
}

// An event is kept to a little more than the longest record, so that what is cut
// off is still refused as too long.
void AppendCapped(std::string_view text, std::string& out) {
  constexpr size_t kCap = kMaxRecordBytes + kKiB;
  out.append(text.substr(0, kCap - std::min(kCap, out.size())));
}

}  // namespace

Json EventProgress::ToJson() const {
  Json json = Json::Object({{"names", Json::Array(names)}});
  if (first_id) json.Add("firstId", *first_id);
  if (last_id) json.Add("lastId", *last_id);
  if (retry_ms) json.Add("retryMs", *retry_ms);
  return json;
}

EventStream::Messages EventStream::Read(std::string_view bytes) {
  Messages out;
  while (!bytes.empty()) {
    if (std::exchange(after_cr_, false) && absl::ConsumePrefix(&bytes, "\n")) continue;
    const auto end = static_cast<size_t>(
        std::ranges::find_if(bytes, [](char c) { return c == '\n' || c == '\r'; }) - bytes.begin());
    AppendCapped(bytes.substr(0, end), line_);
    if (end == bytes.size()) break;
    after_cr_ = bytes[end] == '\r';
    bytes.remove_prefix(end + 1);
    ReadLine(std::exchange(started_, true) ? line_ : absl::StripPrefix(line_, kByteOrderMark), out);
    line_.clear();
  }
  return out;
}

void EventStream::ReadLine(std::string_view line, Messages& out) {
  if (line.empty()) return Dispatch(out);
  const std::string_view field = line.substr(0, line.find(':'));
  const std::string_view value =
      absl::StripPrefix(absl::StripPrefix(line.substr(field.size()), ":"), " ");
  if (field == "data") {
    AppendCapped(value, data_);
    AppendCapped("\n", data_);
  } else if (field == "id" && !absl::StrContains(value, '\0')) {
    event_id_ = ValidText(value);
  } else if (field == "event") {
    name_ = ValidText(value.substr(0, kMaxEventNameBytes));
  } else if (uint64_t ms = 0; field == "retry" && std::ranges::all_of(value, absl::ascii_isdigit) &&
                              absl::SimpleAtoi(value, &ms)) {
    progress_.retry_ms = static_cast<double>(ms);
  }
}

void EventStream::Dispatch(Messages& out) {
  if (!progress_.first_id) progress_.first_id = event_id_;
  if (event_id_) progress_.last_id = std::exchange(event_id_, std::nullopt);
  const std::string name = name_.empty() ? "message" : std::exchange(name_, {});
  if (data_.empty()) return;
  NoteName(name);
  if (!options_.wanted.empty() && std::ranges::count(options_.wanted, name) == 0) {
    ++out.unwanted;
    data_.clear();
    return;
  }
  if (options_.shows_names) ShowName(name);
  const bool capped = data_.size() > kMaxRecordBytes + 1;
  if (capped || (options_.single_line && data_.find('\n') + 1 < data_.size() &&
                 IsOneJsonValue(PaddedBuffer(data_).view())))
    std::ranges::replace(data_, '\n', ' ');
  data_.back() = '\n';
  out.bytes += data_;
  out.ends.push_back(static_cast<uint32_t>(out.bytes.size()));
  data_.clear();
}

void EventStream::NoteName(const std::string& name) {
  std::vector<std::string>& names = progress_.names;
  if (names.size() == kMaxNotedEventNames || std::ranges::count(names, name) > 0) return;
  names.push_back(name);
  if (names.size() != 2 || !options_.wanted.empty() || options_.shows_names) return;
  warning_ = BadInput("events named ", Quoted(names[0]), " and ", Quoted(names[1]),
                      " are all read as rows; pick by name with 'events' (--events), or tell them "
                      "apart by the column '#event'");
}

void EventStream::ShowName(std::string_view name) {
  std::string_view rest = absl::StripLeadingAsciiWhitespace(data_);
  if (!absl::ConsumePrefix(&rest, "{")) return;
  const bool is_empty = absl::StripLeadingAsciiWhitespace(rest).starts_with('}');
  data_ = absl::StrCat("{\"", kEventNamePath, "\":", Json(name).Write(), is_empty ? "" : ",", rest);
}

std::string EventStream::TakeUnfinished() {
  Messages none;
  if (!line_.empty()) ReadLine(std::exchange(line_, {}), none);
  event_id_.reset();
  return std::exchange(data_, {});
}

}  // namespace millrace
