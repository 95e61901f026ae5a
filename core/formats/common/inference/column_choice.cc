#include "core/formats/common/inference/column_choice.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "core/base/limits.h"

namespace millrace {
namespace {

using namespace sign;  // NOLINT(google-build-using-namespace): nearly every line here has one.
using Reach = ColumnWatch::Reach;
using Trait = Schema::Trait;

// Of a name in snake_case or camelCase.
std::vector<std::string> WordsOf(std::string_view name) {
  std::string spaced;
  for (size_t i = 0; i < name.size(); ++i) {
    if (i > 0 && absl::ascii_isupper(name[i]) && absl::ascii_islower(name[i - 1])) spaced += ' ';
    spaced += absl::ascii_isalpha(name[i]) ? absl::ascii_tolower(name[i]) : ' ';
  }
  return absl::StrSplit(spaced, ' ', absl::SkipEmpty());
}

// Whether its last word is one for a time. That may be followed by `unit`, but by no other.
bool NamesATime(std::string_view name, DateUnit unit) {
  constexpr std::string_view kLongUnits[] = {"sec", "milli", "micro", "nano"};
  constexpr std::string_view kWords[] = {"t",  "ts",    "time", "timestamp", "date",    "datetime",
                                         "at", "epoch", "unix", "created",   "updated", "modified"};
  const auto index = static_cast<size_t>(unit);
  std::vector<std::string> words = WordsOf(name);
  if (words.size() > 1 && (words.back() == kUnitNames[index] || words.back() == "utc" ||
                           words.back().starts_with(kLongUnits[index])))
    words.pop_back();
  return !words.empty() && std::ranges::count(kWords, words.back()) != 0;
}

// Stricter, since many a count or duration is the size of a spreadsheet's date.
bool NamesADate(std::string_view name) {
  constexpr std::string_view kWords[] = {"date", "day",      "datetime", "dt",
                                         "dob",  "yyyymmdd", "datum",    "fecha"};
  const std::vector<std::string> words = WordsOf(name);
  return !words.empty() &&
         (words.front() == "date" || std::ranges::count(kWords, words.back()) != 0) &&
         (words.size() == 1 || words.back() != "day");
}

Signs FirstOf(const ColumnGuess& guess) {
  return guess.first.empty() ? kZero : guess.first.front();
}

// Whether its name and all its values say that these numbers are days.
bool CountsDays(const ColumnGuess& guess, Signs against) {
  return guess.Has(kNumber) && !guess.Has(against | kCode) && NamesADate(guess.name);
}

// The ways in which a field can be read. Each is a type, or a few.
enum class Kind : uint8_t { kText, kBool, kNumber, kDate };

Kind KindOf(Signs signs) {
  if ((signs & kDigits) != 0) return Kind::kNumber;
  if ((signs & kAnyDate) != 0) return Kind::kDate;
  return (signs & kBool) != 0 ? Kind::kBool : Kind::kText;
}

Kind KindOf(Type type) {
  if (IsString(type)) return Kind::kText;
  if (type == Type::kBool) return Kind::kBool;
  return type == Type::kDate ? Kind::kDate : Kind::kNumber;
}

class Chooser {
 public:
  Chooser(const ColumnGuess& guess, const ColumnNeed& need, Typing typing)
      : guess_(guess), need_(need), typing_(typing) {}

  Type ChooseType() const {
    switch (guess_.stated ? KindAsStated(*guess_.stated) : KindAsNeeded()) {
      case Kind::kText: return TextType();
      case Kind::kBool: return Type::kBool;
      case Kind::kDate: return DateType();
      case Kind::kNumber: break;
    }
    return guess_.stated && IsInteger(*guess_.stated) && need_.type != Type::kDate ? *guess_.stated
                                                                                   : NumberType();
  }

