#pragma once

#include <cstdint>
#include <string_view>

#include "core/formats/common/lines/usual_values.h"
#include "core/formats/json/json_values.h"

namespace millrace {

// A bet that the values at one place in records are written as a sample was.
class ExpectedValue {
 public:
  // Of no value at all.
  ExpectedValue() = default;

  // `place` is null if the value is not wanted.
  ExpectedValue(const PathNode* place, const char* sample, JsonValues& values);

  bool empty() const { return form_ == Form::kNone; }
  bool is_unwanted_array() const { return form_ == Form::kUnwantedArray; }

  // Gives the end of the value, or null if it has another form.
  inline const char* Read(const char* p, size_t row, JsonScanner& scanner) const;

  // For reading it in blocks. `before` must leave a probe room for a quote.
  UsualValue Usual(std::string_view before) const;

 private:
  enum class Form : uint8_t {
    kNone,
    kAny,
    kNumber,
    kEpoch,  // A date that is written as a number.
    kInteger,
    kUnwantedInteger,
    kUnwantedNumber,
    kUnwantedBool,
    kUnwantedArray,
    kQuotedNumber,  // This and the rest are in quotes.
    kQuotedEpoch,
    kQuotedInteger,
    kIsoTime,
    kString,
    kUnwantedString,
  };

  static Form FormOfUnwanted(const char* sample);
  static Form FormOf(const Cell& cell, const char* sample, const JsonValues& values);

  Form form_ = Form::kNone;
  Cell* cell_ = nullptr;
};

ABSL_ATTRIBUTE_ALWAYS_INLINE const char* ExpectedValue::Read(const char* p, size_t row,
                                                             JsonScanner& scanner) const {
  switch (form_) {
    case Form::kNone: return p;
    case Form::kNumber: return ReadPlainNumber(p, '.', cell_->numbers[row]);
    case Form::kQuotedNumber:
      return *p == '"' ? AfterQuote(ReadPlainNumber(p + 1, '.', cell_->numbers[row])) : nullptr;
    case Form::kEpoch: return ReadBareNumber(p, *cell_, row);
    case Form::kQuotedEpoch: return ReadQuotedNumber(p, *cell_, row);
    case Form::kInteger:
    case Form::kQuotedInteger: return ReadJsonInteger(p, *cell_, row);
    case Form::kIsoTime: return ReadIsoTime(p, *cell_, row);
    case Form::kString: return ReadPlainString(p, *cell_, row);
    case Form::kUnwantedString: return *p == '"' ? scanner.SkipString(p) : nullptr;
    case Form::kUnwantedInteger:
    case Form::kUnwantedNumber: return SkipUsualNumber(p);
    case Form::kUnwantedBool: return SkipUsualBool(p);
    case Form::kUnwantedArray:
    case Form::kAny: break;
  }
  return nullptr;
}

}  // namespace millrace
