#include "core/formats/common/binary/frame_reader.h"

#include <utility>

#include "core/base/text/text.h"

namespace millrace {

struct FrameReader::Decoding {
  Decoding(DecodeSpec given, RecordBatch& out)
      : spec(std::move(given)),
        writers(spec.columns.size(), ColumnWriter(Type::kText)),
        rejects(spec.schema),
        rows(spec,
             [this, &out](const Batch& batch) {
               for (size_t i = 0; i < writers.size(); ++i)
                 writers[i].Append(batch.column(i), batch.size, Mask::All(batch.size),
                                   *out.columns[i]);
             }),
        decoder(Decoder::Create(spec, rows, rejects)) {}

  DecodeSpec spec;
  std::vector<ColumnWriter> writers;
  RejectLog rejects;
  RowBuilder rows;
  std::unique_ptr<Decoder> decoder;
};

FrameReader::FrameReader(const Format* format) : format_(format) {}
FrameReader::~FrameReader() = default;

const Schema& FrameReader::schema() const { return decoding_->spec.schema; }

void FrameReader::Append(std::string_view bytes) {
  buffer_.RemovePrefix(std::exchange(consumed_, 0));
  buffer_.Append(bytes);
}

absl::StatusOr<FrameReader::Event> FrameReader::Next() {
  using Kind = FrameParser::Step::Kind;
  while (buffer_.size() - consumed_ >= needed_) {
    if (format_ == nullptr) format_ = Format::DetectBinary(buffer_.view());
    if (format_ == nullptr || !IsFramed(*format_))
      return BadInput("the input is in none of the formats ", QuotedList(Format::Names(IsFramed)));
    if (parser_ == nullptr) parser_ = format_->create_parser();

    std::vector<Morsel> morsels;
    MR_ASSIGN_OR_RETURN(const FrameParser::Step step,
                        parser_->Read(buffer_.view().substr(consumed_), morsels));
    needed_ = step.kind == Kind::kTooShort ? step.size : 1;
    if (step.kind != Kind::kTooShort) consumed_ += step.size;
    if (step.kind == Kind::kEnd) return Event::kEnd;
    if (step.kind == Kind::kSchema) {
      MR_RETURN_IF_ERROR(BeginSchema());
      return Event::kSchema;
    }
    if (morsels.empty()) continue;
    batch_ = RecordBatch(schema().types());
    for (const Morsel& morsel : morsels) decoding_->decoder->Decode(morsel);
    decoding_->rows.Flush();
    MR_RETURN_IF_ERROR(decoding_->rejects.TakeFault());
    if (batch_.rows() > 0) return Event::kBatch;
  }
  return Event::kNothing;
}

absl::Status FrameReader::BeginSchema() {
  MR_RETURN_IF_ERROR(parser_->CheckSomeFieldIsReadable());
  Json columns = Json::Object();
  for (const FrameParser::Field& field : parser_->fields()) {
    if (field.type) columns.Add(field.name, field.Declaration());
  }
  absl::StatusOr<DecodeSpec> spec = DecodeSpec::Create({.format = format_}, columns);
  if (absl::IsInvalidArgument(spec.status()))
    return BadInput("in the feed's schema, ", spec.status().message());
  MR_RETURN_IF_ERROR(spec.status());
  decoding_ = std::make_unique<Decoding>(*std::move(spec), batch_);
  return parser_->Choose(decoding_->spec);
}

absl::Status FrameReader::CheckEnd() const {
  const size_t waiting = buffer_.size() - consumed_;
  return parser_ != nullptr ? parser_->CheckEnd(waiting) : CheckNoPartFrame(waiting);
}

}  // namespace millrace
