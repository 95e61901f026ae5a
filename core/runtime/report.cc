#include "core/runtime/report.h"

namespace millrace {

void Report::Save(WireWriter& out) const {
  out.Put(counters);
  out.PutVector(bad_values);
  out.Put(begin_position);
  out.Put(table_bytes);
  out.Put(newest_time);
  out.PutVector(arrivals);
  for (const Sample& sample : samples) {
    out.PutText(sample.reason);
    out.PutText(sample.column);
    out.PutText(sample.text);
    out.Put(sample.arrival_time);
  }
}

Report Report::Load(WireReader& in) {
  Report report{{in.Get<Counters>(), in.GetVector<uint64_t>()},
                in.Get<uint64_t>(),
                in.Get<uint64_t>(),
                in.Get<double>(),
                in.GetVector<Arrival>()};
  while (!in.done()) {
    report.samples.push_back({.reason = std::string(in.GetText()),
                              .column = std::string(in.GetText()),
                              .text = std::string(in.GetText()),
                              .arrival_time = in.Get<double>()});
  }
  return report;
}

}  // namespace millrace
