#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "core/base/text/text.h"
#include "core/base/text/utf8.h"
#include "core/formats/common/lines/line_text.h"
#include "core/formats/common/lines/log_escapes.h"
#include "core/formats/logs/pattern_parsers.h"
#include "core/formats/logs/request_line.h"

namespace millrace {
namespace {

constexpr std::string_view kIntegerVariables[] = {"status", "body_bytes_sent", "bytes_sent",
                                                  "request_length", "connection_requests"};
constexpr std::string_view kDateVariables[] = {"time_local", "time_iso8601", "msec"};

std::optional<Type> TypeOfVariable(std::string_view name) {
  if (std::ranges::count(kIntegerVariables, name) > 0) return Type::kInteger;
  return std::ranges::count(kDateVariables, name) > 0 ? std::optional(Type::kDate) : std::nullopt;
}

// As nginx.conf has it, the format is in quoted parts that are joined.
std::string JoinQuotedParts(std::string_view pattern) {
  const std::string_view trimmed = absl::StripAsciiWhitespace(pattern);
  if (!trimmed.starts_with("log_format ") &&
      !(trimmed.starts_with('\'') && trimmed.ends_with("';")))
    return std::string(pattern);
  std::string joined;
  char quote = '\0';
  for (size_t i = 0; i < trimmed.size(); ++i) {
    const char c = trimmed[i];
    if (quote == '\0' ? c == '\'' || c == '"' : c == quote) {
      quote = quote == '\0' ? c : '\0';
    } else if (quote != '\0') {
      const bool is_escape =
          c == '\\' && i + 1 < trimmed.size() && absl::StrContains(R"('"\)", trimmed[i + 1]);
      joined += trimmed[i += is_escape];
    }
  }
  return joined;
}

// Removes $name or ${name}, and gives nothing if `text` starts with neither.
std::string_view TakeVariable(std::string_view& text) {
  if (!text.starts_with('$')) return {};
  const bool is_braced = text.starts_with("${");
  std::string_view rest = text.substr(1 + is_braced);
  const std::string_view name(rest.begin(), std::ranges::find_if_not(rest, [](char c) {
                                return absl::ascii_isalnum(c) || c == '_';
                              }));
  rest.remove_prefix(name.size());
  if (name.empty() || (is_braced && !absl::ConsumePrefix(&rest, "}"))) return {};
  text = rest;
  return name;
}

// A value runs up to the first place where the literal after it stands.
class LogFormatParser final : public RecordParser {
 public:
  absl::Status Compile(std::string_view pattern) {
    lead_ = TakeLiteral(pattern);
    while (!pattern.empty()) {
      const std::string_view name = TakeVariable(pattern);
      const std::optional<size_t> repeated = FindField(name);
      Step& step = steps_.emplace_back(repeated ? *repeated : AddField(name, TypeOfVariable(name)),
                                       TakeLiteral(pattern));
      if (step.literal.empty() && !pattern.empty())
        return BadOption("in 'pattern', nothing marks the end of $", name,
                         "; give it and what follows one name");
      if (fields().size() > kMaxColumns)
        return LimitExceeded("'pattern' has more variables than the limit of 4,096 columns");
      step.inner_spaces = name == "time_local" ? 1 : 0;
      step.is_list = name.starts_with("upstream_") || name.ends_with("_forwarded_for");
      if (name == "request") request_ = step.field;
    }
    if (steps_.empty())
      return BadOption(
          "'pattern' needs nginx's variables, as in '$remote_addr \"$request\"', or named groups, "
          "as in '(?<client>\\S+) (?<path>\\S+)'");
    if (std::ranges::any_of(kRequestFields,
                            [&](std::string_view name) { return FindField(name).has_value(); }))
      request_.reset();
    if (!request_) return absl::OkStatus();
    for (const std::string_view name : kRequestFields) AddField(name, Type::kCategory);
    return absl::OkStatus();
  }

