#include "core/base/text/written_number.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/base/text/text.h"

namespace millrace {
namespace {

// Each has a space on both sides.
constexpr std::string_view kCurrencyWords =
    " USD EUR GBP JPY CHF CAD AUD NZD CNY RMB HKD SGD TWD KRW INR PKR IDR MYR THB VND SEK NOK DKK "
    "ISK PLN CZK HUF RON BGN RUB UAH ILS AED SAR EGP ZAR NGN KES BRL MXN ARS CLP BTC "
    "kr Kr Rs Rp Fr Ft TL lei zł Kč руб грн лв 元 円 원 ฿ ￥ ￡ ";

// These also start names, as in PHP 8 and COP26, so they count only with cents or separators.
constexpr std::string_view kDoubtfulCurrencyWords = " PHP COP PEN TRY RM ";

char OtherMark(char mark) { return mark == '.' ? ',' : '.'; }

class WrittenNumberReader {
 public:
  WrittenNumberReader(std::string_view text, WrittenNumber& out)
      : p_(text.data()), end_(p_ + text.size()), out_(out) {}

  bool Read() {
    while (!AtBody()) {
      // Accounts write nothing as "$ -".
      if (p_ == end_) return has_currency_ && dashed_ && !doubtful_ && !in_brackets_ && Zero();
      if (!Prefix()) return false;
    }
    if (!Body()) return false;
    while (p_ != end_) {
      if (!Suffix()) return false;
    }
    const bool like_money = out_.grouped || out_.ambiguous || out_.fraction_digits == 2;
    if (in_brackets_ || (doubtful_ && !like_money)) return false;
    return out_.is_amount || groups_ < 3 || !IsAddressOrTelephone();
  }

 private:
  char Peek(ptrdiff_t ahead = 0) const { return end_ - p_ > ahead ? p_[ahead] : '\0'; }
  static bool IsMark(char c) { return c == '.' || c == ','; }
  bool AtBody() const { return IsDigit(Peek()) || (IsMark(Peek()) && IsDigit(Peek(1))); }

  bool Take(char c) {
    const bool found = Peek() == c;
    p_ += found;
    return found;
  }

  bool Take(std::string_view text) {
    const bool found = std::string_view(p_, end_).starts_with(text);
    if (found) p_ += text.size();
    return found;
  }

  // The bytes of the space that is next. U+2000 to U+200F are spaces and marks of direction.
  int SpaceBytes() const {
    if (Peek() == ' ') return 1;
    if (Peek() == '\xC2') return Peek(1) == '\xA0' ? 2 : 0;
    const bool wide =
        Peek() == '\xE2' && Peek(1) == '\x80' && ((Peek(2) & 0xF0) == 0x80 || Peek(2) == '\xAF');
    return wide ? 3 : 0;
  }

  bool Space() {
    const int bytes = SpaceBytes();
    p_ += bytes;
    return bytes > 0;
  }

  bool Dash() { return Take('-') || (Peek() == '\xE2' && (Take("−") || Take("–"))); }

  bool Sign(bool negative) {
    out_.leading.negative = negative;
    return !std::exchange(has_sign_, true);
  }

  bool Zero() {
    out_.leading.negative = false;
    return true;
  }

  bool Prefix() {
    if (Dash()) {
      dashed_ = true;
      return Sign(true);
    }
    if (Take('+')) return Sign(false);
    if (Take('(')) {
      in_brackets_ = out_.is_amount = true;
      return Sign(true);
    }
    return Space() || (!has_currency_ && Currency());
  }

  bool Suffix() {
    if (Space()) return true;
    out_.is_amount = true;
    if (Take(')')) return std::exchange(in_brackets_, false);
    if (Dash()) return Sign(true);
    if (std::exchange(has_unit_behind_, true)) return false;
    return Take('%') ? !has_currency_ : Currency();
  }

  bool Currency() {
    has_currency_ = out_.is_amount = true;
    if (Take('$') || Take("£") || Take("¥")) return true;
    // U+20A0 to U+20BF, among which are the euro and the rupee.
    if (Peek() == '\xE2' && Peek(1) == '\x82' && (Peek(2) & 0xE0) == 0xA0) {
      p_ += 3;
      return true;
    }
    const char* const start = p_;
    while (absl::ascii_isupper(Peek()) && p_ - start < 3) ++p_;
    if (p_ != start && (Take('$') || Take("¥"))) return true;  // As in US$ and R$.
    while (absl::ascii_isalpha(Peek()) ||
           (!absl::ascii_isascii(Peek()) && Peek() != '\xE2' && SpaceBytes() == 0))
      ++p_;
    const std::string_view word(start, p_);
    if (word.empty()) return false;
    if (!absl::ascii_isupper(word.back())) Take('.');  // As in Rs. and kr.
    if (IsAmong(word, kCurrencyWords)) return true;
    doubtful_ = true;
    return IsAmong(word, kDoubtfulCurrencyWords);
  }

  // Returns how many there were.
  ptrdiff_t Digits() {
    const char* p = p_;
    uint64_t digits = out_.leading.digits;
    for (; p != end_ && IsDigit(*p); ++p) {
      if (digits < kIntegerPowers[18]) {
        digits = (digits * 10) + (*p - '0');
      } else {
        ++dropped_digits_;
      }
    }
    out_.leading.digits = digits;
    return p - std::exchange(p_, p);
  }

