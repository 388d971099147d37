#pragma once

#include "base/error.hpp"
#include "remote/http_connection.hpp"
#include "remote/messages.hpp"
#include "remote/munge.hpp"

namespace reserve::remote {

/// The request was sent, so it may have been carried out.
class AnswerLost : public Error {
public:
    explicit AnswerLost(const std::string& message) : Error(ErrorKind::unreachable, message) {}
};

/// Asks reserve-web to run commands as this process's user.
class Client {
public:
    Client(std::string server, const std::string& slurm_conf_path);

    /// Fills in the ticket, the cluster and the zone. Throws `unreachable` if there is no answer to
    /// be had, within two seconds if the server is down or hangs; `failed` past the rate limit.
    Answer ask(Request request, bool may_take_long = false) const;

private:
    Client(std::string server, const std::optional<SlurmConf>& conf);
    Error refusal(const HttpReply& reply) const;

    std::string server_, cluster_;
    Munge munge_;
};

}  // namespace reserve::remote