  const char* Parse(const char* p, const char* /*end*/) override {
    const char* const line_feed = FindAnyOf(p, '\n');
    const std::string_view line = LineUpTo(p, line_feed);
    if (!Match(line)) return nullptr;
    if (has_escapes_) {
      BeginScratch(line.size());
      for (std::string_view& value :
           std::span(values_).first(values_.size() - (request_ ? std::size(kRequestFields) : 0)))
        value = AppendUnescaped(value, scratch_);
    }
    if (request_)
      SplitRequest(values_[*request_], &values_[values_.size() - std::size(kRequestFields)]);
    return line_feed + 1;
  }

  std::string Explain(std::string_view line) override {
    Match(line);
    const size_t fitting_bytes = reached_ - line.data();
    if (failed_ == nullptr)
      return DescribeMismatch(
          line, fitting_bytes,
          reached_ == line.data() && !line.starts_with(lead_) ? Quoted(lead_) : "its end");
    return DescribeMismatch(
        line, fitting_bytes,
        Quoted(absl::StrCat("$", fields()[failed_->field].name, failed_->literal)));
  }

 private:
  struct Step {
    size_t field;
    std::string literal;   // What follows its value.
    int inner_spaces = 0;  // Those that its value always has.
    bool is_list = false;  // Its value may be several, as in "0.1, 0.2 : 0.3".
  };

  static std::string TakeLiteral(std::string_view& pattern) {
    std::string literal;
    for (std::string_view rest = pattern; !rest.empty() && TakeVariable(rest).empty();
         rest = pattern) {
      const bool is_tab = absl::ConsumePrefix(&pattern, "\\t");
      literal += is_tab ? '\t' : pattern.front();
      pattern.remove_prefix(is_tab ? 0 : 1);
    }
    return literal;
  }

  bool Match(std::string_view line) {
    has_escapes_ = false;
    failed_ = nullptr;
    reached_ = line.data();
    if (!line.starts_with(lead_)) return false;
    const char* const end = line.data() + line.size();
    reached_ += lead_.size();
    for (const Step& step : steps_) {
      const char* const stop = FindEndOfValue(step, reached_, end);
      if (stop == nullptr) {
        failed_ = &step;
        return false;
      }
      values_[step.field] = UnlessDash({reached_, stop});
      reached_ = stop + step.literal.size();
    }
    return reached_ == end;
  }

  // Null if the step's literal is not there.
  const char* FindEndOfValue(const Step& step, const char* const start, const char* end) {
    const std::string_view literal = step.literal;
    const char first = literal.empty() ? '\n' : literal.front();
    int inner_spaces = first == ' ' ? step.inner_spaces : 0;
    for (const char* p = start; (p = FindAnyBefore(p, end, first, '\\')) != end; ++p) {
      if (*p != first) {
        has_escapes_ = true;
        p += p[1] == '"' || p[1] == '\\';
      } else if (inner_spaces > 0) {
        --inner_spaces;
      } else if (step.is_list && first == ' ' && p > start &&
                 (p[-1] == ',' || p[-1] == ':' || (p[1] == ':' && p[2] == ' '))) {
        continue;
      } else if (std::string_view(p, end).starts_with(literal)) {
        return p;
      }
    }
    return literal.empty() ? end : nullptr;
  }

  std::string lead_;
  std::vector<Step> steps_;
  std::optional<size_t> request_;  // If its parts are the last fields.

  // Of the last line.
  bool has_escapes_ = false;
  const char* reached_ = nullptr;
  const Step* failed_ = nullptr;
};

}  // namespace

absl::StatusOr<std::unique_ptr<RecordParser>> CreateLogFormatParser(std::string_view pattern) {
  auto parser = std::make_unique<LogFormatParser>();
  MR_RETURN_IF_ERROR(parser->Compile(JoinQuotedParts(pattern)));
  return parser;
}

std::string DescribeMismatch(std::string_view line, size_t fitting_bytes, std::string_view wanted) {
  const std::string_view rest = line.substr(fitting_bytes);
  return absl::StrCat("it stops fitting the pattern at character ",
                      CountCharacters(line.substr(0, fitting_bytes)) + 1,
                      ", where the pattern has ", wanted, " and the line ",
                      rest.empty() ? "ends" : "has " + Quoted(rest));
}

}  // namespace millrace
