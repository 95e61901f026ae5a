#include "core/runtime/stream_metrics.h"

#include <algorithm>
#include <utility>

namespace millrace {

Counters Counters::FromJson(const Json& json) {
  Counters counters;
  for (size_t i = 0; i < kCounterNames.size(); ++i)
    counters.values[i] = json[kCounterNames[i]].count();
  return counters;
}

Json Counters::ToJson() const {
  Json json = Json::Object();
  for (size_t i = 0; i < kCounterNames.size(); ++i) json.Add(kCounterNames[i], values[i]);
  return json;
}

Json StreamMetrics::ToJson(const Schema& schema) const {
  Json by_column = Json::Object();
  for (size_t i = 0; i < schema.size(); ++i)
    by_column.Add(schema.names()[i], i < bad_values.size() ? bad_values[i] : 0);
  Json examples = Json::Array();
  for (const Sample& sample : samples) {
    examples.Push(Json::Object({{"reason", sample.reason},
                                {"column", sample.column.empty() ? Json() : Json(sample.column)},
                                {"text", sample.text}}));
  }
  Json json = counters.ToJson();
  json.Add("badValues", std::move(by_column));
  json.Add("samples", std::move(examples));
  return json;
}

StreamMetrics StreamMetrics::FromJson(const Json& json, const Schema& schema) {
  StreamMetrics metrics{Counters::FromJson(json), std::vector<uint64_t>(schema.size())};
  const Json& by_column = json["badValues"];
  for (size_t i = 0; i < by_column.keys().size(); ++i) {
    if (const std::optional<size_t> column = schema.Find(by_column.keys()[i]))
      metrics.bad_values[*column] = by_column.items()[i].count();
  }
  for (const Json& sample : json["samples"].items()) {
    metrics.samples.push_back(
        {sample["reason"].text(), sample["column"].text(), sample["text"].text()});
  }
  return metrics;
}

void StreamMetrics::Add(const StreamMetrics& other) {
  counters += other.counters;
  coverage.Add(other.coverage);
  bad_values.resize(std::max(bad_values.size(), other.bad_values.size()));
  for (size_t i = 0; i < other.bad_values.size(); ++i) bad_values[i] += other.bad_values[i];
  for (const Sample& sample : other.samples) {
    samples.insert(std::ranges::upper_bound(samples, sample.order, {}, &Sample::order), sample);
    if (samples.size() > kMaxSamples) samples.erase(samples.begin());
  }
}

}  // namespace millrace
