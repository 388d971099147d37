#include "http/server.hpp"

#include <fmt/format.h>
#include <microhttpd.h>

#include "http/listener.hpp"

#if MHD_VERSION < 0x00097002  // the number that 0.9.71 gives itself
using MHD_Result = int;       // NOLINT(readability-identifier-naming)
#endif

namespace reserve::web {
namespace {

using Fields = std::map<std::string, std::string>;

const Fields& protective_headers() {
    static const Fields headers{
        {"Content-Security-Policy",
         "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
         "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
         "require-trusted-types-for 'script'"},
        {"X-Content-Type-Options", "nosniff"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"Referrer-Policy", "same-origin"},
        {"Cache-Control", "no-store"}};
    return headers;
}

int socket_of(MHD_Connection* connection) {
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

Fields fields_of(MHD_Connection* connection, MHD_ValueKind wanted) {
    Fields fields;
    const auto add = [](void* into, MHD_ValueKind, const char* name, const char* value) {
        std::string& field = (*static_cast<Fields*>(into))[lower(or_empty(name))];
        field.append(field.empty() ? "" : ", ").append(trim(or_empty(value)));
        return MHD_YES;
    };
    MHD_get_connection_values(connection, wanted, add, &fields);
    return fields;
}

HttpError too_large() {
    return {413, fmt::format("the request's body is over the limit of {} bytes", max_body_bytes)};
}

/// Before 0.9.70, the library holds back an early answer to any other method for good.
bool can_answer_before_body(const HttpRequest& request) {
    return MHD_VERSION >= 0x00097000 || request.method == "POST" || request.method == "PUT";
}

/// A request, from its headers until its answer is sent.
struct Exchange {
    HttpRequest request;
    std::size_t received = 0;
    Response response;     ///< the library sends the body from here
    bool refused = false;  ///< by its headers, with `response`
};

MHD_Result send_response(MHD_Connection* connection, const Response& response) {
    auto* reply = MHD_create_response_from_buffer(
        response.body->size(), const_cast<char*>(response.body->data()), MHD_RESPMEM_PERSISTENT);
    if (reply == nullptr) return MHD_NO;
    MHD_add_response_header(reply, "Content-Type", response.type.c_str());
    for (const Fields* headers : {&protective_headers(), &response.headers}) {
        for (const auto& [name, value] : *headers) {
            MHD_add_response_header(reply, name.c_str(), value.c_str());
        }
    }
    const MHD_Result result = MHD_queue_response(connection, response.status, reply);
    MHD_destroy_response(reply);
    return result;
}

}  // namespace

struct Server::Callbacks {
    static void begin(Server& server, MHD_Connection* connection, HttpRequest& request) {
        request.headers = fields_of(connection, MHD_HEADER_KIND);
        request.query = fields_of(connection, MHD_GET_ARGUMENT_KIND);
        identify_peer(socket_of(connection), request);
        server.handlers_.screen(request);
        const auto length = parse_count(request.header("Content-Length")).value_or(0);
        if (static_cast<std::size_t>(length) > max_body_bytes) throw too_large();
    }

    /// Called for the headers, for each piece of the body, and once more at its end.
    static MHD_Result on_request(void* self, MHD_Connection* connection, const char* path,
                                 const char* method, const char* /*version*/, const char* piece,
                                 std::size_t* piece_size, void** slot) try {
        auto& server = *static_cast<Server*>(self);
        const int socket = socket_of(connection);
        const bool is_new = *slot == nullptr;
        if (is_new) *slot = new Exchange{{.method = method, .path = path}};
        auto& [request, received, response, refused] = *static_cast<Exchange*>(*slot);
        if (!is_new && *piece_size > 0) {
            // A chunked body shows its size only now, when the library can send no answer.
            received += *piece_size;
            if (!refused && received <= max_body_bytes) {
                request.body.append(piece, *piece_size);
                server.connections_.received(socket, received);
            }
            *piece_size = 0;
            return received <= 4 * max_body_bytes ? MHD_YES : MHD_NO;
        }
        if (refused) return send_response(connection, response);
        try {
            if (is_new) {
                begin(server, connection, request);
                return MHD_YES;
            }
            if (received > max_body_bytes) throw too_large();
            if (!server.connections_.begin_work(socket)) return MHD_NO;
            response = server.handlers_.answer(request);
        } catch (const std::exception& error) {
            response = error_response(error);
            refused = is_new && !can_answer_before_body(request);
            if (refused) return MHD_YES;
        }
        std::string().swap(request.body);  // which frees it, as clear would not
        server.connections_.send(socket, *response.body, 6 * server.timeout_);
        return send_response(connection, response);
    } catch (...) {
        return MHD_NO;
    }

    static void on_completed(void* self, MHD_Connection* connection, void** slot,
                             MHD_RequestTerminationCode /*how*/) {
        auto& server = *static_cast<Server*>(self);
        server.connections_.finish_request(socket_of(connection), server.timeout_);
        delete static_cast<Exchange*>(std::exchange(*slot, nullptr));
    }

    static void on_connection(void* self, MHD_Connection* connection, void** /*slot*/,
                              MHD_ConnectionNotificationCode event) {
        auto& server = *static_cast<Server*>(self);
        const int socket = socket_of(connection);
        if (event != MHD_CONNECTION_NOTIFY_STARTED) return server.connections_.remove(socket);
        HttpRequest from;
        identify_peer(socket, from);
        server.connections_.add(
            socket, from.peer_user ? std::to_string(*from.peer_user) : from.peer_address,
            server.timeout_);
    }
};

Server::Server(const Descriptor& listening, std::chrono::seconds timeout, Handlers handlers)
    : timeout_(timeout), handlers_(std::move(handlers)) {
    const unsigned flags =
        MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC;
    // The library turns newcomers away at its limit, and counts dropped connections until their
    // threads have ended. So its limit is above ours.
    const unsigned library_limit = Connections::most_open * 3 / 2;
    // clang-format off
    daemon_ = MHD_start_daemon(flags, 0, nullptr, nullptr, &Callbacks::on_request, this,
        MHD_OPTION_LISTEN_SOCKET, dup(listening.get()),
        MHD_OPTION_CONNECTION_LIMIT, library_limit,
        MHD_OPTION_NOTIFY_COMPLETED, &Callbacks::on_completed, this,
        MHD_OPTION_NOTIFY_CONNECTION, &Callbacks::on_connection, this,
        MHD_OPTION_END);
    // clang-format on
    if (daemon_ == nullptr) throw failure("cannot start the HTTP server: " + system_error_text());
}

Server::~Server() {
    MHD_stop_daemon(daemon_);
}

}  // namespace reserve::web
