// Planning and folding. aggregation_result.cc has the way out.

#include "core/execution/operators/aggregation.h"

#include <algorithm>
#include <utility>

#include "core/base/text/text.h"
#include "core/execution/expression/nodes.h"

namespace millrace {
namespace {

// A reading may give a parameter another value than its window has.
std::string ValuesOfParameters(const ParsedExpression& syntax, const Environment& environment) {
  std::string values;
  if (syntax.kind == ParsedExpression::Kind::kParameter)
    values = absl::StrCat(",", HashText(environment.parameters[syntax.text].Write()));
  for (const ParsedExpression& operand : syntax.operands)
    values += ValuesOfParameters(operand, environment);
  return values;
}

}  // namespace

AggregationSpec AggregationSpec::Read(Options& options) {
  AggregationSpec spec;
  if (options.Any("by").is_object()) {
    spec.keys = options.NamedTexts("by");
  } else {
    for (const std::string& name : options.Texts("by"))
      spec.keys.push_back({name, NameAsExpression(name)});
  }
  spec.aggregates = options.NamedTexts("agg");
  if (spec.keys.empty() && spec.aggregates.empty())
    options.Refuse("agg", "an object such as { n: 'count()' }");
  spec.parameters = options.Object("params");
  return spec;
}

Aggregation::Aggregation(const AggregationSpec& spec, const Schema& schema)
    : schema_(schema),
      time_column_(spec.time_column),
      for_window_(spec.for_window),
      environment_{spec.parameters} {
  slots_.push_back({.type = time_column_ ? schema.types()[*time_column_] : Type::kDate});
}

absl::StatusOr<std::unique_ptr<Aggregation>> Aggregation::Create(const AggregationSpec& spec,
                                                                 const Schema& schema) {
  std::unique_ptr<Aggregation> plan(new Aggregation(spec, schema));
  Shape visible;
  const auto add_named = [&](const std::string& name, Type type, ExprPtr expr) {
    plan->slots_.push_back({.type = type, .name = name, .expr = std::move(expr)});
    return plan->Show(plan->slots_.size() - 1, visible);
  };
  for (const NamedText& key : spec.keys) {
    MR_ASSIGN_OR_RETURN(plan->keys_.emplace_back(), Compile(key.text, schema, plan->environment_));
    MR_RETURN_IF_ERROR(add_named(key.name, plan->keys_.back()->type(), nullptr));
  }
  for (const NamedText& aggregate : spec.aggregates) {
    MR_ASSIGN_OR_RETURN(
        ExprPtr expr,
        plan->BindOverGroups(aggregate.text, visible, plan->environment_, /*condition=*/false));
    const Type type = expr->type();
    MR_RETURN_IF_ERROR(add_named(aggregate.name, type, std::move(expr)));
  }
  plan->sealed_ = spec.for_window;
  // A window's states are kept in journals, and so stay as they were asked for.
  if (plan->keyed() && !spec.for_window) plan->CountRowsInASum();
  return plan;
}

void Aggregation::CountRowsInASum() {
  const auto sum = std::ranges::find(kinds_, StateKind::kSum);
  if (sum == kinds_.end()) return;
  *sum = StateKind::kSumAndRowCount;
  const auto count = std::ranges::find(kinds_, StateKind::kRowCount);
  if (count == kinds_.end()) return;

  const size_t dropped = count - kinds_.begin();
  for (Slot& slot : slots_) {
    if (!slot.fingerprint.empty() && slot.measure == dropped) {
      slot.measure = sum - kinds_.begin();
      slot.reading.figure = Reading::Figure::kRows;
    }
    slot.measure -= slot.measure > dropped;
  }
  measures_.erase(measures_.begin() + (count - kinds_.begin()));
  kinds_.erase(count);
}

absl::Status Aggregation::Show(size_t slot, Shape& shape) const {
  shape.slots.push_back(slot);
  return shape.schema.Add(slots_[slot].name, slots_[slot].type);
}

absl::StatusOr<ExprPtr> Aggregation::BindOverGroups(std::string_view source, const Shape& visible,
                                                    Environment& environment, bool condition) {
  const auto resolve = [&](const ParsedExpression& syntax) -> absl::StatusOr<ExprPtr> {
    size_t slot = 0;
    if (syntax.kind == ParsedExpression::Kind::kCall) {
      MR_ASSIGN_OR_RETURN(slot, FigureSlot(source, syntax, environment));
    } else if (const std::optional<size_t> column = visible.schema.Find(syntax.text)) {
      slot = visible.slots[*column];
    } else if (schema_.Find(syntax.text)) {
      return BadExpression(
          source, syntax.offset,
          absl::StrCat(Quoted(syntax.text),
                       " is not a key, so it needs an aggregate around it, such as max(",
                       NameAsExpression(syntax.text), ")"));
    } else {
      return BadExpression(
          source, syntax.offset,
          absl::StrCat("unknown name ", Quoted(syntax.text),
                       Suggest(syntax.text, (condition ? visible.schema : schema_).names())));
    }
    return MakeColumn(slots_[slot].type, slot);
  };
  MR_ASSIGN_OR_RETURN(const ParsedExpression syntax, ParseExpression(source));
  const Binder binder(source, resolve, environment);
  return condition ? binder.BindAs(syntax, Type::kBool) : binder.Bind(syntax);
}

absl::StatusOr<size_t> Aggregation::FigureSlot(std::string_view source,
                                               const ParsedExpression& call,
                                               Environment& environment) {
  const std::string fingerprint = call.Fingerprint() + ValuesOfParameters(call, environment);
  const auto known = std::ranges::find(slots_, fingerprint, &Slot::fingerprint);
  if (known != slots_.end()) return known - slots_.begin();

  const Binder rows(source, schema_, environment);
  if (sealed_)
    return rows.Error(call, "the window does not keep this aggregate; add it to the window's agg");
  if (++figures_ > kMaxAggregates)
    return LimitExceeded("there are more aggregates than the limit of 4,096");
  MR_ASSIGN_OR_RETURN(AggregateCall bound, BindAggregateCall(rows, call));
  if (bound.per_second && !for_window_) return rows.Error(call, "rate() is only for windows");
  if (bound.state == StateKind::kDistinctValues && for_window_) {
    return rows.Error(
        call, "countDistinct() would keep every value in every slice; use approxDistinct()");
  }

  const auto shared = std::ranges::find_if(measures_, [&](const Measure& measure) {
    return measure.call.state_fingerprint == bound.state_fingerprint;
  });
  slots_.push_back({.type = bound.type,
                    .fingerprint = fingerprint,
                    .measure = static_cast<size_t>(shared - measures_.begin()),
                    .reading = bound.reading,
                    .per_second = bound.per_second});
  if (shared == measures_.end()) {
    kinds_.push_back(bound.state);
    measures_.push_back({.call = std::move(bound)});
  }
  return slots_.size() - 1;
}

void Aggregation::SetBatch(const Batch& batch, double arrival_time) {
  if (keyed()) {
    std::vector<Vector> keys;
    keys.reserve(keys_.size());
    for (const ExprPtr& key : keys_) keys.push_back(key->Evaluate(batch));
    finder_.SetKeys(std::move(keys), batch.size);
  }
  const double* times = time_column_ ? batch.numbers(*time_column_).data() : nullptr;
  if (times == nullptr && for_window_) {
    arrival_times_.assign(batch.size, arrival_time);
    times = arrival_times_.data();
  }
  for (auto& [call, label_hashes, input] : measures_) {
    input.batch = batch;
    if (call.argument != nullptr) input.values = call.argument->Evaluate(batch);
    input.order = call.order != nullptr ? call.order->Evaluate(batch).numbers : times;
    if (call.state == StateKind::kDistinctSketch && input.values.is_string()) {
      const StringDictionary& labels = *input.values.labels;
      input.label_hashes = label_hashes.Computed(
          input.values.labels, [&](uint32_t code) { return HashText(labels[code]); });
    }
  }
}

size_t Aggregation::Fold(Mask rows, AggregateHashTable& groups, GroupFinder::Admit admit) {
  const size_t offered = rows.Count();
  const uint32_t* found = nullptr;
  if (keyed()) {
    found = finder_.Find(groups, rows, admit);
  } else if (groups.size() == 0) {
    groups.FindOrAdd("");
    groups.FitStates();
  }
  for (size_t i = 0; i < measures_.size(); ++i)
    groups.states(i).Add(measures_[i].input, rows, found);
  return offered - rows.Count();
}

bool Aggregation::Fold(const Mask& rows, DirectGroups& groups) {
  const uint32_t* indices = finder_.indices();
  if (indices == nullptr || !groups.Cover(finder_.keys().front(), finder_.index_bound()))
    return false;
  for (size_t i = 0; i < measures_.size(); ++i)
    groups.states(i).Add(measures_[i].input, rows, indices);
  return true;
}

}  // namespace millrace
