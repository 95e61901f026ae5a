#pragma once

#include <string>

namespace millrace {

// Has the desktop open `address`, or else says to do so by hand.
void OpenBrowser(std::string address);

}  // namespace millrace
