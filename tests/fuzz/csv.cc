// CSV: the quick path against the general one, with declared and with inferred columns.

#include "core/formats/csv/csv_format.h"
#include "tests/fuzz/target.h"

namespace millrace::fuzz {
namespace {

const std::vector<Json>& CsvStreams() {
  static const std::vector<Json> kStreams = ParseEach({
      R"({"format": "csv", "columns": {"s": "category", "n": "number", "t": "date", "x": "text"}})",
      R"({"format": "csv", "header": false, "delimiter": ",",
          "columns": {"s": "text", "n": "number", "t": "date", "x": "bool"}})",
      R"({"format": "csv", "header": true, "decimal": ",", "columns": {"n": "number"}})",
      R"({"format": "csv", "columns": {"s": "text", "n": "integer", "t": "integer", "x": "text"}})",
      R"({"format": "csv", "quote": "'", "columns": {"s": "text", "n": "number"}})",
  });
  return kStreams;
}

void RunCsv(std::string_view input) {
  const size_t choice = TakeChoice(input, CsvStreams().size() + 1);
  if (choice == CsvStreams().size()) return DecodeAsInferred(input, &kCsvFormat);
  DecodeEveryWay(CsvStreams()[choice], input);
}

Seeds CsvSeeds() {
  using std::string_literals::operator""s;
  return UnderEachChoice(
      CsvStreams().size() + 1,
      {"s,n,t,x\na,1.5,2031-03-04 10:00:00,true\nb,NA,2031-03-04,é\n",
       "s,n,t,x\n\"q\"\"\n\",-2,1790000000123,\n",
       "s,n,t,x\na,-9223372036854775808,9223372036854775807,b\nc,12.0,1e3,d\n",
       "Title\r\n\r\nS; N; T; X\r\na; 1,5; 5; no\r\nb; 1.234; 6; yes\r\nS; N; T; X\r\n",
       "# note\n\"s\",\"n\",\"t\",\"x\"\n\"1\",a,\"1,200\",5,=\"01\"\n\"2\",'b'',',2\n",
       "s\tn\tt\tx\n\tkg\t\t\n\"a\t1\t5\t\"b\nc\"\t2\t6\td\nTotal\t3\t\t\nThe end\x1A",
       "\xEF\xBB\xBFsep=|\rs|n|t|x\ra|1e2|1|0\r", "\xFF\xFEn\0\t\0s\0\n\0\x31\0\t\0a\0\n\0"s});
}

}  // namespace

Target CsvTarget() { return {CsvSeeds, RunCsv}; }

}  // namespace millrace::fuzz
