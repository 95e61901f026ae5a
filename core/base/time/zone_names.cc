#include "core/base/time/zone_names.h"

#include <algorithm>
#include <cstdint>

#include "absl/strings/match.h"

namespace millrace {
namespace {

struct Zone {
  char name[5];
  int8_t half_hours;
};

constexpr Zone kZones[] = {
    {"Z", 0},      {"UTC", 0},   {"GMT", 0},   {"UT", 0},    {"EST", -10}, {"EDT", -8},
    {"CDT", -10},  {"MST", -14}, {"MDT", -12}, {"PST", -16}, {"PDT", -14}, {"AKST", -18},
    {"AKDT", -16}, {"HST", -20}, {"ADT", -6},  {"NST", -7},  {"NDT", -5},  {"BRT", -6},
    {"ART", -6},   {"WET", 0},   {"WEST", 2},  {"CET", 2},   {"CEST", 4},  {"MET", 2},
    {"MEST", 4},   {"MEZ", 2},   {"MESZ", 4},  {"EET", 4},   {"EEST", 6},  {"MSK", 6},
    {"IDT", 6},    {"WAT", 2},   {"CAT", 4},   {"SAST", 4},  {"EAT", 6},   {"PKT", 10},
    {"ICT", 14},   {"WIB", 14},  {"HKT", 16},  {"SGT", 16},  {"MYT", 16},  {"PHT", 16},
    {"JST", 18},   {"KST", 18},  {"AWST", 16}, {"ACST", 19}, {"ACDT", 21}, {"AEST", 20},
    {"AEDT", 22},  {"NZST", 24}, {"NZDT", 26},
};

// Those of two letters depend on the season.
constexpr char kAmbiguousZones[][4] = {"IST", "CST", "BST", "AST", "GST", "SST", "AMT",
                                       "ECT", "ACT", "ET",  "CT",  "MT",  "PT"};

}  // namespace

std::optional<int> OffsetOfZone(std::string_view name) {
  for (const Zone& zone : kZones) {
    if (absl::EqualsIgnoreCase(name, zone.name)) return zone.half_hours * 30;
  }
  return std::nullopt;
}

bool IsAmbiguousZone(std::string_view name) {
  return std::ranges::any_of(kAmbiguousZones,
                             [&](const char* zone) { return absl::EqualsIgnoreCase(name, zone); });
}

}  // namespace millrace
