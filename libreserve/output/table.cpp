#include "output/table.hpp"

#include <algorithm>

#include "base/assert.hpp"

namespace reserve::output {
namespace {

std::size_t characters_in(std::string_view text) {
    return std::ranges::count_if(text, [](char c) { return (c & 0xc0) != 0x80; });
}

std::string table_cell(std::string_view text, TableStyle style) {
    std::string cell = printable(text);
    if (!style.parsable) return cell.empty() ? "-" : cell;
    for (auto bar = cell.find('|'); bar != std::string::npos; bar = cell.find('|', bar)) {
        cell.replace(bar, 1, "\\x7c");
    }
    return cell;
}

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

std::string Table::str(TableStyle style) const {
    // One very long cell should not push every row's later columns off the screen.
    constexpr std::size_t widest_column = 48;
    std::vector<Names> lines;
    if (style.header) lines.push_back(header);
    lines.insert(lines.end(), rows.begin(), rows.end());
    std::vector<std::size_t> widths(header.size());
    for (auto& line : lines) {
        RESERVE_ASSERT(line.size() <= header.size());
        for (std::size_t i = 0; i < line.size(); ++i) {
            line[i] = table_cell(line[i], style);
            widths[i] = std::clamp(characters_in(line[i]), widths[i], widest_column);
        }
    }
    std::string text;
    for (auto& line : lines) {
        for (std::size_t i = 0; !style.parsable && i + 1 < line.size(); ++i) {
            line[i].append(widths[i] - std::min(widths[i], characters_in(line[i])), ' ');
        }
        text += join(line, style.parsable ? "|" : "  ") + "\n";
    }
    return text;
}

std::string to_csv(const Table& table, bool with_header) {
    std::string text = with_header ? csv_line(table.header) : "";
    for (const auto& row : table.rows) text += csv_line(row);
    return text;
}

}  // namespace reserve::output
