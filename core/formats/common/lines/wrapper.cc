#include "core/formats/common/lines/wrapper.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "core/base/simd/byte_kernels.h"
#include "core/base/text/json_scanner.h"
#include "core/base/text/number_text.h"
#include "core/formats/common/lines/line_text.h"
#include "core/formats/common/lines/plain_lines.h"

namespace millrace {
namespace {

constexpr std::string_view kComposeGreeting = "Attaching to ";

// Removes a time as runtimes write it, and the space after it.
std::string_view TakeRuntimeTime(std::string_view& line, bool needs_nanoseconds) {
  const std::string_view time = line.substr(0, line.find(' '));
  const bool is_time =
      HasShape(time, needs_nanoseconds ? "0000-00-00T00:00:00.000000000" : "0000-00-00T00:00:00") &&
      time.find_first_not_of("0123456789-:.+TZ") == std::string_view::npos;
  if (!is_time) return "";
  line.remove_prefix(std::min(time.size() + 1, line.size()));
  return time;
}

std::optional<WrappedLine> ReadDockerLine(std::string_view line) {
  if (!line.starts_with(R"({"log":")")) return std::nullopt;
  WrappedLine read{.is_json_string = true};
  JsonScanner scanner(/*single_line=*/true);
  const auto read_member = [&](JsonToken key, const char* value) {
    const char* end = scanner.SkipValue(value, 1);
    if (end == nullptr || *value != '"') return end;
    const std::string_view inside(value + 1, end - 1);
    if (key.text == R"("log")") read.content = {value, end};
    if (key.text == R"("stream")") read.provenance[Provenance::kStream] = inside;
    if (key.text == R"("time")") read.provenance[Provenance::kTime] = inside;
    if (key.text == R"("tag")") read.provenance[Provenance::kContainer] = inside;
    return end;
  };
  const char* end = scanner.ReadObject(line.data(), 0, [&](JsonToken key, const char* value) {
    return key.text == R"("attrs")" && *value == '{'
               ? scanner.ReadObject(value, 1,
                                    [&](JsonToken name, const char* given) {
                                      return name.text == R"("tag")" ? read_member(name, given)
                                                                     : scanner.SkipValue(given, 2);
                                    })
               : read_member(key, value);
  });
  if (end == nullptr || *scanner.SkipSpace(end) != '\n' ||
      !read.provenance[Provenance::kStream].starts_with("std") ||
      read.provenance[Provenance::kTime].empty())
    return std::nullopt;

  // An even run of backslashes stands for backslashes.
  const std::string_view lead = read.content.substr(0, read.content.size() - 2);
  const size_t backslashes = lead.size() - (lead.find_last_not_of('\\') + 1);
  read.is_partial = !read.content.ends_with("n\"") || backslashes % 2 == 0;
  return read;
}

std::optional<WrappedLine> ReadCriLine(std::string_view line) {
  constexpr size_t kStreamBytes = 6;
  WrappedLine read;
  read.provenance[Provenance::kTime] = TakeRuntimeTime(line, /*needs_nanoseconds=*/false);
  read.provenance[Provenance::kStream] = line.substr(0, kStreamBytes);
  if (read.provenance[Provenance::kTime].empty() ||
      !(absl::ConsumePrefix(&line, "stdout ") || absl::ConsumePrefix(&line, "stderr ")))
    return std::nullopt;
  const std::string_view flags = TakeWord(line);
  if (flags.substr(0, flags.find(':')) != "F" && flags.substr(0, flags.find(':')) != "P")
    return std::nullopt;
  read.is_partial = flags.starts_with('P');
  read.content = line;
  return read;
}

// Removes the prefix of kubectl or compose, and returns the name in it.
std::string_view TakeContainer(Wrapper wrapper, std::string_view& line) {
  std::string_view rest = line;
  std::string_view name = TakeWord(rest);
  if (wrapper == Wrapper::kKubectl) {
    if (!absl::ConsumePrefix(&name, "[pod/") || !absl::ConsumeSuffix(&name, "]")) return "";
  } else {
    const auto is_of_name = [](char c) {
      return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.';
    };
    rest.remove_prefix(std::min(rest.find_first_not_of(' '), rest.size()));
    if (name.empty() || !std::ranges::all_of(name, is_of_name) || TakeWord(rest) != "|") return "";
  }
  line = rest;
  return name;
}

// A row of a table, or a level and a bar, can look much the same.
bool IsSurelyOfCompose(std::string_view line) {
  const std::optional<WrappedLine> read = WrappedLine::Read(Wrapper::kCompose, line);
  if (!read) return false;
  const std::string_view name = read->provenance[Provenance::kContainer];
  if (!absl::ascii_islower(name.front()) || !line.substr(name.size()).starts_with("  "))
    return false;
  const std::string_view content = read->content;
  const size_t number = name.find_last_not_of("0123456789");
  const bool is_numbered = number + 1 < name.size() && (name[number] == '-' || name[number] == '_');
  const bool is_logged =
      !read->provenance[Provenance::kTime].empty() || content.starts_with("{\"") ||
      (FindClock(content) != std::string_view::npos && std::ranges::count(content, ' ') > 2);
  return absl::StrContains(content, '|') ? is_numbered && is_logged : is_numbered || is_logged;
}

}  // namespace

std::optional<WrappedLine> WrappedLine::Read(Wrapper wrapper, std::string_view line) {
  if (wrapper == Wrapper::kDocker) return ReadDockerLine(line);
  absl::ConsumeSuffix(&line, "\r");
  if (wrapper == Wrapper::kCri) return ReadCriLine(line);
  WrappedLine read;
  if (wrapper != Wrapper::kTimestamp) {
    read.provenance[Provenance::kContainer] = TakeContainer(wrapper, line);
    if (read.provenance[Provenance::kContainer].empty()) return std::nullopt;
  }
  read.provenance[Provenance::kTime] = TakeRuntimeTime(line, /*needs_nanoseconds=*/true);
  read.content = line;
  return read.provenance == ProvenanceValues() ? std::nullopt : std::optional(read);
}

bool WrappedLine::MayContinueEntry() const {
  std::string scratch;
  const std::string_view text = is_json_string ? JsonToken{content}.Content(scratch) : content;
  return is_partial || millrace::MayContinueEntry(text.substr(0, text.find('\n')));
}

std::optional<Wrapper> DetectWrapper(std::string_view lines, const DecodeSpec& spec) {
  std::string_view line;
  for (bool is_greeted = false;
       absl::StripAsciiWhitespace(line).empty() ||
       (line.starts_with(kComposeGreeting) && !std::exchange(is_greeted, true));) {
    if (lines.empty()) return std::nullopt;
    line = TakeLine(lines);
  }
  // Whoever asks for the field `log` means to read the wrapper itself.
  if (WrappedLine::Read(Wrapper::kDocker, line))
    return std::ranges::count(spec.columns, "log", &ColumnSpec::FirstKey) > 0 ? Wrapper::kNone
                                                                              : Wrapper::kDocker;
  for (const Wrapper wrapper : {Wrapper::kCri, Wrapper::kKubectl}) {
    if (WrappedLine::Read(wrapper, line)) return wrapper;
  }
  if (IsSurelyOfCompose(line)) return Wrapper::kCompose;
  // A time may as well be the program's own, which a pattern would then describe.
  const std::optional<WrappedLine> timed = WrappedLine::Read(Wrapper::kTimestamp, line);
  return timed && spec.pattern.empty() ? Wrapper::kTimestamp : Wrapper::kNone;
}

Morsel UnwrappedLines::Unwrap(const Morsel& morsel) {
  text_.Clear();
  lines_.clear();
  damaged_.clear();

  struct Unfinished {
    std::string content;
    std::optional<ProvenanceValues> provenance;
  };
  std::array<Unfinished, 2> streams;
  const auto finish = [&](Unfinished& stream) {
    Add(stream.content, *std::exchange(stream.provenance, std::nullopt));
    stream.content.clear();
  };
  std::string scratch;
  for (std::string_view rest = morsel.text; !rest.empty();) {
    const std::string_view line = TakeLine(rest);
    const std::optional<WrappedLine> read = WrappedLine::Read(morsel.wrapper, line);
    if (!read) {
      // A line with no prefix is left to the format, but a part of Docker's JSON is of no use to
      // any.
      const bool is_damaged =
          morsel.wrapper == Wrapper::kDocker && !absl::StripAsciiWhitespace(line).empty();
      if (is_damaged) damaged_.push_back(line);
      Add(is_damaged || line.starts_with(kComposeGreeting) ? "" : line, {});
      continue;
    }
    const std::string_view content =
        read->is_json_string ? JsonToken{read->content}.Content(scratch) : read->content;
    Unfinished& stream = streams[read->stream_index()];
    if (!read->is_partial && !stream.provenance) {
      Add(content, read->provenance);
      continue;
    }
    stream.content += content;
    if (!stream.provenance) stream.provenance = read->provenance;
    if (!read->is_partial) finish(stream);
  }
  for (Unfinished& stream : streams) {
    if (stream.provenance) finish(stream);
  }

  Morsel unwrapped = morsel;
  unwrapped.wrapper = Wrapper::kNone;
  unwrapped.text = text_.view();
  return unwrapped;
}

void UnwrappedLines::Add(std::string_view content, const ProvenanceValues& provenance) {
  const size_t start = text_.size();
  AppendPlainLines(content, text_);
  if (!text_.view().substr(start).ends_with('\n')) text_.Append("\n");
  lines_.insert(lines_.end(), std::ranges::count(text_.view().substr(start), '\n'), provenance);
}

}  // namespace millrace
