// Numbers as people write them: 1,200.00, 1.200,50, 12,34,567, 1'200, -$95.50, (20.00), 20- or 12%.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/base/text/number_text.h"

namespace millrace {

// What one number's text shows by itself, with no knowledge of its input's decimal mark.
struct WrittenNumber {
  // Reads all of `text` in one pass. Addresses, versions, dates and telephone numbers are not
  // numbers. It may be called once, and `text` must outlive this.
  bool Read(std::string_view text);

  // For an ambiguous one: 1,234 becomes a thousand and more.
  void TakeMarkAsSeparator();

  // Correctly rounded.
  double ToDouble() const;

  // Every digit, as ParseNumber() reads them.
  std::string Plain() const;

  // Whether it has neither a fraction nor an exponent.
  bool is_integer() const { return fraction_digits == 0 && !has_exponent; }

  DecimalNumber leading;  // Its first 19 digits.
  std::string_view body;  // From its first digit or mark to its last digit.
  int64_t exponent = 0;
  int64_t fraction_digits = 0;
  char mark = '\0';        // The decimal mark that it has, or that its separators imply.
  bool ambiguous = false;  // The mark may as well separate thousands, as in 1,234.
  bool grouped = false;
  bool has_exponent = false;
  bool zero_padded = false;  // As 007 is, but not -007.
  bool is_amount = false;    // It has a currency, a percent sign, or a minus as accounts write it.
};

}  // namespace millrace
