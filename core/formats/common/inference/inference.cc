#include "core/formats/common/inference/inference.h"

#include <algorithm>
#include <utility>

#include "core/formats/common/binary/dictionaries.h"
#include "core/formats/common/decoder.h"
#include "core/formats/common/splitter.h"

namespace millrace {
namespace {

// With kCut, a last record that may not be whole is left out. Its rows are all that is wanted, so
// a fault counts only if there were none before it.
absl::StatusOr<SchemaInferrer> SurveySample(std::string_view sample, const FormatOptions& given,
                                            Splitter::Edge edge) {
  MR_ASSIGN_OR_RETURN(const DecodeSpec spec,
                      DecodeSpec::Create(given, Json::Object(), Openness::kGaining));
  const std::unique_ptr<Splitter> splitter = Splitter::Create(spec, Splitter::Origin::kFile);
  std::ranges::copy(sample, splitter->Reserve(sample.size()));
  std::vector<Morsel> morsels;
  const absl::Status split = splitter->Split(sample.size(), edge, morsels);

  SchemaInferrer inferrer(Json::Object(), Openness::kGaining, Typing::kSample, true);
  RejectLog rejects(spec.schema);
  RowBuilder rows(spec, [](const Batch& /*batch*/) {});
  const std::unique_ptr<Decoder> decoder = Decoder::Create(spec, rows, rejects);
  Dictionaries dictionaries;
  for (Morsel& morsel : morsels) {
    morsel.dictionaries = &dictionaries;
    if (morsel.kind == Morsel::Kind::kDictionary) decoder->Decode(morsel);
    if (morsel.kind == Morsel::Kind::kRecords) inferrer.Learn(Survey::OfValues(spec, {}, morsel));
  }
  if (inferrer.seen().fields().empty()) MR_RETURN_IF_ERROR(split);
  return inferrer;
}

absl::StatusOr<SchemaInferrer> SurveySample(std::string_view sample, const FormatOptions& given) {
  absl::StatusOr<SchemaInferrer> inferrer = SurveySample(sample, given, Splitter::Edge::kCut);
  const auto has_values = [](const ColumnGuess& field) { return field.values > 0; };
  if (inferrer.ok() && std::ranges::any_of(inferrer->seen().fields(), has_values)) return inferrer;
  return SurveySample(sample, given, Splitter::Edge::kEnd);
}

}  // namespace

absl::StatusOr<Json> InferStreamOptions(std::string_view sample, const Json& options) {
  Options reader(options, "inferColumns");
  FormatOptions given = FormatOptions::Read(reader);
  MR_RETURN_IF_ERROR(reader.Finish());
  MR_ASSIGN_OR_RETURN(SchemaInferrer inferrer, SurveySample(sample, given));
  if (const auto rows = LikelyRows(inferrer.seen()); rows && !given.rows) {
    given.rows = rows;
    MR_ASSIGN_OR_RETURN(inferrer, SurveySample(sample, given));
  }
  return ToStreamOptions(inferrer, given);
}

absl::StatusOr<Json> ToStreamOptions(const SchemaInferrer& inferrer, const FormatOptions& given) {
  Json columns = inferrer.Declaration();
  if (inferrer.seen().fields().empty() || columns.keys().empty())
    return BadInput("there is no whole record from which to infer columns");
  if (inferrer.is_full())
    return LimitExceeded("the input has more fields than the limit of 4,096 columns");
  Json options = inferrer.seen().found.ToJson();
  const Json asked = given.ToJson().Without({"format"});
  for (size_t i = 0; i < asked.keys().size(); ++i) options.Set(asked.keys()[i], asked.items()[i]);
  options.Add("columns", std::move(columns));
  return options;
}

// Beside such an array there is little else: what says which kind of message this is, and when.
std::optional<std::string> LikelyRows(const Survey& survey) {
  const auto lies_in = [](const ColumnGuess& inner, const ColumnGuess& outer) {
    return inner.parent == outer.name + "[0]" && !inner.name.ends_with(']');
  };
  const ColumnGuess* best = nullptr;
  size_t most_members = 0;
  size_t others = 0;
  for (const ColumnGuess& field : survey.fields()) {
    if (!survey.IsListed(field)) continue;
    others += field.numbers > 0 && !field.Has(sign::kAnyEpoch);
    if (!field.shape.list) continue;
    const auto members = static_cast<size_t>(std::ranges::count_if(
        survey.fields(), [&](const ColumnGuess& inner) { return lies_in(inner, field); }));
    if (members > most_members) best = &field;
    most_members = std::max(most_members, members);
  }
  if (best == nullptr || others > most_members) return std::nullopt;
  return (best->path.empty() ? best->name : best->path) + "[]";
}

}  // namespace millrace
