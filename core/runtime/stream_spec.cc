#include "core/runtime/stream_spec.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "core/base/text/text.h"
#include "core/execution/expression/builtin_catalog.h"
#include "core/planner/binder.h"

namespace millrace {
namespace {

absl::StatusOr<std::vector<std::string>> ReadDedup(const Json& json, uint64_t& last) {
  Options options(json, "dedup");
  std::vector<std::string> key = options.Texts("key");
  last = options.Count("last", 1).value_or(0);
  if (key.empty()) options.Refuse("key", "a column's name, or an array of them");
  if (last == 0) options.Refuse("last", "the number of records to remember");
  MR_RETURN_IF_ERROR(options.Finish());
  return key;
}

absl::Status WantFieldsOf(const QuerySpec& query, SchemaInferrer& inferrer) {
  MR_ASSIGN_OR_RETURN(const std::vector<NameUse> uses, FindNameUses(query, BuiltinCatalog()));
  for (const auto& [name, need] : uses) inferrer.Want(name, need, /*at_once=*/false);
  return absl::OkStatus();
}

// These say how to read input, which a stream from a query has none of.
absl::Status CheckSuitsQuery(const StreamSpec& spec, const Json& columns) {
  const Json format = spec.format.ToJson();
  std::string option = format.keys().empty() ? "" : format.keys().front();
  if (!columns.is_null()) option = "columns";
  if (spec.filter) option = "where";
  if (spec.dedup_last > 0) option = "dedup";
  if (option.empty()) return absl::OkStatus();
  return BadOption("a stream with 'sql' has its query's rows and columns, and takes no ",
                   Quoted(option));
}

absl::Status SettleRetention(StreamSpec& spec) {
  if (!spec.is_keyed()) {
    if (spec.named.version || spec.delete_when || spec.keys.merges)
      return BadOption("'version', 'deleteWhen' and 'merge' are for a stream that has a 'key'");
    if (spec.retention.ms && !spec.named.time)
      return BadOption("'keepMs' needs a 'timeColumn' to go by");
    return absl::OkStatus();
  }
  if (spec.retention.bytes || spec.retention.rows == 0)
    return BadOption("a keyed stream takes 'keepMs', or a 'keepRows' of 1 or more");
  spec.keyed_retention = std::exchange(spec.retention, {.rows = 0});
  return absl::OkStatus();
}

absl::Status FindNamedColumns(StreamSpec& spec) {
  const Schema& schema = spec.schema();
  const auto& [dedup, key, version, time] = spec.named;
  spec.dedup_columns.clear();
  for (const std::string& name : dedup) {
    MR_ASSIGN_OR_RETURN(spec.dedup_columns.emplace_back(), schema.Require(name, "dedup"));
  }
  spec.keys.key.clear();
  for (const std::string& name : key) {
    MR_ASSIGN_OR_RETURN(spec.keys.key.emplace_back(), schema.Require(name, "key"));
  }
  if (time) {
    MR_ASSIGN_OR_RETURN(spec.time_column, schema.RequireTime(*time));
  }
  if (!version) return absl::OkStatus();
  MR_ASSIGN_OR_RETURN(spec.keys.version, schema.Require(*version, "version"));
  if (IsString(schema.types()[*spec.keys.version]) &&
      schema.trait(*spec.keys.version) != Schema::Trait::kUntyped)
    return BadOption("the version ", Quoted(*version), " must be a number or a date, not text");
  return absl::OkStatus();
}

// In the input's order, and without those that an option has named but no record has had.
std::vector<std::string> ColumnsOfStar(const ColumnRevision& revision) {
  std::vector<std::pair<uint32_t, size_t>> order;
  for (size_t i = 0; i < revision.columns.size(); ++i) {
    const InferredColumn& column = revision.columns[i];
    if (column.place != InferredColumn::kLastPlace || column.trait != Schema::Trait::kUntyped)
      order.emplace_back(column.place, i);
  }
  std::ranges::sort(order);
  std::vector<std::string> names;
  names.reserve(order.size());
  for (const auto& [place, index] : order) names.push_back(revision.columns[index].name);
  return names;
}

}  // namespace

absl::StatusOr<StreamSpec> StreamSpec::Parse(const Json& json) { return Parse(json, {}); }

absl::StatusOr<StreamSpec> StreamSpec::Parse(const Json& json, const Inference& inference) {
  Options options(json, "a stream");
  std::string name = options.Text("name").value_or("");
  MR_ASSIGN_OR_RETURN(StreamSpec spec, Read(options, inference));
  spec.name = std::move(name);
  if (spec.query && spec.name.empty()) return BadOption("a stream with 'sql' needs a 'name'");
  spec.given = json.Write();
  return spec;
}

void StreamSpec::Save(WireWriter& out) const {
  out.PutText(given);
  Archive(revision, out);
}

StreamSpec StreamSpec::Load(WireReader& in) {
  absl::StatusOr<StreamSpec> spec = Parse(Json::Parse(in.GetText()).value_or(Json()));
  ColumnRevision revision;
  Unarchive(in, revision);
  if (spec.ok() && revision.number != spec->revision.number)
    spec = spec->Revised(std::move(revision));
  in.Require(spec.ok());
  return std::move(spec).value_or(StreamSpec());
}

absl::StatusOr<StreamSpec> StreamSpec::Read(Options& options, const Inference& inference) {
  StreamSpec spec{.format = FormatOptions::Read(options)};
  const Json& columns = options.Object("columns");
  const bool infers = options.Flag("infer").value_or(columns.is_null());
  const std::optional<std::string> where = options.Text("where");
  const Json& parameters = options.Object("params");
  spec.zone = options.Zone("timeZone");
  const Json& dedup = options.Object("dedup");
  spec.retention = {options.Count("keepRows"), options.Duration("keepMs"),
                    options.Count("keepBytes", 1)};
  spec.named = {.key = options.Texts("key"),
                .version = options.Text("version"),
                .time = options.Text("timeColumn")};
  spec.keys.merges = options.Flag("merge").value_or(false);
  if (std::optional<std::string> condition = options.Text("deleteWhen"))
    spec.delete_when = {*std::move(condition), parameters};
  spec.lateness = options.Duration("lateness", 0).value_or(kDefaultLatenessMs);
  if (std::optional<std::string> text = options.Text("sql"))
    spec.query = {.sql = {*std::move(text), parameters, spec.zone}};
  const Json& max_ahead = options.Any("maxAhead");
  spec.max_ahead =
      max_ahead.is_bool() && !max_ahead.is_true() ? kInfinity : options.Duration("maxAhead", 0);
  MR_RETURN_IF_ERROR(options.Finish());

  const Openness open = inference.gains_columns ? Openness::kGaining : Openness::kNamed;
  const Openness openness = infers ? open : Openness::kDeclared;
  MR_RETURN_IF_ERROR(DecodeSpec::Create(spec.format, columns, openness).status());
  if (!dedup.is_null()) {
    MR_ASSIGN_OR_RETURN(spec.named.dedup, ReadDedup(dedup, spec.dedup_last));
  }
  if (where) spec.filter = {*where, parameters};
  if (spec.query) MR_RETURN_IF_ERROR(CheckSuitsQuery(spec, columns));
  MR_RETURN_IF_ERROR(SettleRetention(spec));

  std::vector<NameUse> uses(inference.uses.begin(), inference.uses.end());
  std::ranges::transform(spec.named.dedup, std::back_inserter(uses), AsKey);
  // A key is typed as any other column is, since it may be a price, or be joined with one of those.
  for (const std::string& name : spec.named.key) {
    if (std::ranges::count(inference.uses, name, &NameUse::name) == 0)
      uses.push_back({name, {.matched = true, .verbatim = false}});
  }
  if (spec.named.version)
    uses.push_back({*spec.named.version, {.ordered = true, .verbatim = false}});
  if (spec.named.time) uses.push_back(AsTime(*spec.named.time));
  const auto inferrer = std::make_shared<SchemaInferrer>(columns, openness, inference.typing,
                                                         spec.format.decimal == kAuto);
  for (const auto& [name, need] : uses) inferrer->Want(name, need, /*at_once=*/true);
  for (const std::optional<FilterSpec>& condition : {spec.filter, spec.delete_when}) {
    if (condition) MR_RETURN_IF_ERROR(WantFieldsOf({.filters = {*condition}}, *inferrer));
  }
  spec.first_inferrer = inferrer;
  return spec.Revised(inferrer->revision());
}

absl::StatusOr<StreamSpec> StreamSpec::Revised(ColumnRevision next) const {
  StreamSpec spec = *this;
  Json columns = Json::Object();
  for (const InferredColumn& column : next.columns)
    columns.Add(column.name, Json::Parse(column.options).value_or(Json()));
  MR_ASSIGN_OR_RETURN(spec.decode, DecodeSpec::Create(format, columns, next.openness));
  spec.decode.schema.SetOpen(next.openness != Openness::kDeclared);
  for (size_t i = 0; i < next.columns.size(); ++i) {
    spec.decode.schema.SetTrait(i, next.columns[i].trait);
    spec.decode.columns[i].covers_inside = next.columns[i].covers_inside;
  }
  spec.revision = std::move(next);
  const auto bind = [&](const FilterSpec& condition) {
    return BindCondition(condition.where, spec.schema(),
                         {BuiltinCatalog(), condition.parameters, zone});
  };
  if (filter) {
    MR_ASSIGN_OR_RETURN(spec.where, bind(*filter));
  }
  if (delete_when) {
    MR_ASSIGN_OR_RETURN(spec.deletes, bind(*delete_when));
  }
  MR_RETURN_IF_ERROR(FindNamedColumns(spec));
  return spec;
}

// Parse() has given it just the columns that its options name, which may hold the place of some
// that are yet to come. Until its sources have had a record, any column may still change its type.
absl::StatusOr<StreamSpec> StreamSpec::WithResult(const Schema& result, ColumnRevision next) const {
  const ColumnRevision& first = first_inferrer->revision();
  if (revision.number > first.number) next.columns = revision.columns;
  for (size_t i = 0; i < result.size(); ++i) {
    const std::string& name = result.names()[i];
    const bool is_untyped = result.trait(i) == Schema::Trait::kUntyped;
    const Type type = is_untyped && name == named.time ? Type::kDate : result.types()[i];
    const InferredColumn column{
        .name = name,
        .field = name,
        .options = Json::Object({{"type", TypeName(type)}, {"path", "value"}}).Write(),
        .trait = result.trait(i),
        .place = static_cast<uint32_t>(i)};
    const auto earlier = std::ranges::find(next.columns, name, &InferredColumn::name);
    if (earlier == next.columns.end()) {
      next.columns.push_back(column);
    } else if (revision.surveys_first_rows || earlier->trait == Schema::Trait::kUntyped ||
               PhysicalTypeOf(schema().types()[earlier - next.columns.begin()]) ==
                   PhysicalTypeOf(type)) {
      *earlier = column;
    } else {
      return BadInput("the column ", Quoted(name),
                      " changed its type when a field first came; add a CAST");
    }
  }
  for (const InferredColumn& column : first.columns) {
    if (next.surveys_first_rows &&
        std::ranges::count(next.columns, column.name, &InferredColumn::name) == 0)
      next.columns.push_back(column);
  }
  const bool is_same = revision.number > first.number && next.columns == revision.columns &&
                       next.surveys_first_rows == revision.surveys_first_rows;
  next.number = revision.number + !is_same;
  return Revised(std::move(next));
}

TableInfo StreamSpec::table() const {
  return {schema(),
          time_column,
          is_open(),
          0,
          keys.key,
          is_keyed() || retention.rows != 0,
          revision.surveys_first_rows,
          partitioning,
          is_open() ? std::optional(ColumnsOfStar(revision)) : std::nullopt};
}

absl::Status StreamSpec::CheckTakesInput() const {
  if (!query) return absl::OkStatus();
  return Unsupported("the stream ", Quoted(name),
                     " has the rows of its query, and takes no others");
}

absl::Status StreamSpec::CheckCanHaveWindows() const {
  if (!is_keyed()) return absl::OkStatus();
  return Unsupported(
      "a keyed stream's rows are replaced, which a window cannot follow; use a view");
}

absl::Status StreamSpec::CheckCanDelete() const {
  if (is_keyed()) return absl::OkStatus();
  return Unsupported("rows can be deleted only from a stream that has a 'key'");
}

// A slip in a name must not pass for a field that is yet to come.
absl::StatusOr<BoundExpression> StreamSpec::BindDeletion(const FilterSpec& condition) const {
  MR_RETURN_IF_ERROR(CheckCanDelete());
  Schema known = schema();
  known.SetOpen(revision.surveys_first_rows);
  return BindCondition(condition.where, known, {BuiltinCatalog(), condition.parameters, zone});
}

double StreamSpec::Horizon(size_t column, double now) const {
  const double ahead =
      max_ahead.value_or(schema().types()[column] == Type::kDate ? kDefaultMaxAheadMs : kInfinity);
  return std::min(now + ahead, std::numeric_limits<double>::max());
}

AgreedTime StreamSpec::NewAgreedTime() const {
  AgreedTime agreed;
  if (max_ahead == kInfinity) agreed.dictated = kInfinity;
  return agreed;
}

absl::Status WantFieldsOf(const WindowSpec& window, SchemaInferrer& inferrer) {
  if (window.time_column) {
    const auto [name, need] = AsTime(*window.time_column);
    inferrer.Want(name, need, /*at_once=*/true);
  }
  return WantFieldsOf(window.query, inferrer);
}

}  // namespace millrace
