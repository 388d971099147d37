#include "write_requests.hpp"

#include <fmt/core.h>

#include "base/choice.hpp"
#include "body.hpp"

namespace reserve::web {

namespace {

/// Adds the fields that several writes share. A body has only those that its write allows.
WriteRequest request_for(Edit edit, const Body& body, std::string command,
                         const std::string& team = {}) {
    edit.reason = body.text("reason");
    edit.requeue_intruders = choose(body.text("running").value_or("leave"), {"leave", "requeue"},
                                    "value for running") == 1;
    if (const auto revision = body.text("revision")) edit.only_if_still = {team, *revision};
    return {std::move(edit), std::move(command), body.flag("dry_run").value_or(false)};
}

/// " --end +7-0", for each of the fields that the body has.
std::string as_options(const Body& body, const Names& fields) {
    std::string text;
    for (const auto& field : fields) {
        if (const auto value = body.text(field)) text += fmt::format(" --{} {}", field, *value);
    }
    return text;
}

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

WriteRequest read_add_members(const std::string& team, const std::string& text) {
    return read_members<edits::AddMembers>("add", team, text);
}

WriteRequest read_drop_members(const std::string& team, const std::string& text) {
    return read_members<edits::DropMembers>("drop", team, text);
}

WriteRequest read_update(const std::string& id, const std::string& text) {
    const Body body(text, {"start", "end", "lend", "reason", "running", "dry_run"});
    TermChanges changes{.lend = body.flag("lend"), .reason = body.text("reason")};
    std::string command = "update " + id + as_options(body, {"start"});
    if (const auto start = body.text("start")) changes.start = parse_time(*start, current_time());
    if (body.has("end")) {
        const std::string end = body.text("end").value_or("never");
        changes.set_end(end, current_time());
        command += " --end " + end;
    }
    if (changes.lend) command += *changes.lend ? " --lend" : " --no-lend";
    return request_for({edits::Update{parse_reservation_id(id), changes}}, body, command);
}

WriteRequest read_release(const std::string& id, const std::string& text) {
    return request_for({edits::ReleaseReservation{parse_reservation_id(id)}},
                       Body(text, {"reason", "dry_run"}), "release --id " + id);
}

WriteRequest read_undo(const std::string& change, const std::string& text) {
    const Body body(text, {"reason", "dry_run"});
    const auto id = parse_count(change);
    if (!id) throw bad_input(quote(change) + " is not the number of a change");
    return request_for({edits::Undo{*id}}, body, "undo " + change);
}

}  // namespace reserve::web
