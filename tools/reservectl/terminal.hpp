#pragma once

#include "output/printer.hpp"

namespace reserve::cli {

/// Standard output and standard error. Colour and progress go only to a terminal.
class Terminal : public output::Printer {
public:
    void put(output::Printout printout) override;
    bool flush() override;
    std::function<void(std::size_t, std::size_t)> progress_bar(const std::string& what) override;
};

}  // namespace reserve::cli