  // A live column keeps its type, and is watched only for what else may change.
  ColumnWatch Watch(Type type) const {
    ColumnWatch watch{Reach::kUnusual, guess_.signs};
    if (guess_.stated) return {};
    if (type == Type::kDate && guess_.Has(kDayAndMonth) && !Pattern()) watch.reach = Reach::kEvery;
    if (type == Type::kDate && HasOnlyZeros()) return {Reach::kEvery, guess_.signs};
    if (typing_ != Typing::kFinite) return watch;

    const bool may_be_time = guess_.CountFirst(kAnyEpoch) > 0 || type == Type::kDate;
    if (guess_.first.empty() ||
        (guess_.first.size() < kFirstValues && (need_.ordered || may_be_time)))
      return {Reach::kEvery, guess_.signs & (kBlank | kZero)};
    const bool may_change = IsString(type) ? !guess_.Has(kDigits | kAnyText | kDate)
                                           : type == Type::kBool || guess_.Has(kDayAndMonth) ||
                                                 CountsDays(guess_, kNotCompactDate) ||
                                                 CountsDays(guess_, kNotSerialDate);
    if (may_change) watch.reach = Reach::kEvery;
    return watch;
  }

  Trait HowWritten(Type type) const {
    if (typing_ == Typing::kFinite && !need_.is_for_sql) return Trait::kNone;
    if (guess_.stated) return type == Type::kDate ? guess_.stated_trait : Trait::kNone;
    if (type == Type::kInteger || type == Type::kHugeInt) return Trait::kLongIntegers;
    if (type != Type::kDate || (FirstOf(guess_) & kOffset) != 0) return Trait::kNone;
    if (CountsDays(guess_, kNotCompactDate) || CountsDays(guess_, kNotSerialDate))
      return Trait::kClocks;
    if ((FirstOf(guess_) & kAnyDate) != 0)
      return guess_.Has(kTimeOfDay | kNumber) ? Trait::kClocks : Trait::kDays;
    constexpr Trait kOfUnits[] = {Trait::kSeconds, Trait::kMilliseconds, Trait::kMicroseconds,
                                  Trait::kNone};
    const std::optional<DateUnit> unit = UsualUnit(guess_);
    return unit ? kOfUnits[static_cast<size_t>(*unit)] : Trait::kNone;
  }

  // If just one order of day and month reads all that has been seen.
  std::optional<std::string> Pattern() const {
    if (guess_.Has(kNotDayFirst) == guess_.Has(kNotMonthFirst)) return std::nullopt;
    return DayAndMonthPattern(guess_.day_and_month, guess_.Has(kNotMonthFirst));
  }

 private:
  // As a feed's greeting may have, in place of a time.
  bool HasOnlyZeros() const { return guess_.first.empty() && guess_.Has(kZero); }

  bool orders() const { return need_.ordered && !need_.is_for_sql; }
  bool computes() const { return orders() || (need_.type && IsNumeric(*need_.type)); }

  Kind KindAsStated(Type stated) const {
    const bool converts = IsInteger(stated) || guess_.stated_whole;
    const bool takes_bool = need_.type == Type::kBool && KindOf(stated) == Kind::kNumber;
    return takes_bool || (converts && need_.type && IsString(*need_.type)) ? KindOf(*need_.type)
                                                                           : KindOf(stated);
  }

  Kind KindAsNeeded() const {
    if (need_.as_text) return Kind::kText;
    if (need_.type && IsNumeric(*need_.type)) return CountsTruths() ? Kind::kBool : NumberOrDate();
    const Kind usual = orders() ? KindForOrder() : KindOfValues();
    if (need_.type == Type::kBool)
      return guess_.Has(kBool) || !guess_.Has(kNotOneOrZero | kAnyText) ? Kind::kBool : usual;
    if (need_.type && need_.is_for_sql) return Kind::kText;
    // A date can be compared with a string, and a number cannot.
    if (need_.type) return usual == Kind::kDate || IsTime() ? usual : Kind::kText;
    // A live stream may yet be asked anything, so there only a key's digits are left as text.
    const bool stays_quoted = need_.verbatim && guess_.shape.quoted && !IsTime() &&
                              (typing_ != Typing::kLive || need_.matched);
    return stays_quoted && usual != Kind::kDate ? Kind::kText : usual;
  }

  // A live feed may begin with false in place of a number, and its type could not be taken back.
  bool CountsTruths() const {
    return guess_.Has(kBool) && !guess_.Has(kAnyValue & ~kBool) && need_.type != Type::kDate &&
           (typing_ != Typing::kLive || need_.is_for_sql);
  }

