#include <unistd.h>

#include <iostream>

#include "reservectl.hpp"

namespace reserve::cli {

bool needs_asking(const Invocation& invocation) {
    const Arguments& arguments = invocation.arguments;
    return invocation.command->name == "release" && arguments.has("--all") &&
           !arguments.has("--yes") && !invocation.is_dry_run() && isatty(STDIN_FILENO) != 0 &&
           isatty(STDERR_FILENO) != 0;
}

bool is_confirmed(const std::string& question) {
    std::fflush(stdout);
    std::cerr << question << " [y/N] ";
    std::string answer;
    std::getline(std::cin, answer);
    return contains({"y", "yes"}, lower(trim(answer)));
}

}  // namespace reserve::cli
