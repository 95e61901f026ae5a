#include "core/formats/logs/logfmt_parser.h"

#include "core/base/simd/byte_probe.h"

namespace millrace {
namespace {

// A line's pairs are kept until it has proved sound, so that a bad one leaves no trace.
class LogfmtParser final : public RecordParser {
 public:
  const char* Parse(const char* p, const char* /*end*/) override {
    const char* const line_feed = FindAnyOf(p, '\n');
    const std::string_view line = LineUpTo(p, line_feed);
    pairs_.clear();
    BeginScratch(line.size());
    const LogfmtShape shape = ReadLogfmt(line, /*has_flags=*/true, [&](const LogPair& pair) {
      std::string_view& value = pairs_.emplace_back(pair).value;
      if (!pair.is_unescaped) return;
      scratch_.Append(value);
      value = scratch_.view().substr(scratch_.size() - value.size());
    });
    return shape.pairs > 0 && shape.pairs >= shape.words && !shape.has_open_quote ? line_feed + 1
                                                                                  : nullptr;
  }

  std::string Explain(std::string_view line) override {
    return ShapeOfLogfmt(line).has_open_quote ? "a quoted value is not closed"
                                              : "not a line of key=value pairs";
  }

  bool has_pairs() const override { return true; }

  void VisitPairs(LogPairVisitor visit) const override {
    for (const LogPair& pair : pairs_) visit(pair);
  }

 private:
  std::vector<LogPair> pairs_;
};

}  // namespace

std::unique_ptr<RecordParser> CreateLogfmtParser(const DecodeSpec& /*spec*/) {
  return std::make_unique<LogfmtParser>();
}

}  // namespace millrace