  Kind NumberOrDate() const {
    const size_t dates = guess_.CountFirst(kAnyDate);
    const size_t numbers = guess_.CountFirst(kDigits);
    return dates > numbers || (numbers == 0 && guess_.Has(kAnyDate)) ? Kind::kDate : Kind::kNumber;
  }

  // A few numbers among text are enough, since as text they would be ordered wrongly.
  Kind KindForOrder() const {
    const size_t typed = guess_.CountFirst(kDigits | kAnyDate) + guess_.Has(kZero);
    if (typed > 0 && 9 * typed >= guess_.CountFirst(kText | kBool)) return NumberOrDate();
    return guess_.Has(kAnyText | kDigits | kAnyDate) ? Kind::kText : KindOfValues();
  }

  Kind KindOfValues() const {
    Kind kind = Prevailing();
    if (typing_ == Typing::kFinite) {
      kind = KindOf(FirstOf(guess_));
      const bool mixes_times = kind == Kind::kDate || IsTime();
      const Signs own[] = {kAnyValue, kBool, kDigits, FirstOf(guess_) & kAnyDate};
      if (guess_.Has(kAnyValue & ~own[static_cast<size_t>(kind)] &
                     ~(mixes_times && !guess_.Has(kDayAndMonth) ? kNumber | kZero | kDate : 0)))
        return Kind::kText;
    } else if (typing_ == Typing::kLive) {
      // Only a great many values overrule the first, so that timing seldom can.
      const Kind first = KindOf(FirstOf(guess_));
      if (guess_.values < kFirstValues || 2 * CountOf(first) >= guess_.values) kind = first;
    }
    return kind == Kind::kBool && !guess_.Has(kNotNo) ? Kind::kText : kind;
  }

  uint64_t CountOf(Kind kind) const {
    const uint64_t counts[] = {guess_.values - guess_.bools - guess_.numbers - guess_.dates,
                               guess_.bools, guess_.numbers, guess_.dates};
    return counts[static_cast<size_t>(kind)];
  }

  Kind Prevailing() const {
    for (const Kind kind : {Kind::kNumber, Kind::kDate, Kind::kBool}) {
      if (CountOf(kind) >= guess_.values - (guess_.values / 10)) return kind;
    }
    return Kind::kText;
  }

  // Whether its numbers are times.
  bool IsTime() const {
    if (need_.is_for_sql && need_.type != Type::kDate) return false;
    if (CountsDays(guess_, kNotCompactDate) || CountsDays(guess_, kNotSerialDate)) return true;
    if (need_.type == Type::kDate && guess_.Has(kNumber) && !guess_.Has(kNotCompactDate))
      return true;
    if (need_.type == Type::kDate && typing_ == Typing::kLive && HasOnlyZeros()) return true;
    const std::optional<DateUnit> unit = UsualUnit(guess_);
    if (!unit || guess_.Has(kCode)) return false;
    // Milliseconds need no other evidence, since reading them as a date changes no value. But a
    // result would then show an id as one.
    const bool is_evident = unit == DateUnit::kMilliseconds && typing_ != Typing::kFinite &&
                            !need_.type && guess_.CountFirst(kAnyEpoch) == guess_.first.size();
    return is_evident || need_.type == Type::kDate || NamesATime(guess_.name, *unit);
  }

  bool KeepsFineDigits() const {
    return need_.matched && need_.type != Type::kDate && guess_.CountFirst(kFinerThanADate) > 0;
  }

  Type DateType() const {
    if (guess_.stated || need_.type == Type::kDate) return Type::kDate;
    const bool lacks_pattern = (FirstOf(guess_) & kDayAndMonth) != 0 && !Pattern();
    return (lacks_pattern || KeepsFineDigits()) && !computes() ? TextType() : Type::kDate;
  }

