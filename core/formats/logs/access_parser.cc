#include "core/formats/logs/access_parser.h"

#include <ranges>

#include "absl/strings/match.h"
#include "core/base/hash.h"
#include "core/formats/common/lines/line_text.h"
#include "core/formats/common/lines/log_escapes.h"
#include "core/formats/logs/request_line.h"
#include "core/formats/logs/stop_index.h"

namespace millrace {
namespace {

class AccessParser final : public RecordParser {
 public:
  AccessParser() {
    for (size_t field = 0; field < std::size(kAccessFields); ++field) {
      const Type type = field == kStatus || field == kBytes ? Type::kInteger : Type::kCategory;
      AddField(kAccessFields[field], field == kTime ? Type::kDate : type);
    }
  }

  void Begin(std::string_view lines) override {
    stops_.Begin(lines);
    wants_request_ = std::ranges::any_of(std::views::iota(+kMethod, +kStatus),
                                         [this](size_t field) { return IsWanted(field); });
  }

  const char* Parse(const char* const start, const char* /*end*/) override {
    has_escapes_ = false;
    const char* p = ReadUpToRequest(start);
    if (p == nullptr) return nullptr;

    // A quote that a server has left unescaped is known by what follows it.
    const char* close = FindClosingQuote(
        p, [](const char* next) { return next[0] == ' ' && (IsDigit(next[1]) || next[1] == '-'); });
    if (close == nullptr) return nullptr;
    const char* const request = p;
    const char* const request_end = close;
    p = ReadCount(close + 2, values_[kStatus]);
    if (*p != ' ' || values_[kStatus].size() > 3) return nullptr;
    const char* const bytes = p + 1;
    p = ReadCount(bytes, values_[kBytes]);
    if (p == bytes || !EndsField(*p)) return nullptr;
    if (*bytes == '-') values_[kBytes] = {kNoBytes, 1};

    values_[kReferrer] = values_[kAgent] = {};
    for (size_t field = kReferrer; field <= kAgent && p[0] == ' ' && p[1] == '"'; ++field) {
      close = FindClosingQuote(p + 2, [](const char* next) { return EndsField(*next); });
      if (close == nullptr) return nullptr;
      values_[field] = UnlessDash({p + 2, close});
      p = close + 1;
    }
    if (*p != '\n') p = FindAnyOf(p, '\n');

    if (ABSL_PREDICT_FALSE(has_escapes_)) {
      Unescape({request, request_end}, p - start);
    } else if (wants_request_) {
      SplitRequest(UnlessDash({request, request_end}), &values_[kMethod]);
    }
    return p + 1;
  }

  std::string Explain(std::string_view /*line*/) override {
    return "not a line of a common or combined access log; a 'pattern' can describe any other";
  }

 private:
  enum Field : uint8_t {
    kClient,
    kUser,
    kTime,
    kMethod,
    kPath,
    kQuery,
    kProtocol,
    kStatus,
    kBytes,
    kReferrer,
    kAgent
  };

  // What Apache's dash means there, with its padding.
  static constexpr char kNoBytes[kPaddingBytes] = "0";

  static bool EndsField(char c) { return c == ' ' || c == '\n'; }

  void Unescape(std::string_view request, size_t record_bytes) {
    BeginScratch(record_bytes);
    for (std::string_view* text :
         {&request, &values_[kUser], &values_[kReferrer], &values_[kAgent]})
      *text = AppendUnescaped(*text, scratch_);
    SplitRequest(UnlessDash(request), &values_[kMethod]);
  }

  // Returns the start of the request, or null.
  const char* ReadUpToRequest(const char* p) {
    constexpr std::string_view kNoNames = " - - [";
    constexpr std::ptrdiff_t kShortestTime = 10;
    constexpr int kUsualTime = 26;
    const char* open = FindAnyOf(p, ' ', '\n');
    if (ABSL_PREDICT_TRUE((LoadWord(open) & LowBytes(kNoNames.size())) == ShortWord(kNoNames))) {
      values_[kClient] = UnlessDash({p, open});
      values_[kUser] = {};
      open += kNoNames.size() - 1;
    } else {
      do {
        open = FindAnyOf(open + (*open != '\n'), '[', '\n');
      } while (*open == '[' && (open[-1] != ' ' || !IsDigit(open[1])));
      if (*open == '\n' || !ReadNames({p, open - 1})) return nullptr;
    }
    const char* const time = open + 1;
    const auto find_ends = [](const char* at) { return ByteProbe(at).AnyOf(']', '\n'); };
    const uint32_t ends =
        find_ends(time) | (find_ends(time + ByteProbe::kBytes) << ByteProbe::kBytes);
    // A known length lets the processor go on before it has the answer.
    const char* const close = ABSL_PREDICT_TRUE(std::countr_zero(ends) == kUsualTime)
                                  ? time + kUsualTime
                                  : FindAnyOf(time, ']', '\n');
    if (close[0] != ']' || close[1] != ' ' || close[2] != '"' || !IsDigit(*time) ||
        close - time < kShortestTime)
      return nullptr;
    values_[kTime] = {time, close};
    return close + 3;
  }

  // What comes before the time. Behind a proxy the client may be a list, which the real one leads.
  bool ReadNames(std::string_view names) {
    const size_t dash = names.find(" - ");
    std::string_view hosts = names.substr(0, dash);
    std::string_view user =
        names.substr(dash == std::string_view::npos ? names.rfind(' ') + 1 : dash + 3);
    if (dash == std::string_view::npos) {
      if (std::ranges::count(names, ' ') < 2) return false;
      hosts = names.substr(0, names.rfind(' ', names.size() - user.size() - 2));
    }
    hosts = hosts.substr(0, hosts.find(','));
    if (std::ranges::count(hosts, ' ') > 1) return false;
    values_[kClient] = UnlessDash(hosts.substr(hosts.find(' ') + 1));
    values_[kUser] = user == R"("")" ? std::string_view() : UnlessDash(user);
    has_escapes_ = absl::StrContains(user, '\\');
    return true;
  }

  template <typename MayFollow>
  ABSL_ATTRIBUTE_ALWAYS_INLINE const char* FindClosingQuote(const char* p, MayFollow may_follow) {
    while (true) {
      p = stops_.Find(p);
      if (ABSL_PREDICT_TRUE(*p == '"' && may_follow(p + 1))) return p;
      if (*p == '\n') return nullptr;
      has_escapes_ |= *p == '\\';
      p += *p == '\\' && p[1] != '\n' ? 2 : 1;
    }
  }

  // Digits, or a dash for none.
  static const char* ReadCount(const char* p, std::string_view& digits) {
    const auto count = static_cast<size_t>(
        std::countr_zero(ByteProbe(p).NonDigits() | (1U << (ByteProbe::kBytes - 1))));
    digits = {p, count};
    return p + (*p == '-' ? 1 : count);
  }

  StopIndex stops_;
  bool wants_request_ = true;
  bool has_escapes_ = false;
};

}  // namespace

std::unique_ptr<RecordParser> CreateAccessParser(const DecodeSpec& /*spec*/) {
  return std::make_unique<AccessParser>();
}

}  // namespace millrace
