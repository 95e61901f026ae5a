#include <algorithm>
#include <cstring>
#include <utility>

#include "core/base/json.h"
#include "core/base/text/text.h"
#include "core/formats/common/binary/alignment.h"
#include "core/formats/common/binary/sent_dictionary.h"
#include "core/formats/common/output/encoder.h"
#include "core/formats/vectro/vectro_format.h"

namespace millrace {
namespace {

class FrameWriter : public WireWriter {
 public:
  explicit FrameWriter(vectro::Kind kind) { Put(vectro::Head{0, kind}); }

  void PutCount(size_t count) {
    PutSize(count);
    EndSection();
  }

  void EndSection() { PutZeros(PaddingAfter(size())); }

  std::string Finish() && {
    const auto length = static_cast<uint32_t>(size() - sizeof(uint32_t));
    std::string frame = std::move(*this).Take();
    std::memcpy(frame.data(), &length, sizeof(length));
    return frame;
  }
};

Type SentAs(Type type) {
  if (IsString(type)) return Type::kCategory;
  return IsInteger(type) ? Type::kInteger : Type::kNumber;
}

void PutIntegers(const Column& column, size_t first, size_t count, FrameWriter& frame) {
  std::vector<uint8_t> present((count + 7) / 8);
  bool has_missing = false;
  for (size_t row = 0; row < count && !column.nulls.empty(); ++row) {
    present[row / 8] |= column.Has(first + row) << (row % 8);
    has_missing |= !column.Has(first + row);
  }
  if (!has_missing) present.clear();
  frame.PutCount(present.size());
  frame.PutArray<uint8_t>(present);
  frame.EndSection();
  if (column.physical == PhysicalType::kInt64)
    return frame.PutArray(std::span(column.integers).subspan(first, count));
  for (const Int128 value : std::span(column.huge_integers).subspan(first, count))
    frame.Put(static_cast<int64_t>(value));
}

class VectroEncoder final : public Encoder {
 public:
  explicit VectroEncoder(const Schema& schema) : Encoder(schema), sent_(schema.size()) {}

  void Begin(Messages& out) override {
    Json columns = Json::Array();
    for (size_t i = 0; i < schema().size(); ++i) {
      Json pair = Json::Array();
      pair.Push(schema().names()[i]);
      pair.Push(TypeName(SentAs(schema().types()[i])));
      columns.Push(std::move(pair));
    }
    const int version = std::ranges::any_of(schema().types(), IsInteger) ? vectro::kIntegerVersion
                                                                         : vectro::kFirstVersion;
    FrameWriter frame(vectro::Kind::kSchema);
    frame.PutText(Json::Object({{"v", version}, {"columns", std::move(columns)}}).Write());
    frame.EndSection();
    out.push_back(std::move(frame).Finish());
    sent_ = std::vector<SentDictionary>(schema().size());
  }

  absl::Status Check(const RecordBatch& rows) const override {
    for (size_t i = 0; i < schema().size(); ++i) {
      if (std::ranges::all_of(rows.columns[i]->huge_integers, FitsInt64)) continue;
      return BadInput("the column ", Quoted(schema().names()[i]),
                      " has an integer that passes the 64 bits of a vectro frame; write Arrow");
    }
    return Encoder::Check(rows);
  }

  void End(Messages& out) override { out.push_back(FrameWriter(vectro::Kind::kEnd).Finish()); }

 private:
  void WriteFrame(const RecordBatch& rows, size_t first, size_t count, Messages& out) override {
    size_t label_bytes = 0;
    for (const SentDictionary& sent : sent_) label_bytes += sent.labels().MemoryBytes();
    if (label_bytes > kSentDictionaryBytes) Begin(out);

    FrameWriter frame(vectro::Kind::kBatch);
    frame.Reserve((count + 2) * sizeof(double) * sent_.size());
    frame.PutCount(count);
    for (size_t i = 0; i < sent_.size(); ++i) {
      const Column& column = *rows.columns[i];
      if (column.is_integer()) {
        PutIntegers(column, first, count, frame);
        continue;
      }
      if (column.is_float()) {
        frame.PutArray(std::span(column.numbers).subspan(first, count));
        continue;
      }
      const std::span<const uint32_t> codes = sent_[i].Encode(column, first, count);
      const StringDictionary& labels = sent_[i].labels();
      const uint32_t unsent = sent_[i].TakeFirstUnsent();
      frame.PutCount(labels.size() - unsent);
      for (uint32_t code = unsent; code < labels.size(); ++code) frame.PutText(labels[code]);
      frame.EndSection();
      frame.PutArray(codes);
      frame.EndSection();
    }
    out.push_back(std::move(frame).Finish());
  }

  std::vector<SentDictionary> sent_;
};

}  // namespace

std::unique_ptr<Encoder> CreateVectroEncoder(const Schema& schema,
                                             const EncodeOptions& /*options*/) {
  return std::make_unique<VectroEncoder>(schema);
}

}  // namespace millrace
