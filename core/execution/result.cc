#include "core/execution/result.h"

namespace millrace {

Json ResultInfo::ToJson() const {
  Json json = Json::Object({{"start", start},
                            {"end", end},
                            {"groups", groups},
                            {"late", left_out.late},
                            {"noTime", left_out.no_time},
                            {"overflow", left_out.overflow}});
  if (ahead > 0) json.Add("ahead", ahead);
  return json;
}

}  // namespace millrace
