#include "core/runtime/stream_spec.h"

#include <algorithm>
#include <limits>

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

}  // namespace

absl::StatusOr<StreamSpec> StreamSpec::Parse(const Json& json) { return Parse(json, {}); }

absl::StatusOr<StreamSpec> StreamSpec::Parse(const Json& json, const Inference& inference) {
  Options options(json, "a stream");
  std::string name = options.Text("name").value_or("");
  MR_ASSIGN_OR_RETURN(StreamSpec spec, Read(options, inference));
  spec.name = std::move(name);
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
  const std::optional<std::string> time_name = options.Text("timeColumn");
  const Json& max_ahead = options.Any("maxAhead");
  spec.max_ahead =
      max_ahead.is_bool() && !max_ahead.is_true() ? kInfinity : options.Duration("maxAhead", 0);
  MR_RETURN_IF_ERROR(options.Finish());

  const Openness open = inference.gains_columns ? Openness::kGaining : Openness::kNamed;
  const Openness openness = infers ? open : Openness::kDeclared;
  MR_RETURN_IF_ERROR(DecodeSpec::Create(spec.format, columns, openness).status());
  std::vector<std::string> key;
  if (!dedup.is_null()) {
    MR_ASSIGN_OR_RETURN(key, ReadDedup(dedup, spec.dedup_last));
  }
  std::vector<NameUse> uses(inference.uses.begin(), inference.uses.end());
  std::ranges::transform(key, std::back_inserter(uses), AsKey);
  if (time_name) uses.push_back(AsTime(*time_name));
  if (where) spec.filter = {*where, parameters};

  const auto inferrer = std::make_shared<SchemaInferrer>(columns, openness, inference.typing,
                                                         spec.format.decimal == kAuto);
  for (const auto& [name, need] : uses) inferrer->Want(name, need, /*at_once=*/true);
  if (spec.filter) MR_RETURN_IF_ERROR(WantFieldsOf({.filters = {*spec.filter}}, *inferrer));
  spec.first_inferrer = inferrer;
  MR_ASSIGN_OR_RETURN(spec, spec.Revised(inferrer->revision()));

  for (const std::string& name : key) {
    MR_ASSIGN_OR_RETURN(spec.dedup_columns.emplace_back(), spec.schema().Require(name, "dedup"));
  }
  if (time_name) {
    MR_ASSIGN_OR_RETURN(spec.time_column, spec.schema().RequireTime(*time_name));
  } else if (spec.retention.ms) {
    return BadOption("'keepMs' needs a 'timeColumn' to go by");
  }
  return spec;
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
  if (filter) {
    MR_ASSIGN_OR_RETURN(spec.where, BindCondition(filter->where, spec.schema(),
                                                  {BuiltinCatalog(), filter->parameters, zone}));
  }
  return spec;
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
