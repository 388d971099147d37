#pragma once

#include "base/text.hpp"

namespace reserve::output {

struct TableStyle {
    bool header = true;
    bool parsable = false;  ///< cells joined by |, as in Slurm's --parsable2
};

struct Table {
    Names header;
    std::vector<Names> rows;

    /// Every cell is made printable. An empty one shows as "-", or as nothing if parsable.
    std::string str(TableStyle style) const;
};

/// RFC 4180 with \n line ends. Every cell is made printable, and one that a spreadsheet would run
/// as a formula gets a ' in front.
std::string to_csv(const Table& table, bool with_header);

}  // namespace reserve::output
