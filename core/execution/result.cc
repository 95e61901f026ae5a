#include "core/execution/result.h"

#include "core/base/text/text.h"

namespace millrace {
namespace {

Json ViewToJson(const ResultInfo& info, const ViewInfo& view) {
  Json json = Json::Object({{"start", info.start},
                            {"groups", info.groups},
                            {"late", info.left_out.late},
                            {"noTime", info.left_out.no_time},
                            {"pending", view.pending},
                            {"watermark", view.watermark},
                            {"keptUp", view.is_kept_up},
                            {"memoryBytes", view.memory_bytes}});
  if (!IsMissing(view.now)) json.Add("now", view.now);
  if (info.partial) json.Add("partial", true);
  Json warnings = Json::Array();
  for (const std::string& field : view.unseen_fields)
    warnings.Push(absl::StrCat("no record has had a value for ", Quoted(field), ", so it is null"));
  if (!view.unseen_fields.empty()) json.Add("warnings", std::move(warnings));
  return json;
}

}  // namespace

Json ResultInfo::ToJson() const {
  if (view) return ViewToJson(*this, *view);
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
