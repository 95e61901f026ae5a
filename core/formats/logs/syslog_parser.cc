#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "core/base/text/utf8.h"
#include "core/formats/common/lines/line_splitter.h"
#include "core/formats/common/lines/line_text.h"
#include "core/formats/logs/entry_parsers.h"
#include "core/formats/logs/log_time.h"

namespace millrace {
namespace {

// By their numbers in a priority. Their room pads them.
constexpr char kFacilities[][16] = {"kern",   "user",   "mail",   "daemon", "auth",     "syslog",
                                    "lpr",    "news",   "uucp",   "cron",   "authpriv", "ftp",
                                    "ntp",    "audit",  "alert",  "clock",  "local0",   "local1",
                                    "local2", "local3", "local4", "local5", "local6",   "local7"};
constexpr char kSeverities[][16] = {"emerg",   "alert",  "crit", "err",
                                    "warning", "notice", "info", "debug"};

// Removes a dash, or elements such as [id name="value"]. Returns false if it is neither.
bool SkipStructuredData(std::string_view& text) {
  if (absl::ConsumePrefix(&text, "-")) return true;
  if (!text.starts_with('[')) return false;
  bool is_quoted = false;
  for (size_t i = 1; i < text.size(); i += text[i] == '\\' ? 2 : 1) {
    is_quoted ^= text[i] == '"';
    if (text[i] != ']' || is_quoted || text.substr(i).starts_with("][")) continue;
    text.remove_prefix(i + 1);
    return true;
  }
  return false;
}

bool IsHostName(std::string_view word) {
  const auto is_of_name = [](char c) {
    return absl::ascii_isalnum(c) || c == '.' || c == '-' || c == '_' || c == ':' || c == '(' ||
           c == ')';
  };
  return !word.empty() && std::ranges::all_of(word, is_of_name) && word != "-" && !IsLevel(word);
}

class SyslogParser final : public RecordParser {
 public:
  SyslogParser() {
    for (const std::string_view name : kSyslogFields)
      AddField(name,
               name == "time" || name == "pid" ? std::nullopt : std::optional(Type::kCategory));
  }

  const char* Parse(const char* p, const char* end) override {
    const char* const line_feed = FindAnyOf(p, '\n');
    std::string_view text = LineUpTo(p, line_feed);
    std::ranges::fill(values_, std::string_view());
    if (!TakePriority(text) ||
        !(absl::ConsumePrefix(&text, "1 ") ? TakeNewHeader(text) : TakeOldHeader(text)))
      return nullptr;
    const char* const next = SkipContinuations(line_feed + 1, end, /*with_traces=*/true);
    values_[kMessage] = WithContinuations(absl::StripLeadingAsciiWhitespace(text), next);
    return next;
  }

  std::string Explain(std::string_view /*line*/) override {
    return "not a line of syslog, which starts with a time and a host";
  }

 private:
  enum Field : uint8_t { kTime, kHost, kApp, kPid, kFacility, kSeverity, kMessage };

  bool TakePriority(std::string_view& text) {
    if (!absl::ConsumePrefix(&text, "<")) return true;
    const size_t close = text.substr(0, 4).find('>');
    uint32_t priority = 0;
    if (close == std::string_view::npos || !absl::SimpleAtoi(text.substr(0, close), &priority) ||
        priority >= std::size(kFacilities) * std::size(kSeverities))
      return false;
    values_[kFacility] = kFacilities[priority / std::size(kSeverities)];
    values_[kSeverity] = kSeverities[priority % std::size(kSeverities)];
    text.remove_prefix(close + 1);
    return true;
  }

  // RFC 5424: time host app pid id data.
  bool TakeNewHeader(std::string_view& text) {
    for (const Field field : {kTime, kHost, kApp, kPid})
      values_[field] = UnlessDash(TakeWord(text));
    TakeWord(text);
    if (!(values_[kTime].empty() || HasShape(values_[kTime], "0000-00-00T")) ||
        !SkipStructuredData(text))
      return false;
    text = absl::StripPrefix(absl::StripPrefix(text, " "), kByteOrderMark);
    return true;
  }

  // RFC 3164: time host app[pid]:, in which either of the last two may be left out.
  bool TakeOldHeader(std::string_view& text) {
    const bool is_iso = HasShape(text, "0000-00-00T");
    if (!is_iso && !HasShape(text, "??? ")) return false;
    values_[kTime] = times_.Take(text, latest_time_);
    if (values_[kTime].empty() || !absl::ConsumePrefix(&text, " ")) return false;
    if (TakeTag(text)) return true;
    values_[kHost] = TakeWord(text);
    TakeTag(text);
    return IsHostName(values_[kHost]);
  }

  bool TakeTag(std::string_view& text) {
    std::string_view rest = text;
    std::string_view tag = TakeWord(rest);
    if (!absl::ConsumeSuffix(&tag, ":") || tag.empty() || tag.ends_with(':')) return false;
    if (const size_t open = tag.rfind('[');
        open != std::string_view::npos && open > 0 && tag.ends_with(']')) {
      values_[kPid] = tag.substr(open + 1, tag.size() - open - 2);
      tag = tag.substr(0, open);
    }
    values_[kApp] = tag;
    text = rest;
    return true;
  }

  LeadingTimeReader times_;
};

}  // namespace

std::unique_ptr<RecordParser> CreateSyslogParser(const DecodeSpec& /*spec*/) {
  return std::make_unique<SyslogParser>();
}

}  // namespace millrace