  // Takes one that a digit follows, if `wanted` is zero or is its kind. Returns its kind, or zero.
  char Separator(char wanted) {
    char kind = Peek();
    int bytes = 1;
    if (!IsMark(kind) && kind != '\'') {
      const bool curly = kind == '\xE2' && Peek(1) == '\x80' && Peek(2) == '\x99';
      bytes = curly ? 3 : SpaceBytes();
      kind = curly ? '\'' : ' ';
    }
    if (bytes == 0 || !IsDigit(Peek(bytes)) || (wanted != '\0' && kind != wanted)) return '\0';
    p_ += bytes;
    return kind;
  }

  bool Body() {
    const char* const start = p_;
    const ptrdiff_t first = Digits();
    const bool can_lead = first <= 3 && out_.leading.digits != 0;
    out_.zero_padded = first > 1 && *start == '0' && !has_sign_;

    separator_ = Separator('\0');
    if (separator_ != '\0') {
      ptrdiff_t last = Digits();
      bool threes = true;
      bool twos = first <= 2 && separator_ == ',';  // As in India: 12,34,567.
      for (groups_ = 1; Separator(separator_) != '\0'; ++groups_) {
        threes &= last == 3;
        twos &= last == 2;
        last = Digits();
      }
      if (groups_ == 1 && IsMark(separator_) && !IsMark(Peek())) {
        out_.mark = separator_;
        out_.fraction_digits = last;
        out_.ambiguous = can_lead && last == 3;
      } else {
        if (!can_lead || *start == '0' || last != 3 || !(threes || twos)) return false;
        out_.grouped = true;
        if (IsMark(separator_)) out_.mark = OtherMark(separator_);
      }
    }
    out_.body = {start, p_};
    if (IsMark(Peek()) && !Fraction()) return false;
    if (!out_.grouped && (Peek() | 0x20) == 'e') Exponent();
    constexpr int64_t kFar = 100'000;  // Far past the range of a float64.
    out_.leading.power = static_cast<int>(
        std::clamp(out_.exponent + dropped_digits_ - out_.fraction_digits, -kFar, kFar));
    return true;
  }

  bool Fraction() {
    out_.mark = *p_++;
    out_.fraction_digits = Digits();
    out_.body = {out_.body.data(), p_};
    // In 12,- the dash stands for no cents.
    if (out_.fraction_digits == 0 && Dash()) {
      Dash();
      out_.is_amount = true;
    }
    return out_.mark != separator_;
  }

  void Exponent() {
    const bool negative = Peek(1) == '-';
    const int before = negative || Peek(1) == '+' ? 2 : 1;
    if (!IsDigit(Peek(before))) return;
    constexpr int64_t kFar = int64_t{1} << 40;  // More than any text has digits.
    int64_t exponent = 0;
    for (p_ += before; IsDigit(Peek()); ++p_)
      exponent = std::min((exponent * 10) + (*p_ - '0'), kFar);
    out_.exponent = negative ? -exponent : exponent;
    out_.has_exponent = true;
    out_.ambiguous = false;
    out_.body = {out_.body.data(), p_};
  }

  // For one of four groups or more, such as 192.168.100.200 or +34 612 345 678.
  bool IsAddressOrTelephone() const {
    if (out_.fraction_digits > 0 || (separator_ != '.' && separator_ != ' ')) return false;
    if (has_sign_) return !out_.leading.negative;
    if (separator_ != '.' || groups_ != 3) return false;
    // Only a private address is likely to be padded with zeros, which 1.200.000.000 is too.
    const uint64_t least = out_.body.starts_with("192.168.") ? 0 : 100;
    uint64_t rest = out_.leading.digits;
    for (; rest >= 1000; rest /= 1000) {
      if (rest % 1000 < least || rest % 1000 > 255) return false;
    }
    return rest <= 255;
  }

  const char* p_;
  const char* const end_;
  WrittenNumber& out_;
  int64_t dropped_digits_ = 0;
  size_t groups_ = 0;  // After the first.
  char separator_ = '\0';
  bool has_sign_ = false;
  bool dashed_ = false;
  bool in_brackets_ = false;
  bool has_currency_ = false;
  bool has_unit_behind_ = false;
  bool doubtful_ = false;
};

}  // namespace

bool WrittenNumber::Read(std::string_view text) {
  return !std::ranges::all_of(text, absl::ascii_isalpha) && WrittenNumberReader(text, *this).Read();
}

void WrittenNumber::TakeMarkAsSeparator() {
  mark = OtherMark(mark);
  fraction_digits = leading.power = 0;
  ambiguous = false;
  grouped = true;
}

double WrittenNumber::ToDouble() const {
  if (leading.is_short()) return leading.ToDouble();
  if (grouped || mark == ',') return ParseNumber(Plain()).value_or(kMissing);
  const double size = ParseNumber(body).value_or(kMissing);
  return leading.negative ? -size : size;
}

std::string WrittenNumber::Plain() const {
  std::string plain = leading.negative ? "-0" : "0";
  for (const char c : body.substr(0, body.find_first_of("eE"))) {
    if (IsDigit(c)) plain += c;
  }
  absl::StrAppend(&plain, "e", exponent - fraction_digits);
  return plain;
}

}  // namespace millrace
