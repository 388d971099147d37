#pragma once

#include "base/error.hpp"
#include "remote/http_connection.hpp"
#include "remote/messages.hpp"
#include "remote/munge.hpp"
#include "site/site.hpp"

namespace reserve::remote {

/// The request was sent, so it may have been carried out.
class AnswerLost : public Error {
public:
    explicit AnswerLost(const std::string& message) : Error(ErrorKind::unreachable, message) {}
};

/// Asks reserve-web to run commands as this process's user.
class Client {
public:
    /// Of the server that the site's policy names. The site must outlive it.
    explicit Client(Site& site);

    /// Fills in the ticket, the nonce, the cluster and the zone. Throws `unreachable` if there is
    /// no answer that MUNGE vouches for, within two seconds if the server is down or hangs;
    /// `failed` past the rate limit.
    Answer ask(Request request, bool may_take_long = false) const;

private:
    std::string fetch_ticket(HttpConnection& connection) const;
    std::string vouched_body(const HttpReply& reply, const std::string& nonce) const;

    Site& site_;
    std::string server_, cluster_;
    Munge munge_;
};

}  // namespace reserve::remote
