#include "core/planner/sql/explain.h"

#include "absl/strings/str_join.h"
#include "core/base/text/number_text.h"
#include "core/base/text/text.h"
#include "core/base/time/time_format.h"
#include "core/planner/optimizer/passes.h"

namespace millrace::sql {
namespace {

constexpr std::string_view kComparisonSigns[] = {" < ", " <= ", " = ", " >= ", " > "};

class Explainer {
 public:
  Explainer(const Context& context, const Annotator& annotate)
      : context_(context), annotate_(annotate) {}

  void Add(const LogicalPlan& plan, size_t depth) {
    plan_ = &plan;
    std::string line = std::visit([this](const auto& op) { return this->Describe(op); }, plan.op);
    if (plan.exchange == Exchange::kByHash) line += " [shared among the workers by key]";
    if (annotate_) absl::StrAppend(&line, " [", annotate_(plan), "]");
    lines.push_back(std::string(2 * depth, ' ') + line);
    for (const LogicalPlan& input : plan.inputs) Add(input, depth + 1);
  }

  std::vector<std::string> lines;

 private:
  std::string Text(uint32_t column) const {
    const std::string& name = context_.column_names()[column];
    return name.empty() ? absl::StrCat("#", column) : name;
  }

  std::string Text(const SortKey& key) const {
    return absl::StrCat(Text(key.column), key.descending ? " DESC" : "",
                        key.nulls_first ? " NULLS FIRST" : "");
  }

  std::string Text(const LogicalJoin::Predicate& each) const {
    return absl::StrCat(Text(each.left), kComparisonSigns[static_cast<size_t>(each.comparison)],
                        Text(each.right));
  }

  static std::string Text(const Constant& value, Type type) {
    if (value.missing()) return "NULL";
    if (value.text) return Quoted(*value.text);
    if (type == Type::kBool) return value.number != 0 ? "true" : "false";
    if (type == Type::kDate) return FormatTime(value.number, "'%F %T%E'", {});
    return IsInteger(type) ? FormatInteger(*value.integer) : ShortestDigits(value.number);
  }

  std::string Text(const BoundExpression& node) const {
    using enum BoundExpression::Kind;
    const auto joined = [&](std::string_view glue) {
      return absl::StrCat("(", List(node.operands, glue), ")");
    };
    switch (node.kind) {
      case kColumn: return Text(node.column);
      case kConstant: return Text(node.value, node.type);
      case kCast: return Text(node.operands[0]);
      case kArithmetic: return joined(absl::StrCat(" ", node.name, " "));
      case kComparison: return joined(kComparisonSigns[static_cast<size_t>(node.comparison)]);
      case kAll: return joined(" AND ");
      case kAny: return joined(" OR ");
      case kNot: return "NOT " + Text(node.operands[0]);
      case kIsPresent: return absl::StrCat("(", Text(node.operands[0]), " IS NOT NULL)");
      case kIf: return "case" + joined(", ");
      case kIn: return "in" + Excerpt(joined(", "), 200);
      case kNow: return "now()";
      case kPosition: return "the row's place";
      default: return node.name + joined(", ");
    }
  }

  template <typename Items>
  std::string List(const Items& items, std::string_view glue = ", ") const {
    return absl::StrJoin(items, glue,
                         [this](std::string* out, const auto& item) { *out += this->Text(item); });
  }

  template <typename Items>
  std::string Clause(std::string_view words, const Items& items,
                     std::string_view glue = ", ") const {
    return items.empty() ? "" : absl::StrCat(words, List(items, glue));
  }

  std::string Describe(const LogicalScan& scan) const {
    std::vector<uint32_t> read = plan_->made;
    std::erase(read, kUnusedColumn);
    return absl::StrCat("Scan ", context_.catalog.tables[scan.table].name, Clause(": ", read));
  }

  std::string Describe(const LogicalFilter& filter) const {
    return "Filter " + Text(filter.condition);
  }

  std::string Describe(const LogicalProject& project) const {
    std::vector<std::string> columns;
    columns.reserve(project.columns.size());
    for (size_t i = 0; i < project.columns.size(); ++i) {
      const std::string name = Text(plan_->made[i]);
      const std::string text = Text(project.columns[i]);
      columns.push_back(name == text ? name : absl::StrCat(text, " AS ", name));
    }
    return "Project " + absl::StrJoin(columns, ", ");
  }

  std::string Describe(const LogicalAggregate& aggregate) const {
    return absl::StrCat("Aggregate",
                        Clause(" ", std::span(plan_->made).subspan(aggregate.keys.size())),
                        Clause(" by ", aggregate.keys),
                        aggregate.hop ? ", and merge the slices into hopping windows" : "");
  }

  std::string Describe(const LogicalSort& sort) const {
    std::string text = sort.keys.empty() ? "Keep the order" : "Sort";
    if (sort.limit != kNoLimit)
      text = absl::StrCat(sort.keys.empty() ? "Limit " : "Top ", sort.limit);
    return absl::StrCat(text, sort.offset > 0 ? absl::StrCat(" after ", sort.offset) : "",
                        Clause(" by ", sort.keys));
  }

  static std::string Describe(const LogicalValues& values) {
    return absl::StrCat("Values: ", values.rows.size());
  }

  std::string Describe(const LogicalJoin& join) const {
    constexpr std::string_view kKinds[] = {"Inner", "Left",       "Right",      "Full", "Semi",
                                           "Anti",  "Right semi", "Right anti", "Mark", "Scalar"};
    return absl::StrCat(
        kKinds[static_cast<size_t>(join.kind)], join.is_as_of ? " ASOF" : "", " join",
        Clause(" by hash of ", join.keys, " AND "), Clause(" by range of ", join.bounds, " AND "),
        Clause(" where ", join.conditions, " AND "), annotate_ ? "" : " [built on the second]");
  }

  std::string Describe(const LogicalOver& over) const {
    return absl::StrCat("Window ", List(plan_->made), Clause(" for each ", over.partition),
                        Clause(" by ", over.order));
  }

  static std::string Describe(const LogicalUnion& /*all*/) { return "Union all"; }
  static std::string Describe(const LogicalWindow& /*window*/) { return "Live window"; }
  static std::string Describe(const LogicalHop& /*hop*/) { return "Hop"; }

  const Context& context_;
  const Annotator& annotate_;
  const LogicalPlan* plan_ = nullptr;
};

}  // namespace

std::vector<std::string> Explain(const Context& context, const LogicalPlan& plan,
                                 const Annotator& annotate) {
  Explainer explainer(context, annotate);
  explainer.Add(plan, 0);
  return std::move(explainer.lines);
}

}  // namespace millrace::sql
