#include "auth/access.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/text_file.hpp"
#include "site/catalog.hpp"

namespace reserve::web {
namespace {

/// The port is left out, so that a tunnel may use another.
std::string host_name(const std::string& authority) {
    const auto colon = authority.rfind(':');
    const bool has_port = colon != std::string::npos && parse_count(authority.substr(colon + 1));
    return lower(has_port ? authority.substr(0, colon) : authority);
}

/// The one word in a file that only its owner, who is this user or root, can read or write. Throws
/// bad_input, which never quotes the content.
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

/// Takes the same time wherever they differ, so that timing tells nothing of the token. An empty
/// token matches nothing.
bool token_matches(std::string_view token, std::string_view offered) {
    if (token.empty()) return false;
    volatile std::size_t difference = token.size() ^ offered.size();
    for (std::size_t i = 0; i < offered.size(); ++i) {
        difference = difference | static_cast<unsigned char>(offered[i] ^ token[i % token.size()]);
    }
    return difference == 0;
}

}  // namespace

Access::Access(const Options& options, const std::vector<Listener>& listeners)
    : options_(options), hosts_{"localhost", "127.0.0.1", "[::1]"} {
    if (!options.token_file.empty()) token_ = read_token(options.token_file);
    if (!options.read_token_file.empty()) read_token_ = read_token(options.read_token_file);
    if (token_matches(token_, read_token_)) {
        throw bad_input("--token-file and --read-token-file hold the same token");
    }
    for (const Listener& each : listeners) {
        if (!each.host.empty()) hosts_.push_back(lower(each.host));
    }
    for (const auto& host : options.hosts) {
        if (host.empty() || host.find_first_of("/*, ") != std::string::npos) {
            throw bad_input("--allow-host needs one host name, not " + quote(host));
        }
        hosts_.push_back(host_name(host));
    }
    for (const auto& group : followed_by(options.admin_groups, options.reader_groups))
        Catalog::group(group);
    for (const auto& proxy : options.proxies) trust(proxy, listeners);
}

void Access::trust(const std::string& proxy, const std::vector<Listener>& listeners) {
    const std::string prefix = "user:";
    const auto is_socket = [](const Listener& each) { return each.host.empty(); };
    if (proxy.starts_with(prefix) ? std::ranges::any_of(listeners, is_socket)
                                  : std::ranges::all_of(listeners, is_socket)) {
        const auto user = proxy.starts_with(prefix) ? config::find_user(proxy.substr(prefix.size()))
                                                    : std::nullopt;
        if (!user) {
            throw bad_input("on a Unix socket --trusted-proxy needs user:NAME, not " + quote(proxy),
                            "NAME is the user that the proxy runs as, such as www-data.");
        }
        proxy_users_.push_back(user->uid);
        return;
    }
    const std::string address = canonical_address(proxy);
    if (address.empty()) {
        throw bad_input("on a TCP port --trusted-proxy needs an IP address, not " + quote(proxy));
    }
    if (is_loopback(address)) {
        log_line("warning: every user of this machine can pose as the proxy at " + address +
                 ". Listen on a Unix socket, with --trusted-proxy user:NAME");
    }
    proxy_addresses_.push_back(address);
}

void Access::check_host(const HttpRequest& request) const {
    if (contains(hosts_, host_name(request.header("Host")))) return;
    throw HttpError(403, "unexpected Host header " + quote(request.header("Host")),
                    "If that is this server's name, start reserve-web with --allow-host NAME.");
}

void Access::check_same_site(const HttpRequest& request) {
    const std::string site = request.header("Sec-Fetch-Site"), host = lower(request.header("Host")),
                      origin = lower(request.header("Origin"));
    if (contains({"", "same-origin", "none"}, site) &&
        contains({"", "http://" + host, "https://" + host}, origin)) {
        return;
    }
    throw HttpError(403, "cross-site requests are refused",
                    "A reverse proxy must pass the browser's Host header on.");
}

Role Access::role_of(const std::string& user) {
    const auto found = config::find_user(user);
    const Names groups = found ? users_.get(found->uid, true).groups.value_or(Names{}) : Names{};
    if (share_a_name(options_.admin_groups, groups)) return Role::administrator;
    return share_a_name(options_.reader_groups, groups) ? Role::reader : Role::user;
}

Caller Access::identify(const HttpRequest& request) {
    const bool from_proxy = request.peer_user
                                ? std::ranges::count(proxy_users_, *request.peer_user) > 0
                                : contains(proxy_addresses_, request.peer_address);
    const std::string user = from_proxy ? request.header(options_.user_header) : "";
    if (!user.empty()) {
        // Repeated headers arrive joined by commas. So a comma means that the client sent this
        // header too, and the proxy added its own instead of replacing it.
        if (user.size() > 256 || user.find(',') != std::string::npos || printable(user) != user) {
            throw bad_input(options_.user_header + " must name one user, not " + quote(user));
        }
        return {role_of(user), user, true};
    }
    const std::string credentials = request.header("Authorization"), scheme = "bearer ";
    if (lower(credentials).starts_with(scheme)) {
        const auto offered = trim(std::string_view(credentials).substr(scheme.size()));
        if (token_matches(token_, offered)) return {Role::administrator, "token"};
        if (token_matches(read_token_, offered)) return {Role::reader, "token"};
        throw HttpError(401, "that token is not valid");
    }
    return {options_.public_read ? Role::reader : Role::none};
}

Caller Access::admit(const HttpRequest& request, Role needed) {
    Caller caller = identify(request);
    if (caller.role >= needed || caller.by_proxy) return caller;
    if (caller.user.empty()) {
        throw HttpError(401, "sign in first",
                        takes_tokens() ? "Send the header Authorization: Bearer TOKEN." : "");
    }
    throw HttpError(403, "this token may only read");
}

}  // namespace reserve::web
