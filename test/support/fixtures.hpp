#pragma once

#include <fstream>
#include <stdexcept>

#include "base/text.hpp"

/// The rows of a tab-separated fixture, without its comments.
inline std::vector<reserve::Names> fixture_rows(const std::string& name) {
    std::ifstream file(FIXTURES "/" + name);
    std::vector<reserve::Names> rows;
    for (std::string line; std::getline(file, line);) {
        if (line.starts_with('#')) continue;
        auto& row = rows.emplace_back(1);
        for (const char c : line) {
            if (c == '\t') {
                row.emplace_back();
            } else {
                row.back() += c;
            }
        }
    }
    if (rows.empty()) throw std::runtime_error("no rows in fixture " + name);
    return rows;
}
