#include "core/runtime/live/view.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/execution/expression/builtin_catalog.h"
#include "core/execution/operators/sink.h"
#include "core/parser/sql/parser.h"

namespace millrace::runtime {
namespace {

constexpr uint8_t kViewFormat = 1;

bool Scans(const LogicalPlan& plan, size_t table) {
  if (const auto* scan = plan.As<LogicalScan>()) return scan->table == table;
  return std::ranges::any_of(plan.inputs, [&](const auto& input) { return Scans(input, table); });
}

}  // namespace

sql::Catalog View::CatalogOf(std::span<const Stream> streams) {
  sql::Catalog catalog;
  for (const Stream& stream : streams)
    catalog.tables.push_back({stream.spec->name, stream.spec->table()});
  return catalog;
}

absl::StatusOr<std::unique_ptr<View>> View::Create(ViewSpec spec, std::vector<Stream> streams,
                                                   Output output) {
  MR_ASSIGN_OR_RETURN(const sql::Statement statement, sql::Parse(spec.sql.text));
  MR_ASSIGN_OR_RETURN(
      LivePlan plan,
      sql::PlanLive(statement, spec.sql, CatalogOf(streams),
                    output ? sql::Purpose::kStream : sql::Purpose::kView, BuiltinCatalog()));
  return std::unique_ptr<View>(
      new View(std::move(spec), std::move(streams), std::move(plan), std::move(output)));
}

View::View(ViewSpec spec, std::vector<Stream> streams, LivePlan plan, Output output)
    : spec_(std::move(spec)),
      streams_(std::move(streams)),
      plan_(std::move(plan)),
      context_{plan_, spec_.keep_windows, output != nullptr},
      output_(std::move(output)),
      gaps_(streams_.size()) {
  std::vector<StreamSpecPtr> specs;
  for (const auto& [stream, keyed] : streams_) {
    context_.streams.push_back({keyed});
    specs.push_back(stream);
    if (plan_.mode == LivePlan::Mode::kUndecided)
      held_.emplace_back(FieldsOf(stream->schema()), FirstColumns(stream->schema().size()));
  }
  if (!is_kept_up()) return;
  if (output_)
    emitted_.emplace(FieldsOf(plan_.MakeResultSchema()), FirstColumns(plan_.traits.size()));
  dataflow_.emplace(
      context_, [this](const Batch& batch, const Mask& rows) { emitted_->Append(batch, rows); });
  inputs_.emplace(context_, *dataflow_, specs, [this] {
    if (emitted_ && emitted_->size() > 0 && fault().ok()) output_(emitted_->Take());
  });
}

bool View::NeedsKeptRows(uint32_t table) const {
  return streams_[table].keyed == nullptr &&
         (plan_.mode == LivePlan::Mode::kUndecided || !plan_.parts.empty());
}

bool View::DependsOnRowsAlone() const {
  return is_kept_up() && streams_.size() == 1 && NeedsKeptRows(0) &&
         plan_.inputs[0].timing < LivePlan::Input::Timing::kWatermark;
}

std::vector<uint32_t> View::ColumnsNeeded(uint32_t table) const {
  if (!NeedsKeptRows(table)) return {};
  return is_kept_up() ? plan_.inputs[table].columns
                      : FirstColumns(streams_[table].spec->schema().size());
}

// A column that has had a value keeps its type, though not always its trait. A star can come to
// stand for other columns, whether or not the result shows them.
bool View::Suits(const View& later) const {
  const auto is_as_it_was = [&](size_t table) {
    const StreamSpec& then = *streams_[table].spec;
    const StreamSpec& now = *later.streams_[table].spec;
    const std::vector<uint32_t>& read = plan_.inputs[table].columns;
    const auto has_same_trait = [&](uint32_t column) {
      return then.schema().trait(column) == now.schema().trait(column);
    };
    return read == later.plan_.inputs[table].columns && std::ranges::all_of(read, has_same_trait) &&
           (streams_[table].keyed == nullptr || then.schema().types() == now.schema().types());
  };
  return is_kept_up() && !plan_.parts.empty() && plan_.unseen_fields.empty() &&
         plan_.reading.names == later.plan_.reading.names &&
         std::ranges::all_of(FirstColumns(streams_.size()), is_as_it_was);
}

void View::Begin(std::span<const Past> pasts, double now) {
  std::vector<double> heard_at;
  for (uint32_t table = 0; table < pasts.size(); ++table) {
    const Past& past = pasts[table];
    gaps_[table].exists = past.lacks_rows;
    heard_at.push_back(past.heard_at);
    if (past.kept == nullptr) continue;
    ForEachKeptBatch(*past.kept, streams_[table].spec->schema().types(), ColumnsNeeded(table),
                     [&](const Batch& batch, const Mask& rows, double arrival) {
                       Take(table, batch, rows, arrival);
                     });
  }
  if (!is_kept_up()) return;
  inputs_->Begin(heard_at);
  for (uint32_t table = 0; table < pasts.size(); ++table)
    pasts[table].has_ended ? End(table) : void(Tick(table, now));
}

std::vector<View::Past> View::TakeHeldRows(double now) {
  std::vector<Past> pasts(held_.size());
  for (size_t i = 0; i < held_.size(); ++i) {
    RecordBatch rows = held_[i].Take();
    KeptBlock block{{FirstColumns(rows.columns.size() - 1)}};
    rows.ForEachBatch([&](const Batch& batch) {
      block.pieces.push_back({batch.offset, batch.size, batch.ordinal, now, Mask::All(batch.size)});
    });
    rows.columns.pop_back();
    block.rows.rows = std::move(rows);
    pasts[i] = {std::make_shared<KeptRows>(KeptRows{std::move(block)}), gaps_[i].exists};
  }
  return pasts;
}

void View::Add(uint32_t table, const Batch& batch, double arrival) {
  if (NeedsKeptRows(table)) Take(table, batch, Mask::All(batch.size), arrival);
}

void View::Take(uint32_t table, const Batch& batch, const Mask& rows, double arrival) {
  if (!fault().ok()) return;
  if (gaps_[table].exists && IsMissing(gaps_[table].end)) CloseGap(table, batch, rows, arrival);
  is_kept_up() ? inputs_->Add(table, batch, rows, arrival) : held_[table].Append(batch, rows);
}

// Rows that have left are taken to be no later than the first that it has.
void View::CloseGap(uint32_t table, const Batch& batch, const Mask& rows, double arrival) {
  const LivePlan::Input& input = plan_.inputs[table];
  if (!input.time_column) {
    gaps_[table].end = arrival;
    return;
  }
  const Vector times = batch.column(*input.time_column);
  const Mask dated = rows & times.Present(batch.size);
  if (dated.Empty()) return;
  gaps_[table].end = Constant::From(times.At(dated.First())).number;
  if (output_) dataflow_->StartAfter(gaps_[table].end);
}

bool View::Tick(uint32_t table, double now) { return is_kept_up() && inputs_->Tick(table, now); }

double View::NextTick(uint32_t table) const {
  return is_kept_up() ? inputs_->NextTick(table) : kInfinity;
}

void View::End(uint32_t table) {
  if (is_kept_up()) inputs_->End(table);
}

View::Progress View::Observe() {
  if (!is_kept_up()) return {.memory_bytes = MemoryBytes()};
  inputs_->ShowTime();
  return {inputs_->watermark(), inputs_->pending(), MemoryBytes()};
}

std::string View::TakeShare(const Progress& progress) {
  WireWriter out;
  out.Put(progress);
  out.Put(context_.left_out);
  out.Put(context_.clock);
  for (size_t i = 0; i < streams_.size(); ++i) {
    out.Put(context_.streams[i].newest);
    out.Put(gaps_[i].exists);
    out.Put(gaps_[i].end);
  }
  dataflow_->TakeShare(out);
  return std::move(out).Take();
}

// A stream's time is that of the part which is furthest on, so no part has freed what it needs.
absl::StatusOr<View::Progress> View::MergeShares(std::span<const Share> shares) {
  Progress all{.watermark = kMissing};
  for (const Share& share : shares) {
    WireReader in(share.view);
    const auto progress = in.Get<Progress>();
    if (progress.watermark > -kInfinity)
      all.watermark = std::fmin(all.watermark, progress.watermark);
    all.pending += progress.pending;
    all.memory_bytes += progress.memory_bytes;
    context_.left_out += in.Get<LeftOutRows>();
    context_.clock = std::max(context_.clock, in.Get<double>());
    for (size_t i = 0; i < streams_.size(); ++i) {
      context_.streams[i].newest = std::max(context_.streams[i].newest, in.Get<double>());
      gaps_[i].exists |= in.Get<bool>();
      gaps_[i].end = std::fmax(gaps_[i].end, in.Get<double>());
    }
    dataflow_->AddShare(in);
    MR_RETURN_IF_ERROR(CheckPartialWasRead(in));
  }
  return all;
}

std::vector<Placement> View::Placements() const {
  std::vector<Placement> placements(streams_.size() + plan_.parts.size(), Placement::kMerged);
  for (size_t i = 0; i < streams_.size(); ++i)
    placements[i] = PlacementOf(streams_[i].spec->table());
  return placements;
}

absl::StatusOr<View::Reading> View::Read(double now, const Sharing* sharing) {
  Progress progress = Observe();
  if (is_kept_up() && sharing != nullptr && sharing->merges()) {
    MR_ASSIGN_OR_RETURN(progress, MergeShares(sharing->shares));
  }
  Reading reading{plan_.reading};
  ResultInfo& info = reading.info;
  LiveReading live{.now = now};
  if (const double every = plan_.now_every; every > 0) {
    live.now = FloorTo(std::max(now, context_.clock), every);
    info.steady_ms = live.now + every - now;
  } else if (plan_.reading.follows_clock) {
    info.steady_ms = 0;
  }
  if (plan_.mode == LivePlan::Mode::kUndecided) {
    MR_ASSIGN_OR_RETURN(const sql::Statement statement, sql::Parse(spec_.sql.text));
    MR_ASSIGN_OR_RETURN(
        reading.plan, sql::Plan(statement, spec_.sql, CatalogOf(streams_), now, BuiltinCatalog()));
    live.asks_from = -kInfinity;
  }
  for (size_t i = 0; i < streams_.size(); ++i) {
    Snapshot& table = reading.tables.emplace_back();
    if (!Scans(reading.plan.root, i) || plan_.mode == LivePlan::Mode::kRunAgain) continue;
    table = streams_[i].keyed != nullptr ? streams_[i].keyed->TakeSnapshot()
                                         : Snapshot::Of(held_[i].rows());
  }
  if (is_kept_up() && sharing != nullptr && !sharing->merges()) {
    reading.share = TakeShare(progress);
    reading.tables.resize(streams_.size() + plan_.parts.size());
  } else if (is_kept_up()) {
    std::ranges::move(dataflow_->Read(live), std::back_inserter(reading.tables));
  }
  MR_RETURN_IF_ERROR(fault());
  info.left_out = context_.left_out;
  info.view = {.is_kept_up = plan_.mode != LivePlan::Mode::kRunAgain,
               .pending = live.pending + progress.pending,
               .watermark = progress.watermark > -kInfinity ? progress.watermark : kMissing,
               .now = plan_.reading.follows_clock ? live.now : kMissing,
               .memory_bytes = progress.memory_bytes,
               .unseen_fields = plan_.unseen_fields,
               .group_columns = plan_.group_columns};
  DescribeCoverage(live, info);
  return reading;
}

void View::DescribeCoverage(const LiveReading& reading, ResultInfo& info) const {
  double start = reading.cut_at;
  info.partial = start > -kInfinity;
  for (size_t i = 0; i < gaps_.size(); ++i) {
    const auto& [exists, end] = gaps_[i];
    if (!exists || (streams_[i].keyed == nullptr && end < reading.asks_from)) continue;
    info.partial = true;
    start = std::fmax(start, end);
  }
  if (!info.partial && std::isfinite(reading.asks_from)) start = reading.asks_from;
  if (start > -kInfinity) info.start = start;
}

uint64_t View::MemoryBytes() const {
  uint64_t bytes = is_kept_up() ? dataflow_->MemoryBytes() + inputs_->MemoryBytes() : 0;
  for (const GatheredRows& each : held_) bytes += each.rows().MemoryBytes();
  return bytes;
}

// The format and the mode, the rows left out, and each stream's gap. Then its inputs and operators,
// or the rows that it holds while undecided.
std::string View::Save() const {
  WireWriter out;
  out.Put(kViewFormat);
  out.Put(plan_.mode);
  out.Put(context_.left_out.late);
  out.Put(context_.left_out.no_time);
  out.PutSize(gaps_.size());
  for (const auto& [exists, end] : gaps_) {
    out.Put<uint8_t>(exists);
    out.Put(end);
  }
  if (is_kept_up()) {
    inputs_->Save(out);
    dataflow_->Save(out);
  }
  for (const GatheredRows& each : held_) each.Save(out);
  return std::move(out).Take();
}

bool View::Restore(std::string_view saved) {
  WireReader in(saved);
  in.Require(in.Get<uint8_t>() == kViewFormat);
  in.Require(in.Get<LivePlan::Mode>() == plan_.mode);
  context_.left_out = {in.Get<uint64_t>(), in.Get<uint64_t>()};
  in.Require(in.GetSize() == gaps_.size());
  for (Gap& gap : gaps_) gap = {in.Get<bool>(), in.Get<double>()};
  if (is_kept_up()) {
    inputs_->Load(in);
    dataflow_->Load(in);
  }
  for (GatheredRows& each : held_) each.Load(in);
  return in.ok() && in.done();
}

}  // namespace millrace::runtime
