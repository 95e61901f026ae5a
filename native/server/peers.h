#pragma once

#include <string>
#include <variant>
#include <vector>

#include "core/planner/query_spec.h"
#include "core/runtime/share.h"
#include "native/base/task.h"

namespace millrace {

// What a cluster's parts are asked for their shares of. It crosses between servers of one release.
struct PartQuery {
  struct Query {
    std::string stream;
    Json query;
    MR_FIELDS(stream, query)
  };

  struct Window {
    std::string stream;
    std::string window;
    ReadSpec read;
    MR_FIELDS(stream, window, read)
  };

  // One with no name is a client's, which each part works out from the rows that it keeps.
  struct View {
    ViewSpec view;
    ReadSpec read;
    MR_FIELDS(view, read)
  };

  std::variant<Query, SqlSpec, Window, View> what;
  double now = 0;
  MR_FIELDS(what, now)
};

// The rest of a cluster, as one of its servers sees it. Any thread may use it.
class Peers {
 public:
  // Nothing says when a part has changed, so a reading is taken to be out of date this soon.
  static constexpr double kFreshMs = 250;

  virtual ~Peers() = default;

  // It throws unless every part gives one.
  virtual Task<std::vector<runtime::Share>> Ask(PartQuery query) = 0;

  // For each part: {part, state, server?, error?, streams?}. With `own`, only this server's.
  virtual Task<Json> DescribeParts(bool own) = 0;

  // As a JSON array.
  virtual Task<std::string> RaisedAlerts() = 0;
};

}  // namespace millrace
