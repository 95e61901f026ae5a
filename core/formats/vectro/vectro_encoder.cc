#include <cstring>
#include <utility>

#include "core/base/json.h"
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

class VectroEncoder final : public Encoder {
 public:
  explicit VectroEncoder(const Schema& schema) : Encoder(schema), sent_(schema.size()) {}

  void Begin(Messages& out) override {
    Json columns = Json::Array();
    for (size_t i = 0; i < schema().size(); ++i) {
      Json pair = Json::Array();
      pair.Push(schema().names()[i]);
      pair.Push(IsString(schema().types()[i]) ? "category" : "number");
      columns.Push(std::move(pair));
    }
    FrameWriter frame(vectro::Kind::kSchema);
    frame.PutText(Json::Object({{"v", vectro::kVersion}, {"columns", std::move(columns)}}).Write());
    frame.EndSection();
    out.push_back(std::move(frame).Finish());
    sent_ = std::vector<SentDictionary>(schema().size());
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
      if (!column.is_string()) {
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
