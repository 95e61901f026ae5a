#include "core/formats/common/decode_spec.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "core/base/text/text.h"
#include "core/base/time/time_text.h"
#include "core/formats/common/event_stream.h"
#include "core/formats/common/transcoder.h"

namespace millrace {
namespace {

char ReadDelimiter(Options& options) {
  const std::string text = options.Text("delimiter").value_or("auto");
  if (text == "auto") return kAuto;
  if (text == "tab" || text == "\\t") return '\t';
  const bool usable = text.size() == 1 &&
                      (text[0] == '\t' || text[0] == ' ' || absl::ascii_ispunct(text[0])) &&
                      text.find_first_of("\".+-") == std::string::npos;
  if (!usable)
    options.Refuse("delimiter", "'auto' or one punctuation mark, such as ',', ';', '|' or a tab");
  return usable ? text[0] : kAuto;
}

std::optional<char> ReadQuote(Options& options) {
  constexpr std::string_view kQuotes[] = {"auto", "none", "\"", "'"};
  const size_t choice = options.Choice("quote", kQuotes).value_or(0);
  if (choice == 0) return std::nullopt;
  return choice == 1 ? '\0' : kQuotes[choice][0];
}

char ReadDecimalMark(Options& options) {
  constexpr std::string_view kMarks[] = {"auto", ".", ","};
  const size_t mark = options.Choice("decimal", kMarks).value_or(0);
  return mark > 0 ? kMarks[mark][0] : kAuto;
}

absl::StatusOr<std::vector<JsonPath>> ReadPaths(std::string_view name,
                                                const std::optional<std::string>& path,
                                                size_t levels) {
  if (path) {
    MR_ASSIGN_OR_RETURN(JsonPath given, ParseColumnPath(*path, levels));
    return std::vector{std::move(given)};
  }
  return PathsOfName(name, levels);
}

absl::StatusOr<ColumnSpec> ReadColumn(std::string_view name, const Json& given,
                                      const DecodeSpec& spec) {
  const Json full = ColumnOptions(given);
  Options options(full, absl::StrCat("the column ", Quoted(name)));
  const Type type = ReadColumnType(options);
  const std::optional<std::string> path = options.Text("path");
  const std::optional<size_t> unit = options.Choice("unit", kUnitNames);
  const std::optional<std::string> pattern = options.Text("pattern");
  ColumnSpec column{.type = type,
                    .heading = path.value_or(std::string(name)),
                    .unit = unit ? static_cast<DateUnit>(*unit) : DateUnit::kAuto,
                    .pattern = pattern.value_or(""),
                    .zone = options.Zone("zone"),
                    .decimal = ReadDecimalMark(options),
                    .exact = options.Flag("exact").value_or(false)};
  column.reads_provenance =
      column.heading == kFilePath ||
      (IsProvenancePath(column.heading) && (path || spec.openness != Openness::kDeclared));
  MR_RETURN_IF_ERROR(options.Finish());

  if ((unit || pattern || !column.zone.is_utc()) && column.type != Type::kDate) {
    return BadOption("the column ", Quoted(name),
                     " has a 'unit', 'pattern' or 'zone', which only a date can have");
  }
  if (pattern && spec.format->binary)
    return BadOption("the column ", Quoted(name),
                     " has a 'pattern', but a binary feed's dates are not text");
  if (!column.zone.is_utc() && spec.format->binary)
    return BadOption("the column ", Quoted(name),
                     " has a 'zone', but a binary feed's dates are instants");
  if (pattern) MR_RETURN_IF_ERROR(CheckTimePattern(*pattern));
  if (!spec.format->tabular) {
    MR_ASSIGN_OR_RETURN(column.paths, ReadPaths(name, path, spec.rows.size()));
  }
  // An event's name is that of its whole record.
  for (JsonPath& place : column.paths) {
    if (place.steps == PathSteps{std::string(kEventNamePath)}) place.level = 0;
  }
  return column;
}

absl::Status CheckOptionsSuitFormat(const FormatOptions& options) {
  if (options.format == nullptr) return absl::OkStatus();
  const Json given = options.ToJson();
  for (const std::string& option : given.keys()) {
    if (option == "format" || options.format->Takes(option)) continue;
    std::string takers;
    for (const Format* format : Format::All()) {
      if (format->Takes(option) && format->name != "auto")
        absl::StrAppend(&takers, takers.empty() ? "" : " or ", Quoted(format->name));
    }
    return BadOption(Quoted(option), " is only for the format ", takers);
  }
  return absl::OkStatus();
}

}  // namespace

FormatOptions FormatOptions::Read(Options& options) {
  FormatOptions read;
  read.format = Format::Read(options);
  read.encoding = options.Text("encoding").value_or("");
  read.rows = options.Text("rows");
  read.skip_prefix = options.Flag("skipPrefix").value_or(false);
  if (options.Any("header").text() != "auto") read.header = options.Flag("header");
  read.delimiter = ReadDelimiter(options);
  read.quote = ReadQuote(options);
  read.decimal = ReadDecimalMark(options);
  read.pattern = options.Text("pattern").value_or("");
  return read;
}

Json FormatOptions::ToJson() const {
  Json options = Json::Object();
  if (format != nullptr) options.Add("format", format->name);
  if (!encoding.empty()) options.Add("encoding", encoding);
  if (rows) options.Add("rows", *rows);
  if (skip_prefix) options.Add("skipPrefix", true);
  if (header) options.Add("header", *header);
  if (delimiter != kAuto) options.Add("delimiter", std::string(1, delimiter));
  if (quote) options.Add("quote", *quote == '\0' ? "none" : std::string(1, *quote));
  if (decimal != kAuto) options.Add("decimal", std::string(1, decimal));
  if (!pattern.empty()) options.Add("pattern", pattern);
  return options;
}

absl::StatusOr<DecodeSpec> DecodeSpec::Create(const FormatOptions& options, const Json& columns,
                                              Openness openness) {
  MR_RETURN_IF_ERROR(CheckOptionsSuitFormat(options));
  if (!options.encoding.empty()) MR_RETURN_IF_ERROR(Transcoder::Create(options.encoding).status());
  DecodeSpec spec{.format = options.format != nullptr ? options.format : Format::Find("auto"),
                  .openness = openness,
                  .encoding = options.encoding,
                  .skip_prefix = options.skip_prefix,
                  .header = options.header,
                  .delimiter = options.delimiter,
                  .quote = options.quote,
                  .decimal = options.decimal,
                  .pattern = options.pattern};
  for (const Format* format : Format::All()) {
    if (format->check != nullptr) MR_RETURN_IF_ERROR(format->check(spec));
  }
  if (options.rows) {
    MR_ASSIGN_OR_RETURN(spec.rows, ParseRowsPath(*options.rows));
  }
  if (columns.keys().empty() && openness == Openness::kDeclared)
    return BadOption("'columns' is empty; name some, such as { price: 'number' }, or leave it out");
  for (size_t i = 0; i < columns.keys().size(); ++i)
    MR_RETURN_IF_ERROR(spec.Add(columns.keys()[i], columns.items()[i]));
  return spec;
}

absl::Status DecodeSpec::Add(std::string_view name, const Json& given) {
  MR_ASSIGN_OR_RETURN(ColumnSpec column, ReadColumn(name, given, *this));
  MR_RETURN_IF_ERROR(schema.Add(name, column.type));
  columns.push_back(std::move(column));
  return absl::OkStatus();
}

DecodeSpec DecodeSpec::WithoutProvenance() const {
  DecodeSpec fields = *this;
  fields.schema = {};
  fields.columns.clear();
  for (size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].reads_provenance) continue;
    fields.schema.Add(schema.names()[i], columns[i].type).IgnoreError();
    fields.columns.push_back(columns[i]);
  }
  return fields.columns.empty() && openness == Openness::kDeclared ? *this : fields;
}

std::string_view ColumnSpec::FirstKey() const {
  // A name that can be read as a path has that as its second place.
  const size_t best = paths.size() > 1 ? 1 : 0;
  if (paths.empty() || paths[best].steps.empty()) return "";
  const auto* key = std::get_if<std::string>(&paths[best].steps.front());
  return key != nullptr ? std::string_view(*key) : "";
}

Json ColumnOptions(const Json& given) {
  return given.is_string() ? Json::Object({{"type", given}}) : given;
}

Type ReadColumnType(Options& options) {
  const std::optional<size_t> type = options.Choice("type", kTypeNames);
  if (!type) options.Refuse("type", "number, integer, date, bool, category or text");
  return static_cast<Type>(type.value_or(0));
}

}  // namespace millrace
