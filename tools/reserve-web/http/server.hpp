#pragma once

#include <chrono>
#include <functional>

#include "base/descriptor.hpp"
#include "http/connections.hpp"
#include "http/message.hpp"

struct MHD_Daemon;

namespace reserve::web {

/// libmicrohttpd, with a thread for each connection, so that a slow change holds up nobody else.
class Server {
public:
    /// Both run in many threads at once, and refuse by throwing.
    struct Handlers {
        std::function<void(const HttpRequest&)> screen;  ///< before the body is read
        std::function<Response(const HttpRequest&)> answer;
    };

    /// A client has `timeout` to send a whole request, and six times that to take the answer.
    Server(const Descriptor& listening, std::chrono::seconds timeout, Handlers handlers);
    Server(const Server&) = delete;
    ~Server();

    /// Call this often. The library's own timeout starts again with every byte that trickles in.
    void drop_slow_clients() { connections_.drop_overdue(); }

private:
    struct Callbacks;

    std::chrono::seconds timeout_;
    Handlers handlers_;
    Connections connections_;
    MHD_Daemon* daemon_ = nullptr;
};

}  // namespace reserve::web
