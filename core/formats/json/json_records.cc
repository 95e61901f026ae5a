#include "core/formats/json/json_records.h"

#include "core/formats/json/json_lines.h"
#include "core/formats/json/json_splitter.h"

namespace millrace {

void ForEachJsonRecord(const DecodeSpec& spec, const Morsel& morsel, JsonRecordVisitor visit) {
  if (!spec.format->line_delimited) {
    const JsonRecords cut(morsel);
    JsonScanner scanner(/*single_line=*/false);
    for (const std::string_view record : cut.records) {
      if ((record != "null" || !cut.heads.empty()) && IsUtf8(record) &&
          scanner.SkipValue(record.data(), 0) == record.data() + record.size())
        visit(record, cut.heads);
    }
    return;
  }
  JsonLineParser parser(spec);
  for (const char* p = morsel.text.data(); p < morsel.text.data() + morsel.text.size();) {
    const std::string_view line = JsonLineAt(parser.Start(p));
    p = line.data() + line.size();
    if (!IsUtf8(line) || parser.Parse(line.data()) != JsonLineParser::Verdict::kRecords) continue;
    for (const std::string_view record : parser.records()) visit(record, {});
  }
}

}  // namespace millrace
