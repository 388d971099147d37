#include "output/csv.hpp"

#include <algorithm>

namespace reserve::output {
namespace {

std::string csv_cell(std::string_view text) {
    std::string cell = printable(text);
    if (trim(cell).find_first_of("=+-@") == 0) cell.insert(0, "'");
    if (cell.find_first_of(",;\"") == std::string::npos) return cell;
    std::string quoted = "\"";
    for (const char c : cell) quoted.append(c == '"' ? 2 : 1, c);
    return quoted + "\"";
}

std::string csv_line(Names cells) {
    std::ranges::transform(cells, cells.begin(), csv_cell);
    return join(cells) + "\n";
}

}  // namespace

std::string to_csv(const Table& table, bool with_header) {
    std::string text = with_header ? csv_line(table.header) : "";
    for (const auto& row : table.rows) text += csv_line(row);
    return text;
}

}  // namespace reserve::output
