#include <map>

#include "absl/strings/strip.h"
#include "core/base/simd/byte_probe.h"
#include "core/base/text/regex.h"
#include "core/base/text/text.h"
#include "core/formats/logs/pattern_parsers.h"

namespace millrace {
namespace {

// What the text of a valid regular expression shows.
struct RegexOutline {
  std::vector<std::string> group_names;  // Empty for a group that has none.
  std::vector<size_t> item_starts;       // Outside any group, where it can be cut short.
};

// The length of the escape, the class or the character that starts `text`.
size_t MeasureAtom(std::string_view text) {
  const auto through = [&](std::string_view closer, size_t from) {
    return std::min(text.find(closer, from), text.size() - closer.size()) + closer.size();
  };
  if (text.starts_with("\\Q")) return through("\\E", 2);
  if (text.starts_with('\\'))
    return text.size() > 2 && text[2] == '{' && absl::StrContains("pPx", text[1]) ? through("}", 2)
                                                                                  : 2;
  if (text.starts_with('{') && absl::StrContains(text, '}') &&
      text.find_first_not_of("0123456789,", 1) == text.find('}'))
    return through("}", 1);
  if (!text.starts_with('[')) return 1;
  size_t size = text.starts_with("[^") ? 2 : 1;
  do {
    const std::string_view rest = text.substr(size);
    if (rest.starts_with("[:") && absl::StrContains(rest.substr(2), ":]")) {
      size = through(":]", size + 2);
    } else {
      size += rest.starts_with('\\') ? MeasureAtom(rest) : 1;
    }
  } while (size < text.size() && text[size] != ']');
  return size + 1;
}

RegexOutline OutlineOf(std::string_view pattern) {
  RegexOutline outline;
  int depth = 0;
  for (size_t at = 0; at < pattern.size(); at += MeasureAtom(pattern.substr(at))) {
    std::string_view rest = pattern.substr(at);
    if (depth == 0 && !absl::StrContains("*+?{", rest.front())) outline.item_starts.push_back(at);
    depth += static_cast<int>(rest.front() == '(') - static_cast<int>(rest.front() == ')');
    if (absl::ConsumePrefix(&rest, "(?P<") || absl::ConsumePrefix(&rest, "(?<")) {
      outline.group_names.emplace_back(rest.substr(0, rest.find('>')));
    } else if (rest.starts_with('(') && !rest.starts_with("(?")) {
      outline.group_names.emplace_back();
    }
  }
  return outline;
}

class RegexParser final : public RecordParser {
 public:
  absl::Status Compile(std::string_view pattern) {
    MR_ASSIGN_OR_RETURN(regex_, Regex::Compile(pattern, ""));
    pattern_ = pattern;
    outline_ = OutlineOf(pattern);
    outline_.group_names.resize(regex_->groups());
    for (size_t group = 0; group < regex_->groups(); ++group) {
      const std::string& name = outline_.group_names[group];
      if (name.empty()) continue;
      if (FindField(name)) return BadOption("'pattern' has two groups named ", Quoted(name));
      AddField(name, std::nullopt);
      groups_.push_back(group + 1);
    }
    found_.resize(regex_->groups() + 1);
    return absl::OkStatus();
  }

  const char* Parse(const char* p, const char* /*end*/) override {
    const char* const line_feed = FindAnyOf(p, '\n');
    regex_->SetText(LineUpTo(p, line_feed));
    if (!regex_->Match(0, /*whole=*/false, found_)) return nullptr;
    for (size_t field = 0; field < groups_.size(); ++field)
      values_[field] = found_[groups_[field]] == "-" ? "" : found_[groups_[field]];
    return line_feed + 1;
  }

  // By the longest start of the pattern that does match.
  std::string Explain(std::string_view line) override {
    const std::vector<size_t>& starts = outline_.item_starts;
    size_t fitting_bytes = 0;
    const auto fits = [&](size_t size) {
      std::unique_ptr<Regex>& start = starts_[size];
      if (start == nullptr) start = Regex::Compile(pattern_.substr(0, size), "").value_or(nullptr);
      std::string_view match;
      if (start == nullptr) return false;
      start->SetText(line);
      if (!start->Match(0, /*whole=*/false, {&match, 1})) return false;
      fitting_bytes = match.data() + match.size() - line.data();
      return true;
    };
    const auto unfit = std::ranges::partition_point(starts.begin() + 1, starts.end(), fits);
    return DescribeMismatch(line, fitting_bytes, Quoted(pattern_.substr(*(unfit - 1))));
  }

 private:
  std::string pattern_;
  std::unique_ptr<Regex> regex_;
  RegexOutline outline_;
  std::vector<size_t> groups_;  // For each field.
  std::vector<std::string_view> found_;
  std::map<size_t, std::unique_ptr<Regex>> starts_;  // By their lengths.
};

}  // namespace

absl::StatusOr<std::unique_ptr<RecordParser>> CreateRegexParser(std::string_view pattern) {
  auto parser = std::make_unique<RegexParser>();
  MR_RETURN_IF_ERROR(parser->Compile(pattern));
  return parser;
}

}  // namespace millrace
