#include "remote/client.hpp"

#include <curl/curl.h>
#include <fmt/core.h>

namespace reserve::remote {
namespace {

/// A ticket costs the server nothing, so its absence means that the server is down, not busy.
constexpr std::chrono::milliseconds ticket_limit{1500};
constexpr std::chrono::minutes read_limit{1}, write_limit{15};

std::size_t append_to_body(char* bytes, std::size_t /*one*/, std::size_t size, void* body) {
    constexpr std::size_t largest_answer = 256 << 20;
    auto& text = *static_cast<std::string*>(body);
    if (text.size() + size > largest_answer) return 0;
    text.append(bytes, size);
    return size;
}

}  // namespace

Client::Client(std::string server, const std::string& slurm_conf_path)
    : Client(std::move(server), SlurmConf::read(slurm_conf_path)) {}

Client::Client(std::string server, const std::optional<SlurmConf>& conf)
    : server_(std::move(server)),
      cluster_(conf ? lower(conf->value("ClusterName")) : ""),
      munge_(conf ? &*conf : nullptr),
      connection_(curl_easy_init(), curl_easy_cleanup) {
    if (!connection_) throw failure("cannot start libcurl");
    CURL* curl = connection_.get();
    curl_easy_setopt(curl, CURLOPT_URL, (server_ + std::string(route)).c_str());
    curl_easy_setopt(curl, CURLOPT_PROXY, "");  // http_proxy is for the world outside the cluster
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, append_to_body);
#if LIBCURL_VERSION_NUM >= 0x075700
    curl_easy_setopt(curl, CURLOPT_QUICK_EXIT, 1L);  // or it waits for a name server that hangs
#endif
}

Client::Reply Client::exchange(const std::string* body, std::chrono::milliseconds limit) {
    CURL* curl = connection_.get();
    Reply reply;
    if (body != nullptr) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body->c_str());
    } else {
        curl_easy_setopt(curl, CURLOPT_HTTPGET, 1L);
    }
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &reply.body);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, static_cast<long>(limit.count()));
    if (const CURLcode code = curl_easy_perform(curl); code != CURLE_OK)
        reply.trouble = curl_easy_strerror(code);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply.status);
    return reply;
}

Error Client::refusal(const Reply& reply) const {
    constexpr long too_many_requests = 429;
    if (!reply.trouble.empty()) {
        return {ErrorKind::unreachable,
                fmt::format("cannot reach the server {}: {}", server_, reply.trouble),
                "Try again later, or tell an administrator."};
    }
    const std::string cause = text_field(reply.body, "error"),
                      hint = text_field(reply.body, "hint");
    if (reply.status == too_many_requests && !cause.empty()) return failure(cause, hint);
    return {ErrorKind::unreachable,
            fmt::format("the server {} gives no answer: {}", server_,
                        cause.empty() ? fmt::format("HTTP status {}", reply.status) : cause),
            hint};
}

Answer Client::ask(Request request, bool may_take_long) {
    constexpr long ok = 200, unauthorised = 401;
    const Reply greeting = exchange(nullptr, ticket_limit);
    request.ticket = text_field(greeting.body, "ticket");
    if (request.ticket.empty()) throw refusal(greeting);
    request.cluster = cluster_;
    request.zone = local_zone(current_time());

    const std::string credential = munge_.seal(encode(request));
    const Reply reply = exchange(&credential, may_take_long ? write_limit : read_limit);
    if (reply.status == ok && reply.trouble.empty()) {
        try {
            return decode_answer(reply.body);
        } catch (const Error& error) {
            throw AnswerLost(error.what());
        }
    }
    // reserve-web refuses only before it runs a command, but a proxy may give up at any time. And
    // libcurl sends a request again if its connection breaks, which then counts as a replay.
    long reconnections = 0;
    curl_easy_getinfo(connection_.get(), CURLINFO_NUM_CONNECTS, &reconnections);
    if (text_field(reply.body, "error").empty() ||
        (reply.status == unauthorised && reconnections > 0)) {
        throw AnswerLost(fmt::format(
            "the answer of the server {} was lost: {}", server_,
            reply.trouble.empty() ? fmt::format("HTTP status {}", reply.status) : reply.trouble));
    }
    throw refusal(reply);
}

}  // namespace reserve::remote
