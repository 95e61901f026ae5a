#include "core/execution/result.h"

namespace millrace {

Json ResultInfo::ToJson() const {
  Json json = Json::Object({{"start", start},
                            {"end", end},
                            {"groups", groups},
                            {"late", left_out.late},
                            {"noTime", left_out.no_time},
                            {"overflow", left_out.overflow}});
  if (!IsMissing(every)) json.Add("every", every);
  if (ahead > 0) json.Add("ahead", ahead);
  if (partial) json.Add("partial", true);
  Json aggregates = Json::Object();
  for (const auto& [name, own] : own_starts) aggregates.Add(name, Json::Object({{"start", own}}));
  if (!own_starts.empty()) json.Add("aggregates", std::move(aggregates));
  return json;
}

}  // namespace millrace
