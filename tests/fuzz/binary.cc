// Frames and Arrow: whole against cut, and what was read against itself once written and read
// again.

#include "absl/strings/str_join.h"
#include "core/formats/arrow/arrow_format.h"
#include "core/formats/common/binary/frame_reader.h"
#include "core/formats/common/output/encoder.h"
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

template <const Format& kFormat>
Seeds BinarySeeds() {
  return {Encode(kFormat, SampleSchema(), SampleRows(), 0),
          Encode(kFormat, SampleSchema(), SampleRows(), 2)};
}

}  // namespace

Target FramesTarget() { return {BinarySeeds<kVectroFormat>, RunBinary<kVectroFormat>}; }
Target ArrowTarget() { return {BinarySeeds<kArrowFormat>, RunBinary<kArrowFormat>}; }

}  // namespace millrace::fuzz
