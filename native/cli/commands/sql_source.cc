#include "native/cli/commands/sql_source.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "core/base/text/text.h"
#include "core/execution/expression/builtin_catalog.h"
#include "native/cli/format_flags.h"
#include "native/cli/input/input_review.h"

namespace millrace {
namespace {

struct NamedSource {
  std::string table;
  std::string source;
};

absl::Status AddSource(NamedSource source, std::vector<NamedSource>& sources) {
  if (source.source == "-" && std::ranges::count(sources, "-", &NamedSource::source) > 0)
    return BadOption("standard input can be only one table");
  sources.push_back(std::move(source));
  return absl::OkStatus();
}

// A name that is given more than once stands for each of its sources in turn.
absl::StatusOr<std::vector<NamedSource>> ListSources(const sql::Statement& statement,
                                                     const SqlSpec& spec,
                                                     const QueryOptions& options) {
  std::vector<NamedSource> sources;
  for (const std::string& argument : options.sources) {
    const size_t equals = argument.find('=');
    if (equals == std::string::npos || argument.find_first_of("/:") < equals) {
      return BadOption(
          "give each source a name, as in orders=orders.csv, or put it in the SQL, as "
          "in FROM 'orders.csv'");
    }
    const std::string name = argument.substr(0, equals);
    const auto named = std::ranges::find_if(statement.tables, [&](const sql::TableName& table) {
      return absl::EqualsIgnoreCase(table.name, name);
    });
    MR_RETURN_IF_ERROR(AddSource(
        {named != statement.tables.end() ? named->name : name, argument.substr(equals + 1)},
        sources));
  }
  for (const sql::TableName& table : statement.tables) {
    const bool is_stdin = absl::EqualsIgnoreCase(table.name, "stdin");
    if ((!table.is_source && !is_stdin) ||
        std::ranges::count(sources, table.name, &NamedSource::table) > 0)
      continue;
    const absl::Status fault =
        AddSource({table.name, is_stdin ? "-" : options.sources_in_sql.at(table.name)}, sources);
    if (!fault.ok()) return InSql(spec.text, table.offset, fault);
  }
  return sources;
}

// Each is for the tables that have such a field, or for all if none is known to.
std::vector<std::string> ColumnFlagsOf(const sql::Catalog& catalog, size_t table,
                                       std::vector<std::string> columns) {
  std::erase_if(columns, [&](const std::string& column) {
    const std::string name = GivenColumns({.columns = {column}})->keys().front();
    const auto has_it = [&](const sql::Catalog::Table& each) {
      return each.info.schema.Find(name).has_value();
    };
    return !has_it(catalog.tables[table]) && std::ranges::any_of(catalog.tables, has_it);
  });
  return columns;
}

}  // namespace

SqlSource::SqlSource(std::string name, QueryOptions options, std::unique_ptr<OpenInput> open)
    : name_(std::move(name)),
      options_(std::move(options)),
      open_(std::move(open)),
      spool_(open_->input()) {}

absl::StatusOr<SqlSource::List> SqlSource::OpenAll(const sql::Statement& statement,
                                                   const SqlSpec& spec, const QueryOptions& options,
                                                   std::optional<Liveness> liveness) {
  MR_ASSIGN_OR_RETURN(const std::vector<NamedSource> sources,
                      ListSources(statement, spec, options));
  QueryOptions of_all = options;
  of_all.sources.clear();
  for (const NamedSource& each : sources) of_all.sources.push_back(each.source);
  MR_ASSIGN_OR_RETURN(const std::vector<Address> addresses, Address::ParseAll(of_all));

  List tables;
  for (const sql::TableName& table : statement.tables) {
    if (std::ranges::count(tables, table.name, &SqlSource::name) > 0) continue;
    QueryOptions own = options;
    own.sources.clear();
    std::vector<Address> own_addresses;
    for (size_t i = 0; i < sources.size(); ++i) {
      if (sources[i].table != table.name) continue;
      own.sources.push_back(sources[i].source);
      std::ranges::copy_if(addresses, std::back_inserter(own_addresses),
                           [&](const Address& address) { return address.argument == i; });
    }
    if (own.sources.empty()) continue;
    const bool is_live = liveness && !std::ranges::all_of(own_addresses, &Address::IsFile);
    MR_ASSIGN_OR_RETURN(std::unique_ptr<OpenInput> open,
                        OpenInput::Create(own_addresses, is_live ? liveness : std::nullopt));
    tables.emplace_back(new SqlSource(table.name, std::move(own), std::move(open)));
    if (is_live) tables.back()->typing_ = Typing::kLive;
  }
  return tables;
}

absl::Status SqlSource::FindColumns(const List& sources, const sql::Statement& statement,
                                    const SqlSpec& spec, const QueryOptions& options,
                                    Input::Patience patience) {
  sql::Catalog catalog;
  for (const std::string& argument : options.sources)
    catalog.other_names.push_back(argument.substr(0, argument.find('=')));
  for (const auto& source : sources) {
    MR_ASSIGN_OR_RETURN(catalog.tables.emplace_back(), source->FindNames(patience, spec.text));
  }
  MR_ASSIGN_OR_RETURN(const std::vector<sql::TableUse> uses,
                      sql::FindTableUses(statement, spec, catalog, BuiltinCatalog()));
  for (size_t i = 0; i < sources.size(); ++i)
    MR_RETURN_IF_ERROR(
        sources[i]->FindTypes(uses[i], spec, ColumnFlagsOf(catalog, i, options.columns)));
  return absl::OkStatus();
}

void SqlSource::Respecify(absl::FunctionRef<void(StreamSpec&)> change) {
  const auto spec = std::make_shared<StreamSpec>(*plan_.spec);
  change(*spec);
  earlier_specs_.push_back(std::exchange(plan_.spec, spec));
}

absl::Status SqlSource::ReadFirstRows(const InputPlan& plan) {
  FiniteReader finite(plan, spool_);
  finite.SetKeepsInput(true);
  const auto may_read = [&](uint64_t turn) {
    return turn == 0 || plan.inferrer->revision().surveys_first_rows;
  };
  absl::Status outcome;
  MR_ASSIGN_OR_RETURN(const std::unique_ptr<ParallelReader> reader,
                      finite.Read({.has_one_thread = true}, {may_read}, outcome));
  const uint64_t rows = reader->Statistics().total.counters[Counter::kRowsIn];
  if (rows == 0 || IsEncodingFault(outcome)) MR_RETURN_IF_ERROR(outcome);
  // What has no known size is taken to be large, and so is not the side that a join holds.
  const double chunks = static_cast<double>(open_->TotalBytes().value_or(uint64_t{1} << 40)) /
                        static_cast<double>(std::max<uint64_t>(spool_.bytes_read(), 1));
  rows_ = static_cast<uint64_t>(chunks * static_cast<double>(rows));
  return finite.Rewind();
}

absl::StatusOr<sql::Catalog::Table> SqlSource::FindNames(Input::Patience patience,
                                                         std::string_view query) {
  MR_ASSIGN_OR_RETURN(of_names_,
                      InputPlan::Create(options_, {.wants_all_columns = true}, Typing::kFinite));
  spool_.SetPatience(patience);
  MR_RETURN_IF_ERROR(ReadFirstRows(of_names_));
  const SchemaInferrer& inferrer = *of_names_.inferrer;
  sql::Catalog::Table table{name_, {.listed = inferrer.ListedColumns()}};
  Schema& schema = table.info.schema;
  for (const InferredColumn& column : inferrer.revision().columns) {
    // What is declared for one table need not be a field of the others.
    const ColumnGuess* field = inferrer.seen().Find(column.field);
    const bool has_path = !Json::Parse(column.options).value_or(Json())["path"].is_null();
    if (!has_path && (field == nullptr || !field->is_field)) continue;
    MR_RETURN_IF_ERROR(schema.Add(column.name, Type::kCategory));
    schema.SetTrait(schema.size() - 1, Schema::Trait::kUntyped);
  }
  for (const std::string_view path : kProvenancePaths) {
    if (absl::StrContains(query, path)) schema.Add(path, TypeOfProvenance(path)).IgnoreError();
  }
  const Format* format = inferrer.seen().found.format;
  schema.SetOpen(format == nullptr || !format->tabular || HasManyInputs(options_) ||
                 inferrer.is_full());
  return table;
}

absl::Status SqlSource::FindTypes(const sql::TableUse& use, const SqlSpec& spec,
                                  std::vector<std::string> columns) {
  QueryFlags flags{.uses = use.uses, .wants_all_columns = use.wants_all_columns};
  flags.place_fault = [&spec, places = use.places](std::string_view name,
                                                   const absl::Status& fault) {
    const auto place = places.find(name);
    return place == places.end() ? fault : InSql(spec.text, place->second, fault);
  };
  options_.columns = std::move(columns);
  for (const Json& name : stream_options_["key"].items()) flags.uses.push_back(AsKey(name.text()));
  for (const Json& name : {stream_options_["version"], stream_options_["timeColumn"]}) {
    if (name.is_string()) flags.uses.push_back({name.text()});
  }
  if (const Json& condition = stream_options_["deleteWhen"]; condition.is_string()) {
    MR_ASSIGN_OR_RETURN(const std::vector<NameUse> uses,
                        FindNameUses({.filters = {{condition.text()}}}, BuiltinCatalog()));
    flags.uses.insert(flags.uses.end(), uses.begin(), uses.end());
  }
  MR_ASSIGN_OR_RETURN(plan_, InputPlan::Create(options_, flags, typing_, stream_options_));
  plan_.inferrer->WantOthers({.is_for_sql = true});
  run_.emplace(plan_, *open_, spool_);
  return ReadFirstRows(plan_);
}

absl::StatusOr<sql::Catalog::Table> SqlSource::Describe() const {
  MR_ASSIGN_OR_RETURN(const StreamSpec spec, plan_.spec->Revised(plan_.inferrer->revision()));
  return Describe(spec.table());
}

// It has only the columns that are used, and the statement's names have been checked.
sql::Catalog::Table SqlSource::Describe(TableInfo info) const {
  info.rows = rows_;
  info.schema.SetOpen(true);
  if (plan_.flags.wants_all_columns) info.listed = plan_.inferrer->ListedColumns();
  return {name_, std::move(info)};
}

}  // namespace millrace
