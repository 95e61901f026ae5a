#include "core/formats/logs/log_formats.h"

#include "core/formats/common/lines/line_splitter.h"
#include "core/formats/common/lines/line_text.h"
#include "core/formats/common/lines/plain_lines.h"
#include "core/formats/csv/csv_recognition.h"
#include "core/formats/logs/access_parser.h"
#include "core/formats/logs/entry_parsers.h"
#include "core/formats/logs/log_decoder.h"
#include "core/formats/logs/log_records.h"
#include "core/formats/logs/logfmt_parser.h"
#include "core/formats/logs/pattern_parsers.h"

namespace millrace {
namespace {

using ParserFactory = std::unique_ptr<RecordParser> (*)(const DecodeSpec&);
using Fit = Format::Fit;

constexpr std::string_view kLogOptions[] = {"encoding", "decimal"};
constexpr std::string_view kTextOptions[] = {"encoding", "decimal", "pattern"};

absl::StatusOr<std::unique_ptr<RecordParser>> CompilePattern(std::string_view pattern) {
  if (pattern.size() > kMaxExpressionBytes)
    return LimitExceeded("'pattern' is longer than the limit of 64 KiB");
  return HasNamedGroup(pattern) ? CreateRegexParser(pattern) : CreateLogFormatParser(pattern);
}

absl::Status CheckPattern(const DecodeSpec& spec) {
  return spec.pattern.empty() ? absl::OkStatus() : CompilePattern(spec.pattern).status();
}

std::unique_ptr<RecordParser> CreateTextOrPatternParser(const DecodeSpec& spec) {
  return spec.pattern.empty() ? CreateTextParser(spec) : *CompilePattern(spec.pattern);
}

template <ParserFactory kCreate>
std::unique_ptr<Decoder> CreateDecoderWith(const DecodeSpec& spec, RowBuilder& rows,
                                           RejectLog& rejects) {
  return CreateLogDecoder(kCreate(spec), spec, rows, rejects);
}

template <ParserFactory kCreate>
void FindFieldsWith(const DecodeSpec& spec, const Morsel& morsel, Survey& survey) {
  FindLogFields(*kCreate(spec), spec, morsel, survey);
}

// Of a sample's records, leaving out indented lines.
struct Census {
  bool is_mostly_typical() const { return typical > 0 && 2 * typical >= records; }

  size_t records = 0;
  size_t typical = 0;
};

Census TakeCensus(
    ParserFactory create, std::string_view sample,
    absl::FunctionRef<bool(const RecordParser&, std::string_view record)> is_typical) {
  const std::unique_ptr<RecordParser> parser = create({});
  Census census;
  const auto on_record = [&](std::string_view record) {
    census.records += !StartsContinuation(record.front());
    census.typical += !StartsContinuation(record.front()) && is_typical(*parser, record);
  };
  const auto on_fault = [&](std::string_view line, LineFault /*fault*/) {
    census.records += !MayContinueEntry(LineUpTo(line.data(), &line.back()));
  };
  PaddedBuffer scratch;
  ForEachLogRecord(*parser, PlainLines(sample, scratch), on_record, on_fault);
  return census;
}

bool Has(const RecordParser& parser, std::string_view field) {
  return !parser.values()[*parser.FindField(field)].empty();
}

Fit RecogniseAccess(std::string_view sample, FormatOptions& /*options*/) {
  const auto any = [](const RecordParser& /*parser*/, std::string_view /*record*/) { return true; };
  return TakeCensus(CreateAccessParser, sample, any).is_mostly_typical() ? Fit::kClear : Fit::kNone;
}

// Many another log has a time and then a word.
Fit RecogniseSyslog(std::string_view sample, FormatOptions& /*options*/) {
  const auto is_typical = [](const RecordParser& parser, std::string_view record) {
    return Has(parser, "severity") || record.starts_with("1 ") ||
           (Has(parser, "host") && Has(parser, "app") &&
            !IsLevel(parser.values()[*parser.FindField("app")]));
  };
  return TakeCensus(CreateSyslogParser, sample, is_typical).is_mostly_typical() ? Fit::kClear
                                                                                : Fit::kNone;
}

// A table's cells, or a log's messages, may have pairs too.
Fit RecogniseLogfmt(std::string_view sample, FormatOptions& /*options*/) {
  const auto is_typical = [](const RecordParser& /*parser*/, std::string_view record) {
    const std::string_view key = record.substr(0, record.find_first_of("= ,;|\t\"{"));
    return record.substr(key.size()).starts_with('=') && ShapeOfLogfmt(record).pairs > 1;
  };
  return TakeCensus(CreateLogfmtParser, sample, is_typical).is_mostly_typical() ? Fit::kClear
                                                                                : Fit::kNone;
}

Fit RecogniseText(std::string_view sample, FormatOptions& options) {
  // Fewer may be the greeting of a feed of anything.
  constexpr size_t kFewestClearRecords = 3;
  const auto is_typical = [](const RecordParser& parser, std::string_view /*record*/) {
    return Has(parser, "time") || Has(parser, "level");
  };
  const Census census = TakeCensus(CreateTextParser, sample, is_typical);
  if (census.typical >= kFewestClearRecords && census.is_mostly_typical() &&
      RecogniseCsv(sample, options) == Fit::kNone)
    return Fit::kClear;
  const auto controls = static_cast<size_t>(
      std::ranges::count_if(sample, [](char c) { return c > '\0' && c < '\a'; }));
  return 100 * controls > sample.size() || (census.typical == 0 && !IsUtf8(sample))
             ? Fit::kNone
             : Fit::kPossible;
}

}  // namespace

constexpr Format kAccessFormat = {
    .name = "access",
    .description = "an access log",
    .options = kLogOptions,
    .line_delimited = true,
    .has_wrappers = true,
    .is_log = true,
    .fields = kAccessFields,
    .recognise = RecogniseAccess,
    .find_fields = FindFieldsWith<CreateAccessParser>,
    .take_head = TakeLines,
    .create_splitter = CreateLineSplitter,
    .create_decoder = CreateDecoderWith<CreateAccessParser>,
};

constexpr Format kSyslogFormat = {
    .name = "syslog",
    .description = "syslog",
    .options = kLogOptions,
    .has_wrappers = true,
    .is_log = true,
    .fields = kSyslogFields,
    .recognise = RecogniseSyslog,
    .find_fields = FindFieldsWith<CreateSyslogParser>,
    .take_head = TakeEntries,
    .create_splitter = CreateEntrySplitter,
    .create_decoder = CreateDecoderWith<CreateSyslogParser>,
};

constexpr Format kLogfmtFormat = {
    .name = "logfmt",
    .description = "logfmt",
    .options = kLogOptions,
    .line_delimited = true,
    .has_wrappers = true,
    .is_log = true,
    .recognise = RecogniseLogfmt,
    .find_fields = FindFieldsWith<CreateLogfmtParser>,
    .take_head = TakeLines,
    .create_splitter = CreateLineSplitter,
    .create_decoder = CreateDecoderWith<CreateLogfmtParser>,
};

constexpr Format kTextFormat = {
    .name = "text",
    .description = "lines of text",
    .options = kTextOptions,
    .has_wrappers = true,
    .is_log = true,
    .fields = kTextFields,
    .recognise = RecogniseText,
    .find_fields = FindFieldsWith<CreateTextOrPatternParser>,
    .take_head = TakeEntries,
    .create_splitter = CreateEntrySplitter,
    .create_decoder = CreateDecoderWith<CreateTextOrPatternParser>,
    .check = CheckPattern,
};

}  // namespace millrace
