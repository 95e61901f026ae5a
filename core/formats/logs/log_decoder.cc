#include "core/formats/logs/log_decoder.h"

#include "absl/container/flat_hash_map.h"
#include "core/formats/common/lines/plain_lines.h"
#include "core/formats/common/value_text.h"
#include "core/formats/json/row_filler.h"
#include "core/formats/logs/log_records.h"
#include "core/formats/logs/log_time.h"
#include "core/formats/logs/message_pairs.h"

namespace millrace {
namespace {

// A log's keys are flat, so a path is only another way to spell one.
std::string KeyOfPath(const JsonPath& path) {
  std::string key;
  for (const PathStep& step : path.steps) {
    const auto* name = std::get_if<std::string>(&step);
    name != nullptr ? absl::StrAppend(&key, key.empty() ? "" : ".", *name)
                    : absl::StrAppend(&key, "[", std::get<uint32_t>(step), "]");
  }
  return key;
}

bool MayBeColumn(const LogPair& pair) {
  return pair.is_listed && pair.key.size() <= kMaxInferredNameBytes;
}

class LogDecoder final : public Decoder {
 public:
  LogDecoder(std::unique_ptr<RecordParser> parser, const DecodeSpec& spec, RowBuilder& rows,
             RejectLog& rejects)
      : parser_(std::move(parser)),
        spec_(spec),
        rows_(rows),
        rejects_(rejects),
        filler_(rows),
        message_(parser_->FindField(MessagePairs::kField)) {
    const bool gains = spec.openness == Openness::kGaining;
    gains_pairs_ = gains && (parser_->has_pairs() || message_);
    std::vector<bool> wanted(parser_->fields().size());
    for (uint32_t column = 0; column < spec.columns.size(); ++column) {
      const std::string key = KeyOfPath(spec.columns[column].paths.front());
      if (const std::optional<size_t> field = parser_->FindField(key)) {
        fields_.push_back({column, *field, &rows.cell(column)});
        wanted[*field] = true;
        gains_pairs_ &= field != message_ || !spec.columns[column].covers_inside;
      } else {
        by_key_[key].push_back(column);
        absent_.push_back(&rows.cell(column));
        reads_pairs_ |= parser_->has_pairs() ||
                        (message_ && key.starts_with(absl::StrCat(MessagePairs::kField, ".")));
      }
    }
    lacks_fields_ = gains && std::ranges::count(wanted, false) > 0;
    parser_->SetWanted(wanted);
    if (const std::optional<size_t> time = parser_->FindField("time");
        spec.format->name == "text" && time && wanted[*time]) {
      time_ = time;
      rows.ReadWrappers();
    }
  }

  void Decode(const Morsel& morsel) override {
    parser_->SetLatestTime(morsel.file.modified_ms);
    ForEachLogRecord(
        *parser_, morsel.text, [this](std::string_view record) { StoreRecord(record); },
        [this](std::string_view line, LineFault fault) { Reject(line, fault); });
  }

 private:
  struct Binding {
    uint32_t column;
    size_t field;
    Cell* cell;
    AccessTimeReader access_times;
  };

  ABSL_ATTRIBUTE_ALWAYS_INLINE void StoreRecord(std::string_view record) {
    const size_t row = rows_.row();
    const std::string_view* const values = parser_->values().data();
    for (Binding& binding : fields_) {
      // One load of both halves would wait for the parser's two stores to settle.
      const std::string_view text(values[binding.field].data(), values[binding.field].size());
      if (ABSL_PREDICT_FALSE(text.empty())) {
        StoreMissing(binding, record);
      } else if (ABSL_PREDICT_FALSE(general_only_ || !StoreUsual(binding, text, row))) {
        StoreText(binding.column, text, record);
      }
    }
    if (ABSL_PREDICT_FALSE(reads_pairs_ || gains_pairs_ || lacks_fields_)) {
      StorePairs(record);
    } else {
      for (const Cell* cell : absent_) cell->SetMissing(row);
    }
    rows_.Commit();
  }

  // A line that has no time of its own has its wrapper's.
  void StoreMissing(const Binding& binding, std::string_view record) {
    const std::string_view time = rows_.provenance()[Provenance::kTime];
    binding.field == time_ && !time.empty() ? StoreText(binding.column, time, record)
                                            : binding.cell->SetMissing(rows_.row());
  }

