#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "core/base/text/plain_number.h"
#include "core/base/time/time_text.h"
#include "core/formats/common/decode_spec.h"
#include "core/formats/common/exact_integer.h"
#include "core/vector/record_batch.h"

namespace millrace {

// Where a decoder puts one column's values.
struct Cell {
  // What a quick path may expect of a value.
  enum class Form : uint8_t { kNumber, kDate, kString, kInteger, kOther };

  void SetMissing(size_t row) const {
    if (labels != nullptr) {
      codes[row] = kMissingCode;
    } else if (numbers != nullptr) {
      numbers[row] = kMissing;
    } else {
      SetInteger(row, {});
    }
  }

  void Copy(size_t from, size_t to) const {
    if (labels != nullptr) {
      codes[to] = codes[from];
    } else if (numbers != nullptr) {
      numbers[to] = numbers[from];
    } else {
      integers[to] = integers[from];
      nulls[to] = nulls[from];
    }
  }

  // For an integer column. A bad one is stored as missing.
  void SetInteger(size_t row, ExactInteger integer) const {
    integers[row] = integer.value;
    nulls[row] = !integer.present();
  }

  // For an integer column: as ReadPlainInteger(), in padded input.
  const char* SetPlainInteger(size_t row, const char* p) const {
    nulls[row] = 0;
    return ReadPlainInteger(p, integers[row]);
  }

  // For a string column: the code to store for `text`.
  uint32_t AddLabel(std::string_view text) const {
    return interns ? labels->Intern(text) : labels->Append(text);
  }

  // For a string column: text that is not empty, and lies in padded input.
  ABSL_ATTRIBUTE_ALWAYS_INLINE void SetPaddedString(size_t row, std::string_view text) const {
    codes[row] = interns ? labels->InternPadded(text) : labels->Append(text);
  }

  // For any column. If the text is unreadable, stores missing and returns false.
  bool SetText(size_t row, std::string_view text, char decimal) const;

  double* numbers = nullptr;
  uint32_t* codes = nullptr;
  StringDictionary* labels = nullptr;
  bool interns = false;
  Form form = Form::kOther;
  int unit_shift = 0;
  IsoTimeReader iso_times;
  const ColumnSpec* spec = nullptr;
  int64_t* integers = nullptr;
  uint8_t* nulls = nullptr;
};

// Gathers rows into batches. A decoder sets every cell of row() and commits it;
// a row that it gives up on is just written over.
class RowBuilder {
 public:
  using Sink = std::function<void(const Batch&)>;

  // `spec` must outlive this.
  RowBuilder(const DecodeSpec& spec, Sink sink);

  size_t row() const { return row_; }
  size_t columns() const { return cells_.size(); }
  Cell& cell(size_t column) { return cells_[column]; }

  // The rows from row() on that can be set before a commit.
  size_t room() const { return kBatchRows - row_; }

  void Commit(size_t rows = 1) {
    row_ += rows;
    if (row_ == kBatchRows) Flush();
  }

  // Hands the committed rows to the sink.
  void Flush();

  // For the sink to call if it keeps the batch's dictionaries, which are then never cleared.
  void ShareDictionaries() { shared_.assign(cells_.size(), true); }

 private:
  RecordBatch staged_;
  std::vector<Cell> cells_;
  std::vector<uint64_t> rows_served_;  // By each column's present labels.
  std::vector<uint8_t> shared_;        // Whether those are.
  size_t row_ = 0;
  Sink sink_;
};

}  // namespace millrace