  Type NumberType() const {
    if (IsTime() && !KeepsFineDigits() && need_.type != Type::kInteger) return Type::kDate;
    // Codes of one length are in the same order as text.
    const bool sorts_as_text = need_.matched && !need_.type && std::has_single_bit(guess_.lengths);
    if (guess_.Has(kCode) && (!computes() || sorts_as_text || need_.is_for_sql)) return TextType();
    const bool is_long = guess_.Has(kPast53Bits) || need_.type == Type::kInteger ||
                         (guess_.stated_long && typing_ != Typing::kSample);
    if (!is_long || need_.type == Type::kDate) return Type::kNumber;
    if (!guess_.Has(kFraction | (guess_.stated ? kPast64Bits : kPast128Bits)))
      return guess_.Has(kPast64Bits) ? Type::kHugeInt : Type::kInteger;
    // No numeric type holds them all exactly. Text does, but has another order.
    const bool may_be_ordered = need_.ordered || (typing_ == Typing::kLive && !need_.matched);
    return computes() || (may_be_ordered && !HasVeryLongIds()) ? Type::kNumber : TextType();
  }

  // Such as must not be merged with their neighbours, though they are also ordered.
  bool HasVeryLongIds() const {
    if (typing_ == Typing::kLive && (FirstOf(guess_) & kPast128Bits) != 0) return true;
    return guess_.Has(kPast128Bits) && (need_.tells_apart || guess_.shape.quoted);
  }

  Type TextType() const {
    constexpr uint64_t kFewKeys = 64 * kKiB;
    const uint64_t repeats = guess_.values - guess_.distinct;
    const bool rarely_repeats = guess_.values >= 100 && repeats <= guess_.values / 20;
    // Among n values drawn from k, about n² / 2k are repeats.
    const bool has_few_keys =
        need_.matched && repeats > 1 && guess_.values * guess_.values / (2 * repeats) <= kFewKeys;
    return rarely_repeats && !has_few_keys ? Type::kText : Type::kCategory;
  }

