#include "http/listener.hpp"

#include <unistd.h>

#include <fmt/format.h>
#include <netdb.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <array>

namespace reserve::web {
namespace {

using Addresses = std::unique_ptr<addrinfo, void (*)(addrinfo*)>;

Addresses resolve(const std::string& host, const std::string& port, int flags) {
    const addrinfo hints{.ai_flags = flags, .ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    return {getaddrinfo(host.c_str(), port.c_str(), &hints, &found) == 0 ? found : nullptr,
            freeaddrinfo};
}

/// The host and the port. An IPv6 socket shows IPv4 peers with a prefix, which is left out.
std::pair<std::string, std::string> in_digits(const sockaddr* address, socklen_t length) {
    std::array<char, NI_MAXHOST> host{};
    std::array<char, NI_MAXSERV> port{};
    getnameinfo(address, length, host.data(), NI_MAXHOST, port.data(), NI_MAXSERV,
                NI_NUMERICHOST | NI_NUMERICSERV);
    const std::string text = host.data(), mapped = "::ffff:";
    const bool is_mapped = text.starts_with(mapped) && text.find('.') != std::string::npos;
    return {is_mapped ? text.substr(mapped.size()) : text, port.data()};
}

Descriptor open_listening(const sockaddr* address, socklen_t length, const std::string& typed) {
    Descriptor result(socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    const int yes = 1;
    if (result && setsockopt(result.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) == 0 &&
        bind(result.get(), address, length) == 0 && listen(result.get(), SOMAXCONN) == 0) {
        return result;
    }
    throw failure(fmt::format("cannot listen on {}: {}", quote(typed), system_error_text()),
                  "Choose another address with --listen.");
}

Listener listen_on_path(const std::string& path) {
    sockaddr_un local{.sun_family = AF_UNIX};
    if (path.size() >= sizeof local.sun_path) {
        throw bad_input(fmt::format("a socket's path has at most {} bytes: {}",
                                    sizeof local.sun_path - 1, quote(path)));
    }
    path.copy(local.sun_path, path.size());
    const auto* address = reinterpret_cast<const sockaddr*>(&local);
    struct stat status {};
    if (lstat(path.c_str(), &status) == 0 && S_ISSOCK(status.st_mode)) {
        const Descriptor probe(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0));
        if (connect(probe.get(), address, sizeof local) != 0 && errno == ECONNREFUSED) {
            unlink(path.c_str());
        }
    }
    // Any local user may connect, as to a loopback port. They still have to sign in.
    const mode_t mask = umask(0111);
    Listener listener{.socket = open_listening(address, sizeof local, path), .url = path};
    umask(mask);
    return listener;
}

}  // namespace

Listener listen_on(const std::string& address) {
    if (address.find('/') != std::string::npos && address.find("://") == std::string::npos) {
        return listen_on_path(address);
    }
    const auto colon = address.rfind(':');
    const std::string host = address.substr(0, colon), port = address.substr(colon + 1);
    const bool bracketed = host.starts_with('[') && host.ends_with(']');
    const bool plausible = colon != std::string::npos &&
                           parse_count(port).value_or(65536) < 65536 &&
                           (bracketed || host.find(':') == std::string::npos);
    const Addresses found =
        plausible ? resolve(bracketed ? host.substr(1, host.size() - 2) : host, port, 0)
                  : Addresses(nullptr, freeaddrinfo);
    if (!found) {
        throw bad_input(quote(address) + " is not an address to listen on",
                        "Write it as 127.0.0.1:8642, [::1]:8642 or /path/to/socket.");
    }
    Listener listener{open_listening(found->ai_addr, found->ai_addrlen, address), host};
    getsockname(listener.socket.get(), found->ai_addr, &found->ai_addrlen);
    const auto [bound_host, bound_port] = in_digits(found->ai_addr, found->ai_addrlen);
    listener.url = fmt::format("http://{}:{}/", host, bound_port);
    listener.is_local = is_loopback(bound_host);
    return listener;
}

std::string canonical_address(const std::string& text) {
    const Addresses found = resolve(text, "0", AI_NUMERICHOST);
    return found ? in_digits(found->ai_addr, found->ai_addrlen).first : "";
}

bool is_loopback(const std::string& canonical) {
    return canonical.starts_with("127.") || canonical == "::1";
}

void identify_peer(int socket, HttpRequest& request) {
    sockaddr_storage storage{};
    auto* address = reinterpret_cast<sockaddr*>(&storage);
    socklen_t length = sizeof storage;
    if (getpeername(socket, address, &length) != 0) return;
    if (address->sa_family != AF_UNIX) {
        request.peer_address = in_digits(address, length).first;
        return;
    }
    ucred peer{};
    length = sizeof peer;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &length) == 0) {
        request.peer_user = peer.uid;
    }
}

}  // namespace reserve::web
