#include "core/formats/json/line_splitter.h"

#include "core/base/simd/byte_kernels.h"
#include "core/formats/common/text_splitter.h"

namespace millrace {
namespace {

class LineSplitter final : public TextSplitter {
 public:
  explicit LineSplitter(const DecodeSpec& spec) : has_rows_(!spec.rows.empty()) {}

 private:
  absl::Status Scan(size_t seen, Edge /*edge*/) override {
    if (abandoning_) {
      const size_t line_end = waiting().find('\n');
      abandoning_ = line_end == std::string_view::npos;
      Drop(abandoning_ ? waiting().size() : line_end + 1);
    }
    const std::string_view text = waiting();
    if (const char* last =
            FindLastEither(text.data() + seen, text.data() + text.size(), '\n', '\n')) {
      Emit(Morsel::Kind::kRecords, last + 1 - text.data());
    }
    if (!has_rows_ || waiting().size() <= kMaxRecordBytes) return absl::OkStatus();

    // Such a line holds too many rows to pass for isolated damage.
    std::string reason =
        absl::StrCat(kRecordTooLong, "; set the format to 'json', which reads 'rows' from any");
    if (origin() == Origin::kFile) return LimitExceeded(reason);
    Emit(Morsel::Kind::kBad, kMaxSampleBytes, std::move(reason));
    Drop(waiting().size());
    abandoning_ = true;
    return absl::OkStatus();
  }

  void AbandonRecord() override { abandoning_ = true; }
  bool splits_at_every_line() const override { return true; }

  std::optional<std::string> Lead() const override {
    return abandoning_ ? std::nullopt : std::optional<std::string>("");
  }

  bool has_rows_;
  bool abandoning_ = false;
};

}  // namespace

std::unique_ptr<Splitter> CreateLineSplitter(const DecodeSpec& spec) {
  return std::make_unique<LineSplitter>(spec);
}

}  // namespace millrace
