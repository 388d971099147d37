#include "remote/check_server.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include "remote/client.hpp"

namespace reserve {
namespace {

void check_leads_have_a_server(Site& site, check::Findings& findings) try {
    Names led;
    const State state = site.state_for_deciding();
    for (const auto& [name, team] : state.teams) {
        if (!team.leads.empty()) led.push_back(name);
    }
    if (led.empty()) return;
    findings.advise(
        "server",
        fmt::format("no server is set, so the leads of {} cannot use reservectl", first_few(led)),
        "Set server in " + site.policy_path() + ", and run reservectl setup");
} catch (const Error&) {  // the check of the database has said why
}

}  // namespace

void check_server(Site& site, check::Findings& findings) {
    const std::string& server = site.policy().server;
    if (server.empty()) return check_leads_have_a_server(site, findings);
    try {
        const remote::Answer answer = remote::Client(site).ask({.words = {"team", "list"}});
        if (answer.exit != 0)
            throw failure(fmt::format("the server {} cannot list the teams", server));
    } catch (const Error& error) {
        findings.problem(
            "server", fmt::format("users and leads are not served: {}", error.what()),
            "Start reserve-web with the options that reservectl setup prints, and see its log");
    }
    const std::string host = lower(server.substr(server.find("//") + 2));
    if (host.starts_with("localhost") || host.starts_with("127.") || host.starts_with("[::1]")) {
        findings.advise("server",
                        fmt::format("the server {} can be reached only from this machine", server),
                        "For login nodes, give it a name that they know in " + site.policy_path());
    }
    if (struct stat file{};
        stat(site.policy_path().c_str(), &file) == 0 && (file.st_mode & S_IROTH) == 0) {
        findings.problem(
            "server",
            fmt::format("users cannot read {}, so they cannot find the server", site.policy_path()),
            "chmod a+r " + site.policy_path());
    }
}

}  // namespace reserve
