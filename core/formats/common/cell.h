#pragma once

#include <cstdint>
#include <string_view>

#include "core/base/text/plain_number.h"
#include "core/base/time/iso_time_reader.h"
#include "core/base/time/time_text.h"
#include "core/formats/common/date_number.h"
#include "core/formats/common/decode_spec.h"
#include "core/formats/common/exact_integer.h"
#include "core/vector/column.h"

namespace millrace {

// Is shown each value that goes through Cell::SetText(), which the usual ones do not.
class ValueObserver {
 public:
  virtual ~ValueObserver() = default;
  virtual void Observe(std::string_view text, char decimal, bool readable) = 0;
};

// Where a decoder puts one column's values.
struct Cell {
  // What a quick path may expect of a value.
  enum class Form : uint8_t { kNumber, kDate, kString, kInteger, kOther };

  // `column` is the storage, and must outlive it, as must `spec`.
  static Cell Create(const ColumnSpec& spec, Column& column);

  void SetMissing(size_t row) const {
    if (labels != nullptr) {
      codes[row] = kMissingCode;
    } else if (numbers != nullptr) {
      numbers[row] = kMissing;
    } else if (huge_integers != nullptr) {
      SetHugeInteger(row, std::nullopt);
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
      huge_integers != nullptr ? huge_integers[to] = huge_integers[from]
                               : integers[to] = integers[from];
      nulls[to] = nulls[from];
    }
  }

  // For a number or date column: as ReadPlainNumber(), in padded input.
  ABSL_ATTRIBUTE_ALWAYS_INLINE const char* SetPlainNumber(size_t row, const char* p,
                                                          char point) const {
    if (ABSL_PREDICT_FALSE(rescales)) return SetRescaledDate(row, p, point);
    const char* end = ReadPlainNumber(p, point, numbers[row]);
    // One test, since a reader may take dates and other numbers in no order.
    const bool is_unusual = end == nullptr || !IsPlainlyMilliseconds(numbers[row]);
    if (ABSL_PREDICT_FALSE(finds_unit & is_unusual)) return SetRescaledDate(row, p, point);
    return end;
  }

  // The same, for a date in any unit.
  const char* SetRescaledDate(size_t row, const char* p, char point) const;

  // For an integer column. A bad one is stored as missing.
  void SetInteger(size_t row, ExactInteger integer) const {
    integers[row] = integer.value;
    nulls[row] = !integer.present();
  }

  void SetHugeInteger(size_t row, std::optional<Int128> integer) const {
    huge_integers[row] = integer.value_or(0);
    nulls[row] = !integer;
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
    codes[row] = interns ? labels->InternPadded(text) : labels->AppendPadded(text);
  }

  // For any column. If the text is unreadable, stores missing and returns false.
  bool SetText(size_t row, std::string_view text, char decimal) const;

  double* numbers = nullptr;
  uint32_t* codes = nullptr;
  StringDictionary* labels = nullptr;
  bool interns = false;
  Form form = Form::kOther;
  bool finds_unit = false;  // It is a date whose unit is DateUnit::kAuto.
  // It is a date that is not in milliseconds. With `finds_unit` that is only a bet that the next
  // value is like the last, and changes no result.
  mutable bool rescales = false;
  IsoTimeReader iso_times;
  const ColumnSpec* spec = nullptr;
  int64_t* integers = nullptr;
  Int128* huge_integers = nullptr;
  uint8_t* nulls = nullptr;
  ValueObserver* observer = nullptr;
  bool shows_every_value = false;  // Its form is then kOther, whatever its type.
};

}  // namespace millrace
