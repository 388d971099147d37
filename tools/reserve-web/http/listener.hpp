#pragma once

#include "base/descriptor.hpp"
#include "http/message.hpp"

namespace reserve::web {

struct Listener {
    Descriptor socket;
    std::string host;  ///< as typed; empty for a Unix socket
    std::string url;   ///< with the port that the system chose for 0; or the socket's path
    bool is_local = true;
};

/// Listens on HOST:PORT, [IPV6]:PORT or a path, replacing a socket that nobody answers on.
Listener listen_on(const std::string& address);

/// An IP address spelled as a request's peer_address would be; empty if it is not one.
std::string canonical_address(const std::string& text);

bool is_loopback(const std::string& canonical);

/// Fills in who is at the other end of a connection.
void identify_peer(int socket, HttpRequest& request);

}  // namespace reserve::web
