#pragma once

#include "base/error.hpp"
#include "ops/sync/queue_sync.hpp"

/// What reservectl prints. Every line is made printable; colour and progress go only to a terminal.
namespace reserve::cli {

void print_line(const std::string& line);
void print_lines(const Names& lines, const std::string& indent = "");

/// Lines that start with +, - or ~.
void print_changes(const Names& lines);

/// Text that is printable already, as it is.
void print_text(const std::string& text);

void warn(const std::string& message);
void print_error(const std::string& message, const std::string& hint);

/// Null unless standard error is a terminal.
Progress progress_bar(const std::string& what);

}  // namespace reserve::cli
