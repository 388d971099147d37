#include "remote/client.hpp"

#include <fmt/format.h>

#include "base/zone.hpp"
#include "remote/sealed_answer.hpp"

namespace reserve::remote {
namespace {

/// A ticket costs the server nothing, so its absence means that the server is down, not busy.
constexpr std::chrono::milliseconds ticket_limit{1500};
constexpr std::chrono::minutes read_limit{1}, write_limit{15};

constexpr long http_ok = 200, http_too_many = 429;

/// Null if this user cannot read slurm.conf or a file that it includes. MUNGE's default socket is
/// then used.
const config::SlurmConf* conf_if_readable(Site& site) try {
    return site.slurm_conf();
} catch (const Error&) {
    return nullptr;
}

/// Where slurm.conf does not tell, slurmctld does, in an answer that Slurm has MUNGE vouch for.
uid_t uid_of_slurm_user(Site& site) try { return site.slurm_user().uid; } catch (const Error&) {
    return site.controller().slurm_user;
}

/// Says why a reply is of no use. It has no credential, so anyone may have made it up, and its text
/// is only quoted.
std::string describe_failure(const HttpReply& reply) {
    if (!reply.trouble.empty()) return reply.trouble;
    const std::string error = text_field(reply.body, "error");
    return error.empty() ? fmt::format("HTTP status {}", reply.status) : "it says " + quote(error);
}

}  // namespace

Client::Client(Site& site)
    : site_(site), server_(site.policy().server), munge_(conf_if_readable(site)) {
    if (const config::SlurmConf* conf = conf_if_readable(site))
        cluster_ = lower(conf->value("ClusterName"));
}

std::string Client::fetch_ticket(HttpConnection& connection) const {
    // A server that is flooded with connections drops some.
    constexpr int most_tries = 5;
    HttpReply reply = connection.get(ticket_limit);
    for (int tries = 1; reply.was_cut_off && tries < most_tries; ++tries)
        reply = connection.get(ticket_limit / most_tries);
    std::string ticket = text_field(reply.body, "ticket");
    if (ticket.empty()) {
        throw Error(ErrorKind::unreachable,
                    fmt::format("cannot reach the server {}: {}", server_, describe_failure(reply)),
                    "Try again later, or tell an administrator.");
    }
    // The server would refuse too, but only after a write has been sent, and with an unsealed
    // answer. The user could then not be told for sure that nothing has changed.
    if (text_field(reply.body, "format") != message_format()) {
        throw Error(ErrorKind::unreachable,
                    fmt::format("the server {} is of another release than this {}", server_,
                                message_format()),
                    "Install the same release of reservectl on both machines.");
    }
    return ticket;
}

std::string Client::vouched_body(const HttpReply& reply, const std::string& nonce) const {
    // A refusal without a credential proves nothing: its sender may have passed the command on.
    if (!reply.trouble.empty() || (reply.status != http_ok && !reply.body.starts_with("MUNGE:"))) {
        throw AnswerLost(fmt::format("the server {} gives no answer that MUNGE vouches for: {}",
                                     server_, describe_failure(reply)));
    }
    const auto may_serve = [&](uid_t uid) {
        return is_administrator(uid, [&] { return uid_of_slurm_user(site_); });
    };
    try {
        return open_answer(munge_, may_serve, nonce, reply.status, reply.body);
    } catch (const Error& error) {
        throw AnswerLost(fmt::format("the answer of the server {} cannot be trusted: {}", server_,
                                     error.what()));
    }
}

Answer Client::ask(Request request, bool may_take_long) const {
    // libslurm exits if it finds no configuration, and checking the answer may need it. So call it
    // now, while that can still end us with nothing changed.
    if (may_take_long && conf_if_readable(site_) == nullptr) site_.controller_answers();
    request.nonce = new_nonce();
    request.cluster = cluster_;
    request.zone = Zone::current().name();
    HttpConnection connection(server_ + std::string(route));
    request.ticket = fetch_ticket(connection);

    const HttpReply reply =
        connection.post(munge_.seal(encode(request)), may_take_long ? write_limit : read_limit);
    const std::string body = vouched_body(reply, request.nonce);
    if (reply.status == http_ok) {
        try {
            return decode_answer(body);
        } catch (const Error& error) {
            throw AnswerLost(error.what());
        }
    }
    // reserve-web refuses only before it runs a command.
    const std::string cause = text_field(body, "error"), hint = text_field(body, "hint");
    if (reply.status == http_too_many) throw failure(cause, hint);
    throw Error(ErrorKind::unreachable,
                fmt::format("the server {} gives no answer: {}", server_, cause), hint);
}

}  // namespace reserve::remote
