#include "write_requests.hpp"

#include <fmt/format.h>

#include "body.hpp"
#include "edits/asked.hpp"

namespace reserve::web {

namespace {

/// Adds the fields that several writes share. A body has only those that its write allows.
WriteRequest request_for(edits::Edit edit, const Body& body, std::string command,
                         const std::string& team = {}) {
    edit.reason = body.text("reason");
    edit.requeue_intruders = edits::requeues_intruders(body.text("running"));
    if (const auto revision = body.text("revision")) edit.only_if_still = {team, *revision};
    return {std::move(edit), std::move(command), body.flag("dry_run").value_or(false)};
}

/// " --end +7-0", for each of the fields that the body has.
std::string as_options(const Body& body, const Names& fields) {
    std::string text;
    for (const auto& field : fields) {
        if (const auto value = body.text(field))
            text += fmt::format(" --{} {}", field, value->empty() ? "''" : *value);
    }
    return text;
}

/// A request that has the same options as a command of reservectl.
class CommandInBody {
public:
    CommandInBody(const std::string& text, const Names& fields)
        : body_(text, followed_by(fields, {"reason", "dry_run"})) {
        for (const auto& name : followed_by(fields, {"reason"})) {
            if (name == "revision" || name == "requeue_only") continue;  // no options
            if (contains({"lend", "drain", "replace_down", "more"}, name)) {
                if (const auto flag = body_.flag(name)) asked.flags[name] = *flag;
            } else if (const auto value = contains({"count", "gpus", "switches"}, name)
                                              ? body_.number(name)
                                              : body_.text(name)) {
                asked.texts[name] = *value;
            }
        }
    }

    bool has(const std::string& field) const { return body_.has(field); }

    /// The history gets it as a command: the verb, then these operands, then the options.
    WriteRequest request(edits::Edit edit, std::string command, const Names& operands) const {
        if (const auto jobs = body_.text("requeue_only")) edit.requeue_only = split(*jobs);
        if (const auto revision = body_.text("revision")) {
            edit.only_if_still = {asked.text("team").value_or(""), *revision,
                                  asked.has("id") ? parse_reservation_id(asked.required("id")) : 0};
        }
        auto texts = asked.texts;
        // The page names each node.
        if (asked.has("nodes")) texts["nodes"] = NodeSet::parse(texts["nodes"]).str();
        for (const auto& name : operands) command += asked.has(name) ? " " + texts.at(name) : "";
        const auto dashed = [](std::string name) {
            std::ranges::replace(name, '_', '-');
            return name;
        };
        for (const auto& [name, value] : texts) {
            if (name != "reason" && !contains(operands, name))
                command += fmt::format(" --{} {}", dashed(name), value);
        }
        for (const auto& [name, is_set] : asked.flags)
            command += (is_set ? " --" : " --no-") + dashed(name);
        return {std::move(edit), std::move(command), body_.flag("dry_run").value_or(false)};
    }

