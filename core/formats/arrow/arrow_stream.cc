#include "core/formats/arrow/arrow_stream.h"

#include <memory>

#include "absl/strings/str_join.h"
#include "core/formats/arrow/arrow_format.h"
#include "core/formats/common/output/encoder.h"

namespace millrace {

absl::StatusOr<std::string> ToArrowStream(const Schema& schema, const RecordBatch& rows) {
  const std::unique_ptr<Encoder> encoder = Encoder::Create(kArrowFormat, schema);
  Messages messages;
  encoder->Begin(messages);
  MR_RETURN_IF_ERROR(encoder->Write(rows, messages));
  encoder->End(messages);
  return absl::StrJoin(messages, "");
}

}  // namespace millrace
