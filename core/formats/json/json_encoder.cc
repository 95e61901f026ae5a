#include "core/formats/common/output/encoder.h"
#include "core/formats/common/output/text_encoder.h"
#include "core/formats/json/json_format.h"

namespace millrace {
namespace {

class JsonEncoder final : public Encoder {
 public:
  explicit JsonEncoder(const Schema& schema)
      : Encoder(schema), writer_(schema, /*marks_floats=*/false) {}

 private:
  void WriteFrame(const RecordBatch& rows, size_t first, size_t count, Messages& out) override {
    std::string& text = out.emplace_back();
    for (size_t row = first; row < first + count; ++row) {
      writer_.Append(rows, row, schema().size(), text);
      text += '\n';
    }
  }

  JsonRowWriter writer_;
};

}  // namespace

std::unique_ptr<Encoder> CreateJsonEncoder(const Schema& schema, const EncodeOptions& /*options*/) {
  return std::make_unique<JsonEncoder>(schema);
}

}  // namespace millrace
