#include "native/cli/output/printer.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "core/formats/common/output/encoder.h"
#include "native/base/terminal_text.h"
#include "native/cli/output/table_layout.h"

namespace millrace {
namespace {

class EncodingPrinter final : public Printer {
 public:
  EncodingPrinter(const Format& format, std::FILE* out) : format_(format), out_(out) {}

  absl::Status Print(const Result& result, size_t rows) override {
    MR_RETURN_IF_ERROR(Begin(result.schema));
    MR_RETURN_IF_ERROR(encoder_->Check(result.frame));
    for (size_t row = 0; row < rows;) {
      Messages parts;
      row += encoder_->WriteSome(result.frame, row, rows, parts);
      MR_RETURN_IF_ERROR(WriteAll(out_, parts));
    }
    return absl::OkStatus();
  }

  absl::Status Finish() override {
    if (format_.needs_schema) MR_RETURN_IF_ERROR(Begin(Schema()));
    Messages parts;
    if (encoder_ != nullptr) encoder_->End(parts);
    return WriteAll(out_, parts);
  }

 private:
  absl::Status Begin(const Schema& schema) {
    if (encoder_ != nullptr) return absl::OkStatus();
    encoder_ = Encoder::Create(
        format_, schema,
        {.disarms_formulas = true, .escape = isatty(fileno(out_)) != 0 ? ForTerminal : nullptr});
    Messages parts;
    encoder_->Begin(parts);
    return WriteAll(out_, parts);
  }

  const Format& format_;
  std::FILE* out_;
  std::unique_ptr<Encoder> encoder_;
};

class TablePrinter final : public Printer {
 public:
  explicit TablePrinter(std::FILE* out) : out_(out) {}

  absl::Status Print(const Result& result, size_t rows) override {
    layout_.Widen(result, rows);
    if (rows > 0) AppendHeading();
    for (size_t row = 0; row < rows; ++row) {
      absl::StrAppend(&text_, layout_.Row(result, row), "\n");
      if (text_.size() >= kDecodeBytes) MR_RETURN_IF_ERROR(Write());
    }
    return Write();
  }

  absl::Status Finish() override {
    AppendHeading();
    return Write();
  }

 private:
  absl::Status Write() { return WriteAll(out_, {std::exchange(text_, "")}); }

  void AppendHeading() {
    if (std::exchange(has_heading_, true) || layout_.width() == 0) return;
    absl::StrAppend(&text_, layout_.Heading(), "\n", layout_.Rule(), "\n");
  }

  std::FILE* out_;
  std::string text_;
  TableLayout layout_{/*digits=*/12};  // That many hide the noise of adding decimal fractions.
  bool has_heading_ = false;
};

}  // namespace

absl::Status WriteAll(std::FILE* out, const std::vector<std::string>& parts) {
  const auto written = [&](const std::string& part) {
    return std::fwrite(part.data(), 1, part.size(), out) == part.size();
  };
  if (std::ranges::all_of(parts, written) && std::fflush(out) == 0) return absl::OkStatus();
  return errno == EPIPE
             ? Closed("the output was closed")
             : BadInput("cannot write the output: ", std::generic_category().message(errno));
}

std::unique_ptr<Printer> Printer::Create(std::string_view format, std::FILE* out) {
  if (format == "table") return std::make_unique<TablePrinter>(out);
  return std::make_unique<EncodingPrinter>(*Format::Find(format), out);
}

}  // namespace millrace
