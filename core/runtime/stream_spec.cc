#include "core/runtime/stream_spec.h"

#include <algorithm>
#include <limits>

#include "core/execution/expression/builtin_catalog.h"
#include "core/planner/binder.h"

namespace millrace {
namespace {

absl::Status ReadDedup(const Json& json, StreamSpec& spec) {
  Options options(json, "dedup");
  const std::vector<std::string> key = options.Texts("key");
  spec.dedup_last = options.Count("last", 1).value_or(0);
  if (key.empty()) options.Refuse("key", "a column's name, or an array of them");
  if (spec.dedup_last == 0) options.Refuse("last", "the number of records to remember");
  MR_RETURN_IF_ERROR(options.Finish());
  for (const std::string& name : key) {
    MR_ASSIGN_OR_RETURN(spec.dedup_columns.emplace_back(), spec.schema().Require(name, "dedup"));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<StreamSpec> StreamSpec::Parse(const Json& json) {
  Options options(json, "a stream");
  MR_ASSIGN_OR_RETURN(StreamSpec spec, Read(options));
  spec.given = json.Write();
  return spec;
}

void StreamSpec::Save(WireWriter& out) const { out.PutText(given); }

StreamSpec StreamSpec::Load(WireReader& in) {
  absl::StatusOr<StreamSpec> spec = Parse(Json::Parse(in.GetText()).value_or(Json()));
  in.Require(spec.ok());
  return std::move(spec).value_or(StreamSpec());
}

absl::StatusOr<StreamSpec> StreamSpec::Read(Options& options) {
  StreamSpec spec;
  const FormatOptions format = FormatOptions::Read(options);
  const Json& columns = options.Object("columns");
  const bool infers = options.Flag("infer").value_or(false);
  const std::optional<std::string> where = options.Text("where");
  const Json& parameters = options.Object("params");
  const Json& dedup = options.Object("dedup");
  spec.retention = {options.Count("keepRows"), options.Duration("keepMs"),
                    options.Count("keepBytes", 1)};
  const std::optional<std::string> time_name = options.Text("timeColumn");
  const Json& max_ahead = options.Any("maxAhead");
  spec.max_ahead =
      max_ahead.is_bool() && !max_ahead.is_true() ? kInfinity : options.Duration("maxAhead", 0);
  MR_RETURN_IF_ERROR(options.Finish());

  MR_ASSIGN_OR_RETURN(
      spec.decode,
      DecodeSpec::Create(format, columns, infers ? Openness::kGaining : Openness::kDeclared));
  if (where) {
    MR_ASSIGN_OR_RETURN(spec.where,
                        BindCondition(*where, spec.schema(), {BuiltinCatalog(), parameters}));
  }
  if (!dedup.is_null()) MR_RETURN_IF_ERROR(ReadDedup(dedup, spec));
  if (time_name) {
    MR_ASSIGN_OR_RETURN(spec.time_column, spec.schema().RequireTime(*time_name));
  } else if (spec.retention.ms) {
    return BadOption("'keepMs' needs a 'timeColumn' to go by");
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

}  // namespace millrace
