#include "core/base/text/text.h"
#include "core/formats/common/binary/array_view.h"
#include "core/formats/common/binary/frame_parser.h"
#include "core/formats/vectro/vectro_format.h"

namespace millrace {
namespace {

// The body of a frame, read from front to back.
class Sections {
 public:
  explicit Sections(std::string_view body) : body_(body), in_(body) {}

  // A count, which is followed by a zero.
  uint32_t TakeCount() {
    const uint32_t count = in_.GetSize();
    in_.Require(in_.GetSize() == 0);
    return count;
  }

  Region TakeArray(uint64_t bytes) {
    const size_t start = position();
    in_.Skip(bytes);
    return EndSection(start);
  }

  Region TakeTexts(uint32_t count) {
    const size_t start = position();
    for (uint32_t i = 0; i < count && in_.ok(); ++i) in_.GetText();
    return EndSection(start);
  }

  bool ok() const { return in_.ok(); }
  bool done() const { return in_.done(); }

 private:
  size_t position() const { return body_.size() - in_.remaining(); }

  // The last section's padding is not insisted on.
  Region EndSection(size_t start) {
    const Region region = {static_cast<uint32_t>(start), static_cast<uint32_t>(position() - start)};
    in_.Skip(std::min(PaddingAfter(position()), in_.remaining()));
    return region;
  }

  std::string_view body_;
  WireReader in_;
};

class VectroParser final : public FrameParser {
  static constexpr Storage kNumbers = {.kind = Storage::Kind::kFloat, .width = sizeof(double)};
  static constexpr Storage kIntegers = {.kind = Storage::Kind::kSigned, .width = sizeof(int64_t)};
  static constexpr Storage kLabels = {.kind = Storage::Kind::kCounted};
  static constexpr Storage kCodes = {
      .kind = Storage::Kind::kCodes, .width = sizeof(uint32_t), .coded = true};

  // One column of a batch.
  struct Part {
    uint32_t new_labels = 0;
    Region labels;
    Region bitmap;  // Empty if there is none.
    Region values;
  };

  absl::StatusOr<Step> ReadFrame(std::string_view bytes) override {
    using enum vectro::Kind;
    if (bytes.size() < sizeof(vectro::Head))
      return Step{Step::Kind::kTooShort, sizeof(vectro::Head)};
    const auto head = LoadAs<vectro::Head>(bytes.data());
    if (head.kind < kSchema || head.kind > kEnd || head.length < sizeof(head.kind)) {
      if (const Format* other = Format::DetectBinary(bytes);
          other != nullptr && other != &kVectroFormat)
        return BadInput(other->Advice());
      return BadInput(has_schema_ ? "a frame is damaged: its kind or length is not a known one"
                                  : "the input does not start with a vectro frame");
    }
    const uint64_t size = uint64_t{head.length} + sizeof(head.length);
    MR_ASSIGN_OR_RETURN(const std::optional<Step> wait, Await(bytes, size));
    if (wait) return *wait;

    const std::string_view body = bytes.substr(sizeof(head), size - sizeof(head));
    Step step = {Step::Kind::kData, static_cast<size_t>(size)};
    if (head.kind == kBatch) {
      MR_RETURN_IF_ERROR(has_schema_ ? ReadBatch(body)
                                     : BadInput("a batch came before any schema"));
    } else if (head.kind == kSchema) {
      MR_RETURN_IF_ERROR(ReadSchema(body));
      step.kind = Step::Kind::kSchema;
    } else {
      if (!body.empty()) return BadInput("a frame is damaged: an end mark has a body");
      step.kind = Step::Kind::kEnd;
    }
    has_schema_ = head.kind != kEnd;
    return step;
  }

  absl::Status ReadSchema(std::string_view body) {
    if (body.size() > kMaxSchemaBytes) return LimitExceeded("a schema passes the limit of 4 MiB");
    WireReader in(body);
    const absl::StatusOr<Json> schema = Json::Parse(in.GetText());
    if (!schema.ok() || in.remaining() >= kSectionAlignment || !(*schema)["v"].is_number())
      return BadInput("a schema frame is damaged: it is not JSON with 'v' and 'columns'");
    const double version = (*schema)["v"].number();
    if (version != vectro::kFirstVersion && version != vectro::kIntegerVersion)
      return Unsupported("the frames are of version ", (*schema)["v"].Write(),
                         ", and only versions 1 and 2 are read");
    const std::vector<Json>& columns = (*schema)["columns"].items();
    if (columns.size() > kMaxColumns)
      return LimitExceeded("a schema has more columns than the limit of 4,096");

    fields_.clear();
    for (const Json& column : columns) {
      const std::vector<Json>& pair = column.items();
      if (!column.is_array() || pair.size() != 2 || !pair[0].is_string())
        return BadInput("a schema frame is damaged: a column is not [name, type]");
      const std::string& name = pair[0].text();
      const std::string& type = pair[1].text();
      const auto add = [&](Type held, Storage storage) {
        fields_.push_back({name, AppendKey("", name), type, held, storage});
      };
      if (type == "number") {
        add(Type::kNumber, kNumbers);
      } else if (type == "category") {
        add(Type::kCategory, kLabels);
      } else if (type == "integer" && version >= vectro::kIntegerVersion) {
        add(Type::kInteger, kIntegers);
      } else {
        return BadInput("the column ", Quoted(name), " is sent as ", Quoted(type),
                        ", but a frame has only 'number', 'category' and, from version 2, "
                        "'integer'");
      }
    }
    return absl::OkStatus();
  }

  static Storage ValuesOf(const Field& field) {
    return field.type == Type::kCategory ? kCodes : field.storage;
  }

  absl::Status ReadBatch(std::string_view body) {
    Sections sections(body);
    const uint32_t rows = sections.TakeCount();
    if (!sections.ok()) return BadInput("a frame is damaged: it lacks its count of rows");
    std::vector<Part> parts(fields_.size());
    for (size_t field = 0; field < parts.size(); ++field) {
      Part& part = parts[field];
      if (fields_[field].type == Type::kCategory) {
        part.new_labels = sections.TakeCount();
        part.labels = sections.TakeTexts(part.new_labels);
      } else if (fields_[field].type == Type::kInteger) {
        part.bitmap = sections.TakeArray(sections.TakeCount());
      }
      part.values = sections.TakeArray(uint64_t{rows} * ValuesOf(fields_[field]).width);
      if (!sections.ok()) return About(field, BadInput("its counts do not fit the frame's length"));
    }
    if (!sections.done()) return BadInput("a frame is damaged: it is longer than its columns");

    std::vector<ArrayLayout> arrays;
    for (const size_t field : chosen()) {
      const auto& [new_labels, labels, bitmap, values] = parts[field];
      if (new_labels > 0) {
        MR_RETURN_IF_ERROR(AddDictionary(arrays.size(), /*replaces=*/false,
                                         {.rows = new_labels, .values = {0, labels.size}},
                                         body.substr(labels.offset, labels.size)));
      }
      arrays.push_back({.storage = ValuesOf(fields_[field]), .rows = rows, .values = values});
      if (bitmap.size > 0) arrays.back().validity.push_back(bitmap);
    }
    return AddBatch(rows, arrays, body);
  }

  bool has_schema_ = false;
};

}  // namespace

std::unique_ptr<FrameParser> CreateVectroParser() { return std::make_unique<VectroParser>(); }

}  // namespace millrace