  ABSL_ATTRIBUTE_ALWAYS_INLINE bool StoreUsual(Binding& binding, std::string_view text,
                                               size_t row) const {
    Cell& cell = *binding.cell;
    const char* const end = text.data() + text.size();
    switch (cell.form) {
      case Cell::Form::kString: cell.SetPaddedString(row, text); return true;
      case Cell::Form::kInteger: return cell.SetPlainInteger(row, text.data()) == end;
      case Cell::Form::kDate:
        if (binding.access_times.Read(text, cell.numbers[row])) return true;
        if (text.size() > 4 && text[4] == '-')
          return cell.iso_times.Read(text.data(), cell.numbers[row]) == end;
        [[fallthrough]];
      case Cell::Form::kNumber:
        return spec_.decimal != ',' && cell.spec->decimal != ',' &&
               cell.SetPlainNumber(row, text.data(), '.') == end;
      default: return false;
    }
  }

  void StoreText(uint32_t column, std::string_view text, std::string_view record) {
    const Cell& cell = rows_.cell(column);
    const char decimal = spec_.decimal != kAuto ? spec_.decimal : kLikelyPoint;
    if (!cell.SetText(rows_.row(), text, decimal))
      rejects_.BadValue(record, column, text, WhyUnreadable(text, *cell.spec, decimal));
  }

  void StorePairs(std::string_view record) {
    if (lacks_fields_) rows_.NoteNovelty();
    filler_.Begin(rows_.row());
    for (const Binding& binding : fields_) filler_.Claim(binding.column);
    const auto store = [&](const LogPair& pair) {
      const auto found = by_key_.find(pair.key);
      if (found == by_key_.end()) {
        if (gains_pairs_ && MayBeColumn(pair)) rows_.NoteNovelty();
        return;
      }
      for (const uint32_t column : found->second) {
        filler_.Claim(column);
        Binding binding{column, 0, &rows_.cell(column)};
        if (pair.value.data() == nullptr) {
          binding.cell->SetMissing(rows_.row());
        } else if (general_only_ || pair.value.empty() ||
                   !StoreUsual(binding, pair.value, rows_.row())) {
          StoreText(column, pair.value, record);
        }
      }
    };
    parser_->VisitPairs(store);
    if (message_ && (reads_pairs_ || MessagePairs::MayBeStructured(parser_->values()[*message_])))
      message_pairs_.Visit(parser_->values()[*message_], store);
    filler_.Finish();
  }

  // As among JSON lines, a stack trace is no sign that the format is wrong.
  void Reject(std::string_view line, LineFault fault) {
    if (fault == LineFault::kNotUtf8) return rejects_.BadLine(line, kNotUtf8);
    const std::string_view text = LineUpTo(line.data(), &line.back());
    const std::string reason = parser_->Explain(text);
    MayContinueEntry(text) ? rejects_.PlainLine(line, reason) : rejects_.BadLine(line, reason);
  }

  std::unique_ptr<RecordParser> parser_;
  const DecodeSpec& spec_;
  RowBuilder& rows_;
  RejectLog& rejects_;
  RowFiller filler_;
  MessagePairs message_pairs_;

  std::optional<size_t> message_;  // These two are fields.
  std::optional<size_t> time_;
  std::vector<Binding> fields_;
  std::vector<const Cell*> absent_;  // Of the other columns, which only a pair can fill.
  absl::flat_hash_map<std::string, std::vector<uint32_t>> by_key_;
  bool reads_pairs_ = false;
  bool gains_pairs_ = false;
  bool lacks_fields_ = false;
};

}  // namespace

std::unique_ptr<Decoder> CreateLogDecoder(std::unique_ptr<RecordParser> parser,
                                          const DecodeSpec& spec, RowBuilder& rows,
                                          RejectLog& rejects) {
  return std::make_unique<LogDecoder>(std::move(parser), spec, rows, rejects);
}

void FindLogFields(RecordParser& parser, const DecodeSpec& spec, const Morsel& morsel,
                   Survey& survey) {
  survey.found.format = spec.format;
  for (const LogField& field : parser.fields()) {
    ColumnGuess& guess = survey.Field(field.name);
    guess.shape.scalar = true;
    guess.stated = field.type;
  }
  const std::optional<size_t> message = parser.FindField(MessagePairs::kField);
  if (!parser.has_pairs() && !message) return;

  const auto add = [&](const LogPair& pair) {
    if (!MayBeColumn(pair) || survey.fields().size() >= kMaxInferredPlaces) return;
    ColumnGuess::Shape& shape = survey.Field(pair.key, message ? MessagePairs::kField : "").shape;
    if (pair.value.data() != nullptr && !std::exchange(shape.scalar, true))
      shape.quoted = pair.is_quoted;
  };
  MessagePairs message_pairs;
  const auto on_record = [&](std::string_view /*record*/) {
    parser.VisitPairs(add);
    if (message && MessagePairs::MayBeStructured(parser.values()[*message]))
      message_pairs.Visit(parser.values()[*message], add);
  };
  PaddedBuffer scratch;
  ForEachLogRecord(parser, PlainLines(morsel.text, scratch), on_record,
                   [](std::string_view /*line*/, LineFault /*fault*/) {});
}

}  // namespace millrace