  const ColumnGuess& guess_;
  const ColumnNeed& need_;
  Typing typing_;
};

// A column that starts with a number too small for a time, as an uptime does, counts milliseconds.
void ChooseUnit(const ColumnGuess& guess, Json& options) {
  const Signs first = FirstOf(guess);
  const bool is_compact = (first & kNotCompactDate) == 0;
  if (CountsDays(guess, kNotSerialDate)) {
    options.Set("unit", "serial");
  } else if ((first & kNumber) != 0 && (first & kAnyEpoch) == 0 && !is_compact) {
    options.Set("unit", "ms");
  }
}

// That of a live column stands, as its type does, except that days can turn out to have times.
void SetTrait(const ColumnGuess& guess, Trait seen, const ColumnChoice* standing,
              ColumnChoice& choice) {
  const bool may_change =
      standing == nullptr || (standing->trait == Trait::kDays && guess.Has(kAnyValue));
  choice.trait = may_change ? seen : standing->trait;
  if (choice.trait == Trait::kDays && !guess.stated && choice.watch.reach != Reach::kEvery)
    choice.watch = {.reach = Reach::kEvery, .known = guess.signs, .only_for_clocks = true};
}

// Where both marks have shown, each value is read as it shows.
void ChooseMark(const ColumnGuess& guess, Json& options) {
  if (guess.Has(kShowsComma) == guess.Has(kShowsPoint)) return;
  if (guess.Has(kShowsComma | kMarkInDoubt))
    options.Set("decimal", guess.Has(kShowsComma) ? "," : ".");
}

}  // namespace

void ColumnNeed::Add(const ColumnNeed& other) {
  // A field used both as text and as a number can only be checked as the number.
  const auto rank = [](const std::optional<Type>& each) {
    constexpr Type kRising[] = {Type::kCategory, Type::kBool, Type::kNumber, Type::kInteger,
                                Type::kDate};
    return each ? std::ranges::find(kRising, *each) - kRising : -1;
  };
  if (rank(other.type) > rank(type)) type = other.type;
  ordered |= other.ordered;
  matched |= other.matched;
  tells_apart |= other.tells_apart;
  is_for_sql |= other.is_for_sql;
  verbatim &= other.verbatim;
}

ColumnChoice ChooseColumn(const ColumnGuess& guess, const ColumnNeed& need, Typing typing,
                          const ColumnChoice* earlier) {
  const Chooser chooser(guess, need, typing);
  ColumnChoice choice;
  const bool was_typed = earlier != nullptr && earlier->trait != Trait::kUntyped;
  const bool stands = was_typed && typing == Typing::kLive;
  if (!stands && !guess.stated && !guess.Has(kAnyValue)) {
    // A word such as NA is text if nothing else comes, which only a finite input can take back.
    const bool is_text = typing == Typing::kFinite && guess.Has(kBlank) && !need.ordered &&
                         IsString(need.type.value_or(Type::kText));
    choice.type = need.type == Type::kDate ? Type::kDate : Type::kCategory;
    choice.trait = is_text ? Trait::kNone : Trait::kUntyped;
    choice.watch = {Reach::kEvery, guess.signs};
  } else {
    choice.type = chooser.ChooseType();
    if (stands || (was_typed && IsString(choice.type) && IsString(earlier->type)))
      choice.type = earlier->type;
    choice.watch = chooser.Watch(choice.type);
    SetTrait(guess, chooser.HowWritten(choice.type), stands ? earlier : nullptr, choice);
  }

  choice.options = Json::Object({{"type", TypeName(choice.type)}});
  if (!guess.path.empty()) choice.options.Add("path", guess.path);
  if (choice.type == Type::kDate) {
    const bool has_unit =
        stands && (earlier->watch.reach != Reach::kEvery || earlier->watch.only_for_clocks);
    if (!has_unit && guess.stated != Type::kDate) ChooseUnit(guess, choice.options);
    const std::optional<std::string> pattern = chooser.Pattern();
    if (pattern && (FirstOf(guess) & kDayAndMonth) != 0) choice.options.Set("pattern", *pattern);
    for (const std::string_view settled : {"unit", "pattern"}) {
      if (stands && !earlier->options[settled].is_null())
        choice.options.Set(settled, earlier->options[settled]);
    }
  } else if (IsNumeric(choice.type)) {
    ChooseMark(guess, choice.options);
  } else if (IsString(choice.type) && (FirstOf(guess) & kDayAndMonth) != 0 && !need.as_text) {
    choice.trait = Trait::kDayAndMonth;
  }
  // An id must not be merged with its neighbour, though it came too late to set the type.
  if (choice.type == Type::kNumber) {
    const bool is_key = need.matched && !need.type && !need.ordered;
    if ((guess.stated_long && !guess.Has(kPast64Bits)) || (is_key && typing == Typing::kLive)) {
      choice.options.Set("exact", true);
    } else {
      choice.watch.counts_spoilt = typing == Typing::kLive;
    }
  }
  return choice;
}

ColumnChoice CompleteColumn(const ColumnGuess& guess, Json options, bool has_marks) {
  const Type type = TypeNamed(options["type"].text());
  ColumnChoice choice{std::move(options), type};
  if (type == Type::kDate && choice.options["unit"].is_null() &&
      choice.options["pattern"].is_null()) {
    // Only the first value has a say.
    if (guess.first.empty()) {
      if (guess.stated != Type::kDate)
        choice.watch = {Reach::kEvery, guess.signs & (kBlank | kZero)};
    } else {
      ChooseUnit({.name = guess.name, .signs = guess.first[0], .first = {guess.first[0]}},
                 choice.options);
    }
  } else if (type != Type::kDate && IsNumeric(type) && has_marks &&
             choice.options["decimal"].is_null()) {
    ChooseMark(guess, choice.options);
    choice.watch = {Reach::kUnusual, guess.signs | ~kAnyMark};
  }
  return choice;
}

std::optional<DateUnit> UsualUnit(const ColumnGuess& guess) {
  if (guess.first.empty() || 4 * guess.CountFirst(kAnyEpoch | kDate) < 3 * guess.first.size())
    return std::nullopt;
  for (const Signs signs : guess.first) {
    if ((signs & kAnyEpoch) != 0)
      return static_cast<DateUnit>(std::countr_zero(signs & kAnyEpoch) -
                                   std::countr_zero(kSeconds));
  }
  return std::nullopt;
}

}  // namespace millrace
