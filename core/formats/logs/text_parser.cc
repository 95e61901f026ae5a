#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "core/base/hash.h"
#include "core/formats/common/lines/line_splitter.h"
#include "core/formats/common/lines/line_text.h"
#include "core/formats/logs/entry_parsers.h"
#include "core/formats/logs/log_time.h"

namespace millrace {
namespace {

// Their room pads them.
constexpr char kLevels[][16] = {"INFO",  "WARN",     "WARNING", "ERROR",  "DEBUG", "TRACE",
                                "FATAL", "CRITICAL", "NOTICE",  "SEVERE", "CRIT",  "ALERT",
                                "EMERG", "PANIC",    "ERR",     "LOG",    "FINE",  "VERBOSE",
                                "INF",   "WRN",      "DBG",     "FTL"};

// In capitals, or empty if it is none.
std::string_view LevelNamed(std::string_view word) {
  if (word.size() < 3 || word.size() > 8) return {};
  constexpr uint64_t kCapitals = 0xDFDFDFDFDFDFDFDF;
  const uint64_t capitals = ShortWord(word) & kCapitals;
  const auto* const level =
      std::ranges::find(kLevels, capitals, [](const char* name) { return LoadWord(name); });
  return level != std::end(kLevels) ? *level : std::string_view();
}

std::string_view WithoutSeparators(std::string_view text) {
  while (true) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
    if (!absl::ConsumePrefix(&text, "- ") && !absl::ConsumePrefix(&text, "| ") &&
        !absl::ConsumePrefix(&text, ": "))
      return text;
  }
}

// Removes a level that starts `text`. One that is not in capitals could start a sentence, and so
// must be set off.
std::string_view TakeLevel(std::string_view& text) {
  const bool is_bracketed = text.starts_with('[') || text.starts_with('<');
  std::string_view rest = absl::StripLeadingAsciiWhitespace(text.substr(is_bracketed));
  const auto take_letters = [&] {
    const std::string_view letters(rest.begin(),
                                   std::ranges::find_if_not(rest, absl::ascii_isalpha));
    rest.remove_prefix(letters.size());
    return letters;
  };
  std::string_view word = take_letters();
  // As in Apache's [core:error].
  if (is_bracketed && !IsLevel(word) && absl::ConsumePrefix(&rest, ":")) word = take_letters();
  const std::string_view level = LevelNamed(word);
  if (level.empty()) return {};
  if (is_bracketed) {
    rest = absl::StripLeadingAsciiWhitespace(rest);
    if (!absl::ConsumePrefix(&rest, "]") && !absl::ConsumePrefix(&rest, ">")) return {};
  } else if (!absl::ConsumePrefix(&rest, ":") && !rest.starts_with('\t') &&
             !rest.starts_with("|") && !rest.starts_with(" |") &&
             (word != level || !(rest.empty() || absl::StrContains(" /]", rest.front())))) {
    return {};
  }
  text = WithoutSeparators(
      rest.substr(!is_bracketed && (rest.starts_with(']') || rest.starts_with('/'))));
  return level;
}

// For one that follows the name of a thread or a logger, which stays in the message.
std::string_view FindLevel(std::string_view text) {
  constexpr int kWordsSearched = 3;
  for (int words = 0; words < kWordsSearched && !text.empty(); ++words) {
    TakeWord(text);
    std::string_view rest = text = WithoutSeparators(text);
    if (rest.empty() || (rest.front() != '[' && (rest.size() < 2 || !absl::ascii_isupper(rest[1]))))
      continue;
    if (const std::string_view level = TakeLevel(rest); !level.empty()) return level;
  }
  return {};
}

class TextParser final : public RecordParser {
 public:
  TextParser() {
    for (const std::string_view name : kTextFields)
      AddField(name, name == "time" ? std::nullopt : std::optional(Type::kCategory));
  }

  const char* Parse(const char* p, const char* end) override {
    const char* const line_feed = FindAnyOf(p, '\n');
    std::string_view text = LineUpTo(p, line_feed);
    std::string_view level = TakeLetterOfLevel(text);
    if (level.empty()) level = TakeLevel(text);
    values_[kTime] = times_.Take(text, latest_time_);
    if (!values_[kTime].empty()) text = WithoutSeparators(absl::StripPrefix(text, ":"));
    if (level.empty()) level = TakeLevel(text);
    // A time of day with no date stays in the message.
    const bool is_timed =
        !values_[kTime].empty() || HasShape(absl::StripPrefix(text, "["), "00:00:00");
    values_[kLevel] = level.empty() && is_timed && IsWanted(kLevel) ? FindLevel(text) : level;

    const char* next = line_feed + 1;
    if (!StartsContinuation(*p)) next = SkipContinuations(next, end, is_timed || !level.empty());
    values_[kMessage] = WithContinuations(text, next);
    return next;
  }

  std::string Explain(std::string_view /*line*/) override { return ""; }

 private:
  enum Field : uint8_t { kTime, kLevel, kMessage };

  // As in E0304 10:00:00.123456.
  static std::string_view TakeLetterOfLevel(std::string_view& text) {
    if (!HasShape(text, "?0000 00:") || !absl::StrContains("IWEF", text.front())) return {};
    const auto* const level =
        std::ranges::find(kLevels, text.front(), [](const char* name) { return *name; });

    text.remove_prefix(1);
    return *level;
  }

  LeadingTimeReader times_;
};

}  // namespace

bool IsLevel(std::string_view word) { return !LevelNamed(word).empty(); }

std::string_view WithContinuations(std::string_view message, const char* next) {
  return absl::StripTrailingAsciiWhitespace({message.data(), next});
}

std::unique_ptr<RecordParser> CreateTextParser(const DecodeSpec& /*spec*/) {
  return std::make_unique<TextParser>();
}

}  // namespace millrace
