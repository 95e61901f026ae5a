#include "core/formats/csv/csv_format.h"

#include "core/formats/csv/csv_decoder.h"
#include "core/formats/csv/csv_encoder.h"
#include "core/formats/csv/csv_splitter.h"

namespace millrace {
namespace {

constexpr std::string_view kCsvOptions[] = {"encoding", "header", "delimiter", "quote", "decimal"};

}  // namespace

constexpr Format kCsvFormat = {
    .name = "csv",
    .description = "CSV",
    .options = kCsvOptions,
    .tabular = true,
    // Any text is a table, if only of one column.
    .recognise = [](std::string_view, FormatOptions&) { return Format::Fit::kPossible; },
    .infer_columns = InferCsvColumns,
    .create_splitter = CreateCsvSplitter,
    .create_decoder = CreateCsvDecoder,
    .create_encoder = kWritesText ? CreateCsvEncoder : nullptr,
};

}  // namespace millrace
