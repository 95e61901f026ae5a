#pragma once

#include <map>
#include <string>

namespace millrace {

// Errors and plans quote the SQL, whose sources may have passwords. This puts stars in their place,
// which leaves every position as it was. It gives each table's name as it was written, by its
// new name.
std::map<std::string, std::string> HideCredentials(std::string& sql);

}  // namespace millrace
