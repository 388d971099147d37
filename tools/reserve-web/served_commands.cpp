#include "routes.hpp"

#include <fmt/format.h>

#include "base/zone.hpp"
#include "commands/session.hpp"
#include "output/json.hpp"
#include "remote/messages.hpp"
#include "remote/sealed_answer.hpp"

namespace reserve::web {
namespace {

class Recorder : public output::Printer {
public:
    void put(output::Printout printout) override { answer.printed.push_back(std::move(printout)); }

    remote::Answer answer;
};

Service::ForCommands& command_parts(Service& service) {
    if (!service.commands) throw HttpError(404, "reserve-web was started without --munge");
    return *service.commands;
}

struct Received {
    uid_t uid;
    remote::Request request;
};

/// Checks the credential and uses up its ticket. A refusal from here is sent without a credential
/// of ours, and the client does not believe those. Otherwise someone between the two could send a
/// write twice, and hand the user a genuine refusal of the second, although the first was carried
/// out.
Received open_request(Service::ForCommands& parts, const std::string& credential) try {
    const auto [uid, payload] = parts.munge.open(credential);
    Received received{uid, remote::decode_request(payload)};
    if (parts.tickets.redeem(received.request.ticket)) return received;
    throw HttpError(401, "the credential was made for another request, or is over a minute old");
} catch (const Error& error) {
    if (error.kind() != ErrorKind::not_permitted) throw;
    throw HttpError(401, error.what(), error.hint());
}

/// One user's command. It keeps its slot among the workers for as long as it lives, since the
/// answer takes memory until it is sealed.
class ServedCommand {
public:
    ServedCommand(Service& service, Received& received)
        : service_(service),
          parts_(command_parts(service)),
          request_(received.request),
          uid_(received.uid),
          is_administrators_(is_administrator(uid_, [&] { return parts_.slurm_user; })) {}

    /// Throws only before the command has begun.
    remote::Answer run() {
        user_ = service_.users.get(uid_, false).name;
        if (!is_administrators_) charge_.emplace(service_.rate_limit, user_);
        if (!request_.cluster.empty() && request_.cluster != parts_.cluster) {
            throw bad_input(fmt::format("it serves the cluster {}, not {}", parts_.cluster,
                                        quote(request_.cluster)),
                            "Correct server in reserve.yaml.");
        }
        const ThreadZone zone(Zone(request_.zone));
        slot_.emplace(service_.for_reads, user_);
        out_.answer.exit = static_cast<int>(parse_and_run());
        return std::move(out_.answer);
    }

private:
    cli::Exit parse_and_run() {
        std::optional<cli::Invocation> invocation;
        try {
            Budget::run(service_.budget,
                        [&] { invocation = cli::parse_command_line(request_.words, out_); });
            if (!invocation) return cli::Exit::done;
            if (invocation->command->runs != cli::Command::Runs::served)
                throw Error(ErrorKind::not_permitted,
                            invocation->command->name + " runs only on the controller");
        } catch (const Error& error) {
            return cli::report_error(out_, error, false);
        }
        if (!invocation->writes()) {
            Reading reading(service_, actor(),
                            is_administrators_ ? Role::administrator : Role::user);
            return run_on(reading.for_session(), *invocation);
        }
        slot_.reset();
        if (!is_administrators_) slot_.emplace(service_.for_users_writes, user_);
        cli::Exit exit{};
        service_.writer.run(is_administrators_, invocation->is_dry_run(),
                            [&](Site& site) { exit = run_on({site}, *invocation); });
        return exit;
    }

    cli::Exit run_on(cli::Session::Served served, const cli::Invocation& invocation) {
        served.is_for_administrator = is_administrators_;
        served.file = std::move(request_.file);
        served.last_event = request_.last_event;
        served.events_since = request_.events_since;
        served.before_saving = Budget::lift;
        cli::Exit exit{};
        try {
            Budget::run(service_.budget, [&] {
                if (is_administrators_ && invocation.writes()) Budget::lift();
                exit = cli::Session(invocation, actor(), out_, &served).run();
            });
        } catch (const Error& over_budget) {  // the session has printed any other Error itself
            out_.answer.printed.clear();
            return cli::report_error(out_, over_budget, invocation.writes());
        } catch (const std::exception& error) {  // not an Error, so a write may have been saved
            log_line(error.what());
            out_.error(error.what(), "");
            exit = invocation.writes() ? cli::Exit::outcome_unknown : cli::Exit::failed;
        }
        out_.answer.last_event = served.last_event;
        out_.answer.events_since = served.events_since;
        return exit;
    }

    write::Actor actor() const {
        if (is_administrators_ && !request_.behind_sudo.empty())
            return {request_.behind_sudo, "sudo", uid_};
        return {user_, "munge", uid_};
    }

    Service& service_;
    Service::ForCommands& parts_;
    remote::Request& request_;
    const uid_t uid_;
    const bool is_administrators_;
    std::string user_;
    std::optional<RateLimit::Charge> charge_;
    std::optional<Workers::Slot> slot_;
    Recorder out_;
};

}  // namespace

Response issue_ticket(Service& service) {
    return json_response(json_text(
        {{"ticket", command_parts(service).tickets.issue()}, {"format", remote::message_format()}},
        false));
}

Response run_command(Service& service, const std::string& credential) {
    Service::ForCommands& parts = command_parts(service);
    Received received = open_request(parts, credential);
    ServedCommand command(service, received);
    Response response;
    try {
        response = json_response(share(remote::encode(command.run())));
    } catch (const Error& refusal) {
        response = error_response(refusal);
    }
    return {response.status, "text/plain",
            share(remote::seal_answer(parts.munge, received.uid, received.request.nonce,
                                      response.status, *response.body))};
}

}  // namespace reserve::web
