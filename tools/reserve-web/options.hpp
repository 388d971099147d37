#pragma once

#include <chrono>

#include "base/text.hpp"
#include "limits/budget.hpp"

namespace reserve::web {

/// The command line; docs/web.md explains each option.
struct Options {
    Names listen{"127.0.0.1:8642"};
    std::string token_file, read_token_file;
    bool public_read = false, munge = false;
    Names hosts, proxies, admin_groups, reader_groups;
    std::string user_header = "X-Remote-User";
    std::chrono::seconds refresh{2}, timeout{10};
    Budget::Limits budget{256 << 20, std::chrono::seconds(10)};
};

/// Nothing once it has printed the help or the version. Throws bad_input.
std::optional<Options> parse_options(int argc, char** argv);

}  // namespace reserve::web
