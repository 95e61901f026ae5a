#include "core/planner/sql/union_binder.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "core/base/text/text.h"
#include "core/planner/sql/casts.h"
#include "core/planner/sql/coercion.h"

namespace millrace::sql {
namespace {

// For a column that only other sides have. It has no name.
Scope::Column AbsentColumn(size_t offset) { return {.value = NullOf(SqlType::kNull, offset)}; }

// Puts each side's columns in the order in which their names first come.
void AlignByName(Context& context, const Query& query, std::span<Relation> sides) {
  absl::flat_hash_map<std::string, size_t> places;
  for (const Relation& side : sides) {
    for (const Scope::Column& column : side.scope.columns)
      places.try_emplace(absl::AsciiStrToLower(column.name), places.size());
  }
  if (places.size() > kMaxColumns) {
    context.Mistake(query.terms[1].offset, "the sides of UNION ALL BY NAME have too many columns");
    return;
  }
  for (size_t i = 0; i < sides.size(); ++i) {
    const size_t offset = query.terms[i].offset;
    std::vector<Scope::Column> aligned(places.size(), AbsentColumn(offset));
    for (Scope::Column& column : sides[i].scope.columns) {
      Scope::Column& place = aligned[places.at(absl::AsciiStrToLower(column.name))];
      if (!place.name.empty())
        context.Mistake(offset, "BY NAME cannot match ", Quoted(column.name),
                        ", which comes twice");
      place = std::move(column);
    }
    sides[i].scope.columns = std::move(aligned);
    for (Scope::OpenTable& open : sides[i].scope.open) open.end.reset();
  }
}

// Whether its star may yet stand for more columns, and it is known where those would go.
bool MayGrow(const Context& context, const Scope& scope) {
  if (scope.open.size() != 1 || !scope.open.front().end) return false;
  return context.is_live ||
         context.catalog.tables[scope.open.front().table].info.awaits_first_record;
}

// One stream is bound to show a field before another does, so those yet to come are null.
void AlignByPlace(Context& context, const Query& query, std::span<Relation> sides) {
  const auto width_of = [](const Relation& side) { return side.scope.columns.size(); };
  const size_t widest = width_of(*std::ranges::max_element(sides, {}, width_of));
  for (size_t i = 0; i < sides.size(); ++i) {
    Scope& scope = sides[i].scope;
    const size_t offset = query.terms[i].offset;
    if (MayGrow(context, scope)) {
      size_t& end = *scope.open.front().end;
      const size_t lacking = widest - scope.columns.size();
      scope.columns.insert(scope.columns.begin() + static_cast<ptrdiff_t>(end), lacking,
                           AbsentColumn(offset));
      end += lacking;
    }
    // While only the uses of fields are sought, a star may stand for more.
    if (scope.columns.size() != width_of(sides[0]) && context.uses == nullptr)
      context.Mistake(offset,
                      "each side of UNION ALL must give as many columns: ", width_of(sides[0]),
                      ", not ", scope.columns.size());
    scope.columns.resize(width_of(sides[0]), AbsentColumn(offset));
  }
}

// The order of a stream's fields is an accident of its first records, which nobody may have seen.
void CheckOrderOfFields(Context& context, const Query& query, std::span<const Relation> sides) {
  absl::flat_hash_map<std::string_view, std::pair<size_t, size_t>> firsts;  // Side and place.
  for (size_t i = 0; i < sides.size(); ++i) {
    const Scope& scope = sides[i].scope;
    for (size_t place = 0; place < scope.columns.size() && !scope.open.empty(); ++place) {
      const Scope::Column& column = scope.columns[place];
      if (!column.is_starred) continue;
      const auto [first_side, first_place] =
          firsts.try_emplace(column.name, i, place).first->second;
      if (first_side != i && first_place != place)
        context.Mistake(query.terms[i].offset, "the sides of UNION ALL have ", Quoted(column.name),
                        " in different places; write UNION ALL BY NAME");
    }
  }
}

}  // namespace

Relation BindUnion(Context& context, const Query& query, std::vector<Relation> sides) {
  Relation all(context);
  (query.unites_by_name ? AlignByName : AlignByPlace)(context, query, sides);
  if (context.is_live) CheckOrderOfFields(context, query, sides);
  if (!context.ok()) return all;
  LogicalUnion op{std::vector<std::vector<uint32_t>>(sides.size())};
  for (size_t i = 0; i < sides[0].scope.columns.size(); ++i) {
    std::string name;
    std::vector<Value> column;
    column.reserve(sides.size());
    for (const Relation& side : sides) {
      if (name.empty()) name = side.scope.columns[i].name;
      column.push_back(side.scope.columns[i].value);
    }
    const bool has_text =
        std::ranges::any_of(column, [](const Value& each) { return each.is(SqlType::kVarchar); });
    for (Value& each : column) {
      if (has_text && !each.is(SqlType::kNull))
        each = Cast(context, std::move(each), SqlType::kVarchar);
    }
    const SqlType type = Unify(context, column, Coercion::kChoice, query.terms[1].offset);
    for (size_t side = 0; side < sides.size(); ++side)
      op.columns[side].push_back(sides[side].Compute(std::move(column[side].bound)));
    all.scope.columns.push_back(
        {.name = name, .value = {all.AddColumn(type.stored(), name), type}});
  }
  all.plan.op = std::move(op);
  for (Relation& side : sides) {
    // A name that it lacks may be that of a field which is yet to come.
    if (all.scope.open.empty() && context.uses == nullptr) all.scope.open = side.scope.open;
    all.plan.inputs.push_back(std::move(side.plan));
  }
  return all;
}

}  // namespace millrace::sql
