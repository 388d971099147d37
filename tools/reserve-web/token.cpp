#include "token.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/text_file.hpp"
#include "config/unix_users.hpp"
#include "http.hpp"

namespace reserve::web {

std::string read_token(const std::string& path) {
    constexpr std::size_t max_file_bytes = 4096, shortest_safe = 16;
    const std::string name = printable(path);
    const std::string how =
        fmt::format("Make one: (umask 077; head -c 24 /dev/urandom | base64 >{})", name);
    const auto text = read_text_file(path, max_file_bytes);
    struct stat status {};
    if (!text || stat(path.c_str(), &status) != 0) {
        throw bad_input("there is no token file " + name, how);
    }
    if ((status.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
        throw bad_input(fmt::format("others can read or change the token file {} (mode {:o})", name,
                                    status.st_mode & ACCESSPERMS),
                        "Put a new token in it, and run: chmod 600 " + name);
    }
    if (status.st_uid != geteuid() && status.st_uid != 0) {
        throw bad_input(
            fmt::format("the token file {} belongs to {}", name, config::user_name(status.st_uid)),
            fmt::format("Run: chown {} {}", config::user_name(geteuid()), name));
    }
    const Names words = split(*text, " \t\n");
    const auto is_visible = [](char c) { return c > ' ' && c <= '~'; };
    if (words.size() != 1 || !std::ranges::all_of(words.front(), is_visible)) {
        throw bad_input(fmt::format("the token file {} {}", name,
                                    words.empty() ? "is empty"
                                                  : "must hold one word of ASCII and nothing else"),
                        how);
    }
    if (words.front().size() < shortest_safe) {
        log_line(fmt::format("warning: the token in {} is short enough to guess. {}", name, how));
    }
    return words.front();
}

bool token_matches(std::string_view token, std::string_view offered) {
    if (token.empty()) return false;
    volatile std::size_t difference = token.size() ^ offered.size();
    for (std::size_t i = 0; i < offered.size(); ++i) {
        difference = difference | static_cast<unsigned char>(offered[i] ^ token[i % token.size()]);
    }
    return difference == 0;
}

}  // namespace reserve::web