    edits::Asked asked;

private:
    Body body_;
};

template <class Action>
WriteRequest read_members(const char* verb, const std::string& team, const std::string& text) {
    const Body body(text, {"accounts", "groups", "users", "reason", "revision", "dry_run"});
    const auto named = [&](const char* field) { return split(body.text(field).value_or("")); };
    return request_for(
        {Action{team, {named("accounts"), named("groups"), named("users")}}}, body,
        fmt::format("team {} {}{}", verb, team, as_options(body, {"accounts", "groups", "users"})),
        team);
}

}  // namespace

WriteRequest read_set_nodes(const std::string& team, const std::string& text) {
    const Body body(text, {"nodes", "end", "lend", "reason", "running", "revision", "dry_run"});
    edits::SetTeamNodes wanted{.team = team,
                               .nodes = NodeSet::parse(body.required_text("nodes")),
                               .lend = body.flag("lend"),
                               .reason = body.text("reason")};
    if (wanted.nodes.empty())
        throw bad_input("the host list is empty", "To release all of a team's nodes, use DELETE.");
    if (body.has("end")) {
        const auto end = body.text("end");
        wanted.end = end ? parse_time(*end, current_time()) : forever;
    }
    return request_for({wanted}, body,
                       fmt::format("set the nodes of {} to {}", team, wanted.nodes.brief()), team);
}

WriteRequest read_clear_nodes(const std::string& team, const std::string& text) {
    return request_for({edits::ReleaseNodes{team}}, Body(text, {"reason", "revision", "dry_run"}),
                       "release " + team + " --all", team);
}

WriteRequest read_set_team(const std::string& team, const std::string& text) {
    const Body body(text, {"accounts", "groups", "users", "leads", "overflow", "node_access",
                           "reason", "revision", "dry_run"});
    const auto named = [&](const char* field) {
        const auto list = body.text(field);
        return list ? std::optional(split(*list)) : std::nullopt;
    };
    edits::SetTeam changes{team,           named("accounts"),     named("groups"),
                           named("users"), body.flag("overflow"), {},
                           named("leads")};
    std::string command =
        "team set " + team + as_options(body, {"accounts", "groups", "users", "leads"});
    if (changes.overflow) command += *changes.overflow ? " --overflow yes" : " --overflow no";
    if (const auto access = body.text("node_access")) {
        changes.node_access.emplace(edits::parse_team_access(*access));
        command += " --node-access " + *access;
    }
    return request_for({std::move(changes)}, body, std::move(command), team);
}

WriteRequest read_remove_team(const std::string& team, const std::string& text) {
    return request_for({edits::RemoveTeam{team}}, Body(text, {"reason", "revision", "dry_run"}),
                       "team remove " + team, team);
}

WriteRequest read_add_members(const std::string& team, const std::string& text) {
    return read_members<edits::AddMembers>("add", team, text);
}

WriteRequest read_drop_members(const std::string& team, const std::string& text) {
    return read_members<edits::DropMembers>("drop", team, text);
}

WriteRequest read_reserve(const std::string& /*name*/, const std::string& text) {
    const CommandInBody command(
        text, {"team",     "nodes", "start",    "end",         "time",      "repeat",
               "until",    "from",  "lend",     "running",     "drain",     "replace_down",
               "count",    "gpus",  "gpu_type", "rack",        "partition", "constraint",
               "switches", "more",  "revision", "requeue_only"});
    return command.request(edits::reserve_edit(command.asked, current_time()), "reserve",
                           {"team", "nodes"});
}

WriteRequest read_loan(const std::string& /*name*/, const std::string& text) {
    const CommandInBody command(
        text, {"nodes", "to", "start", "end", "time", "running", "drain", "requeue_only"});
    return command.request(edits::loan_edit(command.asked, current_time()), "loan", {"nodes"});
}

WriteRequest read_replace(const std::string& node, const std::string& text) {
    CommandInBody command(text, {"with", "running", "requeue_only"});
    command.asked.texts["node"] = node;
    return command.request(edits::replace_edit(command.asked), "replace", {"node"});
}

WriteRequest read_update(const std::string& id, const std::string& text) {
    CommandInBody command(text, {"start", "end", "until", "nodes", "lend", "running", "drain",
                                 "replace_down", "revision", "requeue_only"});
    command.asked.texts["id"] = id;
    if (command.has("end")) command.asked.texts.try_emplace("end", "never");
    return command.request(edits::update_edit(command.asked, current_time()), "update", {"id"});
}

WriteRequest read_release(const std::string& id, const std::string& text) {
    CommandInBody command(text, {"on", "revision"});
    command.asked.texts["id"] = id;
    return command.request(edits::release_by_id_edit(command.asked, current_time()), "release", {});
}

WriteRequest read_undo(const std::string& change, const std::string& text) {
    const Body body(text, {"reason", "dry_run"});
    const auto id = parse_count(change);
    if (!id) throw bad_input(quote(change) + " is not the number of a change");
    return request_for({edits::Undo{*id}}, body, "undo " + change);
}

}  // namespace reserve::web
