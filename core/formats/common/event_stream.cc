#include "core/formats/common/event_stream.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "core/base/padded_buffer.h"
#include "core/base/text/json_scanner.h"
#include "core/base/text/utf8.h"

namespace millrace {
namespace {

// An event is kept to a little more than the longest record, so that what is cut
// off is still refused as too long.
void AppendCapped(std::string_view text, std::string& out) {
  constexpr size_t kCap = kMaxRecordBytes + kKiB;
  out.append(text.substr(0, kCap - std::min(kCap, out.size())));
}

}  // namespace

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
    event_id_ = value;
  }
}

void EventStream::Dispatch(Messages& out) {
  if (event_id_) last_event_id_ = std::exchange(event_id_, std::nullopt);
  if (data_.empty()) return;
  const bool capped = data_.size() > kMaxRecordBytes + 1;
  if (capped || (single_line_ && data_.find('\n') + 1 < data_.size() &&
                 IsOneJsonValue(PaddedBuffer(data_).view())))
    std::ranges::replace(data_, '\n', ' ');
  data_.back() = '\n';
  out.bytes += data_;
  out.ends.push_back(static_cast<uint32_t>(out.bytes.size()));
  data_.clear();
}

std::string EventStream::TakeUnfinished() {
  Messages none;
  if (!line_.empty()) ReadLine(std::exchange(line_, {}), none);
  event_id_.reset();
  return std::exchange(data_, {});
}

}  // namespace millrace
