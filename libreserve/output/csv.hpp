#pragma once

#include "output/table.hpp"

namespace reserve::output {

/// RFC 4180 with \n line ends. Every cell is made printable, and one that a spreadsheet would run
/// as a formula gets a ' in front.
std::string to_csv(const Table& table, bool with_header);

}  // namespace reserve::output
