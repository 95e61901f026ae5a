// Frames, Arrow and Parquet: whole against cut, and what was read against itself once written and
// read again.

#include "absl/strings/str_join.h"
#include "core/formats/arrow/arrow_format.h"
#include "core/formats/common/binary/frame_reader.h"
#include "core/formats/common/output/encoder.h"
#include "core/formats/parquet/file_scanner.h"
#include "core/formats/parquet/parquet_format.h"
#include "core/formats/vectro/vectro_format.h"
#include "tests/fuzz/target.h"

namespace millrace::fuzz {
namespace {

// A few bytes can stand for millions of missing values, which are slow to compare and no more
// telling.
constexpr size_t kMostRowsCompared = 4096;

std::string Encode(const Format& format, const Schema& schema, const RecordBatch& rows, int times) {
  const std::unique_ptr<Encoder> encoder = Encoder::Create(format, schema);
  Messages out;
  encoder->Begin(out);
  for (int i = 0; i < times; ++i) {
    if (!encoder->Write(rows, out).ok()) return "";
  }
  encoder->End(out);
  return absl::StrJoin(out, "");
}

// Calls `visit(reader)` at each batch for as long as it returns true. Returns false if it did not.
template <typename Visit>
bool ReadBatches(const Format& format, std::string_view input, Visit visit) {
  FrameReader reader(&format);
  reader.Append(input);
  for (auto event = reader.Next(); event.ok() && *event != FrameReader::Event::kNothing;
       event = reader.Next()) {
    if (*event == FrameReader::Event::kBatch && !visit(reader)) return false;
  }
  return true;
}

// Frames lose nothing of a column, where Arrow rounds a date to the microsecond.
void ExpectRowsSurviveWriting(const FrameReader& reader) {
  Expect(reader.batch().columns.size() == reader.schema().size());
  const std::string written = Encode(kVectroFormat, reader.schema(), reader.batch(), 1);
  if (written.empty()) return;
  std::vector<std::string> rows;
  ReadBatches(kVectroFormat, written, [&](const FrameReader& again) {
    again.batch().ForEachBatch([&](const Batch& batch) { AppendRows(batch, rows); });
    return true;
  });
  Expect(rows == RowsOf(reader.batch()));
}

template <const Format& kFormat>
void RunBinary(std::string_view input) {
  const bool small = ReadBatches(kFormat, input, [](const FrameReader& reader) {
    if (reader.batch().rows() > kMostRowsCompared) return false;
    ExpectRowsSurviveWriting(reader);
    return true;
  });
  if (small) DecodeAsInferred(input, &kFormat);
}

void RunParquet(std::string_view input) {
  parquet::FileScanner scanner(input.size(), {});
  uint64_t rows = 0;
  for (auto step = scanner.Next(); step.ok() && (step->read || !step->output.empty());
       step = scanner.Next()) {
    if (step->read) {
      Expect(input.copy(step->room, step->read->size, step->read->offset) == step->read->size);
    } else if (LoadAs<parquet::FrameHead>(step->output.front().data()).kind ==
               parquet::FrameHead::Kind::kSlice) {
      rows += LoadAs<parquet::SliceHead>(&step->output.front()[sizeof(parquet::FrameHead)]).rows;
    }
    if (rows > kMostRowsCompared) return;
  }
  DecodeAsInferred(input, &kParquetFormat);
}

template <const Format& kFormat>
Seeds BinarySeeds() {
  return {Encode(kFormat, SampleSchema(), SampleRows(), 0),
          Encode(kFormat, SampleSchema(), SampleRows(), 2)};
}

}  // namespace

Target FramesTarget() { return {BinarySeeds<kVectroFormat>, RunBinary<kVectroFormat>}; }
Target ArrowTarget() { return {BinarySeeds<kArrowFormat>, RunBinary<kArrowFormat>}; }
Target ParquetTarget() { return {BinarySeeds<kParquetFormat>, RunParquet}; }

}  // namespace millrace::fuzz
