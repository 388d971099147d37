#include "reservectl.hpp"

#include <set>

#include "base/text_file.hpp"
#include "config/paths.hpp"
#include "config/policy_follower.hpp"
#include "libslurm/libslurm_cluster.hpp"
#include "remote/client.hpp"

namespace reserve::cli {
namespace {

Exit print_answer(const remote::Answer& answer, output::Printer& out) {
    for (const output::Printout& each : answer.printed) out.put(each);
    return static_cast<Exit>(answer.exit);
}

/// Asks for new events every second, and carries on across a restart of the server. Each warning is
/// printed only once.
Exit keep_following(const remote::Client& client, remote::Request request,
                    const remote::Answer& first, output::Printer& out) {
    std::set<std::string> said;
    for (const output::Printout& each : first.printed) said.insert(each.text);
    request.last_event = first.last_event;
    request.events_since = first.events_since;
    while (out.flush()) {
        std::this_thread::sleep_for(std::chrono::seconds(1));
        try {
            remote::Answer answer = client.ask(request);
            std::erase_if(answer.printed, [&](const output::Printout& each) {
                return each.kind == output::Printout::Kind::warning &&
                       !said.insert(each.text).second;
            });
            if (const Exit exit = print_answer(answer, out); exit != Exit::done) return exit;
            request.last_event = answer.last_event;
        } catch (const Error& error) {
            if (said.insert(error.what()).second)
                out.warn(std::string(error.what()) + "; still trying");
        }
    }
    return Exit::failed;
}

/// Shows what a release would do, and asks. Nothing means that it is to go ahead.
std::optional<Exit> ask_first(const remote::Client& client, remote::Request request,
                              output::Printer& out) {
    std::erase(request.words, "--json");
    request.words.insert(request.words.begin() + 1, "--dry-run");
    remote::Answer preview = client.ask(request);
    const auto is_change = [](const output::Printout& each) {
        return each.kind == output::Printout::Kind::change;
    };
    // With nothing to give away, the command itself says why.
    if (std::ranges::none_of(preview.printed, is_change)) return std::nullopt;
    for (const output::Printout& each : preview.printed) out.aside(split(each.text, "\n"));
    if (is_confirmed("Give all of that up? You can undo it only while nobody else has the nodes."))
        return std::nullopt;
    out.error("not confirmed. Nothing changed.", "");
    return Exit::failed;
}

}  // namespace

std::optional<Exit> run_through_server(const Invocation& invocation, const Names& words,
                                       const write::Actor& actor, output::Printer& out) {
    if (invocation.command->runs != Command::Runs::served) return std::nullopt;
    const Policy policy =
        config::PolicyFollower::of_site(config::slurm_conf_path()).policy_or_throw();
    if (policy.server.empty() ||
        ::access(policy.database.c_str(), invocation.writes() ? R_OK | W_OK : R_OK) == 0)
        return std::nullopt;

    remote::Request request{.words = words, .behind_sudo = actor.via == "sudo" ? actor.user : ""};
    if (const auto path = invocation.arguments.find("--file"))
        request.file = read_text_input(*path, remote::max_request_bytes);
    const auto cluster = libslurm::connect_to_slurm();
    Site site(*cluster, policy, config::slurm_conf_path());
    const remote::Client client(site);
    if (needs_asking(invocation) && !site.is_administrator()) {
        if (const auto exit = ask_first(client, request, out)) return exit;
    }
    try {
        const remote::Answer answer = client.ask(request, invocation.writes());
        const Exit exit = print_answer(answer, out);
        return exit == Exit::done && invocation.arguments.has("--follow")
                   ? keep_following(client, request, answer, out)
                   : exit;
    } catch (const Error& error) {
        const bool saves = invocation.writes() && !invocation.is_dry_run();
        if (saves && dynamic_cast<const remote::AnswerLost*>(&error) != nullptr) {
            out.error(std::string(error.what()) + ". Cannot tell whether the change was made.",
                      "See: reservectl history --last 1");
            return Exit::outcome_unknown;
        }
        if (invocation.writes() || error.kind() != ErrorKind::unreachable) throw;
        out.warn(error.what());
    }
    return std::nullopt;
}

}  // namespace reserve::cli
