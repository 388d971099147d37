#include "steering/judged_job.hpp"

#include <fmt/format.h>

namespace reserve::steering {

Outcome refusal(std::string message) {
    return {.refuse = true, .message = std::move(message)};
}

Outcome unreadable_exclude(const Error& error) {
    return refusal(fmt::format("{}. Exclude nodes by their NodeName", error.what()));
}

NodeSet excluded_by_user(const Snapshot& snapshot, std::string_view list) {
    NodeSet named = NodeSet::parse(list);
    if (snapshot.cluster_nodes().includes(named)) return named;
    throw bad_input("cannot exclude the unknown node " +
                    (named - snapshot.cluster_nodes()).brief());
}

std::optional<std::string> qos_to_set(const JudgedJob& job) {
    const std::string wanted = job.constraints()->own_qos;
    if (wanted == job.request.given_qos) return std::nullopt;
    return wanted.empty() ? job.request.qos.front() : wanted;
}

std::optional<Outcome> refusal_of_several_qos(const JudgedJob& job) {
    if (job.decision.rule != Rule::names_own_qos || job.request.qos.size() == 1)
        return std::nullopt;
    return refusal(
        fmt::format("QOS {} is for a team's own nodes, and cannot be one of several. "
                    "A job that names no QOS gets it there",
                    job.decision.named_qos));
}

}  // namespace reserve::steering
