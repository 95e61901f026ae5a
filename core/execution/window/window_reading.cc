// From slices to partial results, and from those to rows.
//
// A partial result is a run of (slice, saved AggregateHashTable). Entries with the same slice
// are merged in order, and a reading that is not a series calls them all slice 0.

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "core/execution/window/window.h"

namespace millrace {
namespace {

using SliceTotals = std::map<int64_t, AggregateHashTable>;

AggregateHashTable& TotalsOf(int64_t slice, const Aggregation& plan, SliceTotals& totals) {
  const auto found = totals.find(slice);
  return (found != totals.end() ? found : totals.emplace(slice, plan.MakeGroups()).first)->second;
}

// Gives every slice of the range every group that any of them has.
absl::Status Fill(SliceRange range, const Aggregation& plan, SliceTotals& totals) {
  StringDictionary keys;
  if (!plan.keyed()) keys.Intern("");
  for (const auto& [slice, groups] : totals) {
    for (uint32_t group = 0; group < groups.size(); ++group) keys.Intern(groups.key(group));
  }
  if (uint64_t{keys.size() - 1} * static_cast<uint64_t>(range.last - range.first + 1) >
      kMaxFilledRows) {
    return LimitExceeded("'fill' would make more rows than the limit of 10,000,000");
  }
  for (int64_t slice = range.first; slice <= range.last; ++slice) {
    AggregateHashTable& groups = TotalsOf(slice, plan, totals);
    for (uint32_t code = 1; code < keys.size(); ++code) groups.FindOrAdd(keys[code]);
    groups.FitStates();
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::string> Window::Partial(const ReadSpec& read, const Span& span) {
  MR_RETURN_IF_ERROR(filter_.fault());
  MR_RETURN_IF_ERROR(plan_->environment().fault);
  WireWriter out = StartPartial();
  SliceRange singly = span.slices;
  if (!read.shape.series && singly.first < singly.last) {
    // All but the last slice, which is likely to change before the next reading.
    out.Put<int64_t>(0);
    out.PutArray<char>(tree_.SavedMerge({singly.first, singly.last - 1}));
    singly.first = singly.last;
  }
  const SliceTree::Slices& slices = tree_.slices();
  for (auto it = slices.lower_bound(singly.first); it != slices.end() && it->first <= singly.last;
       ++it) {
    out.Put<int64_t>(read.shape.series ? it->first : 0);
    it->second.Save(out);
  }
  return std::move(out).Take();
}

absl::StatusOr<Result> Window::Finish(const ReadSpec& read, const Span& span, double now,
                                      std::span<const std::string_view> partials) {
  Environment environment{read.parameters, now};
  MR_ASSIGN_OR_RETURN(const Aggregation::Shape shape, plan_->MakeShape(read.shape, environment));

  SliceTotals merged;
  for (const std::string_view partial : partials) {
    MR_RETURN_IF_ERROR(ReadPartial(partial, [&](WireReader& in) {
      while (!in.done()) {
        const auto slice = in.Get<int64_t>();
        AggregateHashTable part = plan_->MakeGroups();
        part.Load(in);
        in.Require(!read.shape.series || (slice >= span.slices.first && slice <= span.slices.last));
        if (in.ok()) TotalsOf(slice, *plan_, merged).Merge(part);
      }
    }));
  }
  if (read.fill) MR_RETURN_IF_ERROR(Fill(span.slices, *plan_, merged));

  std::vector<Totals> totals;
  for (const auto& [slice, groups] : merged) {
    const SliceRange slices = read.shape.series ? SliceRange{slice, slice} : span.slices;
    totals.push_back({&groups, spec_.StartOf(slices.first), SecondsCovered(span, slices)});
  }
  MR_ASSIGN_OR_RETURN(Result result, plan_->Finish(totals, shape));
  MR_RETURN_IF_ERROR(environment.fault);
  return result;
}

absl::StatusOr<Result> Window::Read(const ReadSpec& read, double now) {
  const Span span = SpanAt(now, read.complete);
  MR_ASSIGN_OR_RETURN(const std::string partial, Partial(read, span));
  const std::string_view view = partial;
  return Finish(read, span, now, {&view, 1});
}

Window::LeftOut& Window::LeftOut::operator+=(const LeftOut& other) {
  late += other.late;
  no_time += other.no_time;
  overflow += other.overflow;
  return *this;
}

Json Window::LeftOut::ToJson() const {
  return Json::Object({{"late", late}, {"noTime", no_time}, {"overflow", overflow}});
}

double Window::SecondsCovered(const Span& span, SliceRange slices) const {
  const double ms = std::min(span.covered.max, spec_.EndOf(slices.last)) -
                    std::max(span.covered.min, spec_.StartOf(slices.first));
  return ms > 0 ? ms / kSecondMs : kMissing;
}

}  // namespace millrace
