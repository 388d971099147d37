// What each role may write.
#include <fmt/format.h>

#include <random>

#include "config/manifest_writer.hpp"
#include "model/loans.hpp"
#include "unit/roles_support.hpp"
#include "write/leads_rights.hpp"

namespace reserve::sim {

namespace {

struct Attempt {
    std::string what;
    edits::Edit edit;
    Names leads_who_may;
};

NodeSet listed(std::string_view list) {
    return NodeSet::parse(list);
}

std::vector<Attempt> every_kind_of_write(const TwoTeams& lab) {
    const Time now = lab.world.now;
    const auto manifest = [](const std::string& text) {
        return edits::Edit{edits::Apply{config::parse_manifest(text, "m.yaml")}};
    };
    State without_vision = lab.world.store().state();
    release(without_vision, "vision", listed("n1"), now);
    return {
        {"lend", lab.loan({{"nodes", "n1"}, {"to", "guests"}, {"time", "1-0"}}), {"alice"}},
        {"lend speech's",
         lab.loan({{"nodes", "n4"}, {"to", "vision"}, {"time", "1-0"}}),
         {"carol"}},
        {"lend to a child account",
         lab.loan({{"nodes", "n1"}, {"to", "lab"}, {"time", "1-0"}}),
         {"alice"}},
        {"lend to everyone",
         lab.loan({{"nodes", "n1"}, {"to", "root"}, {"time", "1-0"}}),
         {"alice"}},
        {"lend both teams'",
         lab.loan({{"nodes", "n[1,4]"}, {"to", "guests"}, {"time", "1-0"}}),
         {}},
        {"lend and requeue",
         lab.loan({{"nodes", "n1"}, {"to", "guests"}, {"time", "1-0"}, {"running", "requeue"}}),
         {}},
        {"lend with stand-ins",
         {edits::Loan{{.team = "guests",
                       .nodes = listed("n1"),
                       .end = now + a_day,
                       .flags = {.replace_down = true}}}},
         {}},
        {"lengthen a loan", lab.update({{"id", "3"}, {"end", "+1-0"}}), {"alice"}},
        {"shorten a loan", lab.update({{"id", "3"}, {"end", "-1:00:00"}}), {"carol"}},
        {"put a loan off", lab.update({{"id", "3"}, {"start", "now+1hour"}}), {}},
        {"start later", lab.update({{"id", "2"}, {"start", "now+1hour"}}), {}},
        {"keep scavengers off a loan", lab.update({{"id", "3"}}, {{"lend", false}}), {"carol"}},
        {"give a loan back", {edits::ReleaseReservation{3}}, {"carol"}},
        {"give a loan back by name", {edits::ReleaseNodes{"speech", listed("n2")}}, {"carol"}},
        {"undo a loan", {edits::Undo{3}}, {"carol"}},
        {"end earlier", lab.update({{"id", "1"}, {"end", "-1-0"}}), {"alice"}},
        {"end later", lab.update({{"id", "2"}, {"end", "+1-0"}}), {}},
        {"never end", lab.update({{"id", "2"}, {"end", "never"}}), {}},
        {"keep fewer by id", lab.update({{"id", "2"}, {"nodes", "n4"}}), {"carol"}},
        {"keep others by id", lab.update({{"id", "2"}, {"nodes", "n[4,6]"}}), {}},
        {"lend one more", lab.update({{"id", "3"}, {"nodes", "n[1-2]"}}), {"alice"}},
        {"lend another instead", lab.update({{"id", "3"}, {"nodes", "n1"}}), {}},
        {"stop lending", lab.update({{"id", "1"}}, {{"lend", false}}), {"alice"}},
        {"keep a node idle", lab.update({{"id", "1"}, {"keep_idle", "1"}}), {"alice"}},
        {"keep a borrowed node idle", lab.update({{"id", "3"}, {"keep_idle", "1"}}), {"carol"}},
        {"ask for stand-ins", lab.update({{"id", "1"}}, {{"replace_down", true}}), {}},
        {"stop draining", lab.update({{"id", "4"}}, {{"drain", false}}), {}},
        {"requeue at the start", lab.update({{"id", "4"}, {"running", "requeue"}}), {}},
        {"release a node", {edits::ReleaseNodes{"VISION", listed("n1")}}, {"alice"}},
        {"release all", {edits::ReleaseNodes{"speech"}}, {"carol"}},
        {"release by id", {edits::ReleaseReservation{1}}, {"alice"}},
        {"undo a reserve", {edits::Undo{2}}, {"carol"}},
        {"keep fewer", {edits::SetTeamNodes{"speech", listed("n[2,4]")}}, {"carol"}},
        {"keep more", {edits::SetTeamNodes{"speech", listed("n[2,4-6]")}}, {}},
        {"keep for longer",
         {edits::SetTeamNodes{"speech", listed("n[2,4-5]"), now + 11 * a_day}},
         {}},
        {"reserve", reserving("vision", "n8"), {}},
        {"take from a team", reserving("vision", "n4", "speech"), {}},
        {"give to a team", reserving("guests", "n4", "speech"), {}},
        {"pick", {edits::PickNodes{{.team = "vision"}}}, {}},
        {"replace", {edits::ReplaceNode{"n4", "n6"}}, {}},
        {"add a stand-in", {edits::ReplaceDownNodes{{}, {{"n8", "n1"}}}}, {}},
        {"name a lead", {edits::SetTeam{.team = "vision", .leads = Names{"bob"}}}, {}},
        {"overflow", {edits::SetTeam{.team = "speech", .overflow = true}}, {}},
        {"undo a team's settings", {edits::Undo{5}}, {}},
        {"add members", {edits::AddMembers{"vision", {.users = {"dave"}}}}, {}},
        {"drop members", {edits::DropMembers{"speech", {.users = {"dave"}}}}, {}},
        {"remove a team", {edits::RemoveTeam{"guests"}}, {}},
        {"rename", {edits::RenameTeam{"vision", "sight"}}, {}},
        {"make it extra", lab.update({{"id", "1"}}, {{"extra", true}}), {}},
        {"limit its jobs", lab.update({{"id", "1"}, {"max_time", "60"}}), {}},
        {"weight", {edits::SetWeight{listed("n1"), 5}}, {}},
        {"add a feature", {edits::AddFeatures{listed("n1"), {"fast"}}}, {}},
        {"remove a feature", {edits::RemoveFeatures{listed("n1"), {"fast"}}}, {}},
        {"retire", {edits::Retire{listed("n8"), false}}, {}},
        {"apply", manifest("version: 1\nreservations: [{team: vision, nodes: n8}]\n"), {}},
        {"restore", {edits::Return{without_vision}}, {}},
    };
}

/// Who holds a node at a moment, with the terms that a lead must leave alone.
std::string holding(const State& state, const std::string& node, Time moment) {
    const Booking* held = state.booking_at(node, moment);
    return held == nullptr ? ""
                           : fmt::format("{} {} {} {}", held->team, spelling(held->kind),
                                         held->flags.requeue, held->flags.replace_down);
}

}  // namespace

TEST_CASE_METHOD(TwoTeams, "every kind of write is tried by every role") {
    std::set<std::size_t> kinds;
    for (const Attempt& attempt : every_kind_of_write(*this)) {
        CAPTURE(attempt.what);
        kinds.insert(attempt.edit.action.index());
        CHECK_NOTHROW(write_as({"root", "munge", 0}, attempt.edit, true));
        CHECK_NOTHROW(write_as({"token", "web", {}, true}, attempt.edit, true));
        for (const std::string user : {"alice", "bob", "carol", "dave"}) {
            for (const write::Actor& actor :
                 {by_munge(user), write::Actor{user, "web", {}, false, true}}) {
                CAPTURE(user, actor.via);
                const bool may = contains(attempt.leads_who_may, user);
                try {
                    const write::WriteResult result = write_as(actor, attempt.edit, may);
                    CHECK_FALSE(result.change.empty());
                    CHECK(may);
                } catch (const Error& error) {
                    CAPTURE(error.what());
                    CHECK_FALSE(may);
                    CHECK(error.kind() == ErrorKind::not_permitted);
                }
            }
        }
    }
    CHECK(kinds.size() == std::variant_size_v<decltype(edits::Edit::action)>);
    CHECK(world.store().last_change() == 5);
}

TEST_CASE_METHOD(TwoTeams, "no series of writes lets a lead take more, or take from another team") {
    std::mt19937 random(GENERATE(1, 2, 3));
    const auto any = [&](const Names& names) { return names[random() % names.size()]; };
    const Names some_nodes{"n1", "n2", "n[1-2]", "n4", "n[4-5]", "n8"};
    const auto number = [&](std::int64_t most) {
        return 1 + static_cast<std::int64_t>(random() % most);
    };
    int saved = 0;
    for (int step = 0; step < 120; ++step) {
        const State before = world.store().state();
        const std::string user = any({"alice", "carol"}),
                          team = user == "alice" ? "vision" : "speech";
        const std::string id = std::to_string(number(before.last_reservation));
        const ChangeId undone = number(world.store().last_change());
        const std::vector<edits::Edit> edits{
            loan({{"nodes", any(some_nodes)},
                  {"to", any({"vision", "speech", "guests"})},
                  {"start", any({"now", "now+2days", "now+5days"})},
                  {"time", any({"1-0", "4-0"})}}),
            update({{"id", id}, {"end", any({"+1-0", "-1-0", "+5-0"})}}),
            update({{"id", id}, {"start", any({"now", "now+1day", "now+3days"})}}),
            {edits::Undo{undone}},
            {edits::SetTeamNodes{team, listed(any(some_nodes))}},
            {edits::ReleaseReservation{parse_reservation_id(id)}}};
        const edits::Edit& edit = edits[random() % (step < 80 ? 4 : 6)];
        const bool undoes_own = std::holds_alternative<edits::Undo>(edit.action) &&
                                world.store().history_entry(undone)->user == user;
        try {
            saved += write_as(by_munge(user), edit).id != 0 ? 1 : 0;
        } catch (const Error& error) {
            CHECK_THAT(error.what() + error.hint(), !mentions("secret"));
        }
        const State after = world.store().state(), given_up = world.store().change(undone).removed;
        Names faults;
        for (const auto& node : listed("n[1-8]")) {
            for (Time moment = world.now; moment < world.now + 16 * a_day; moment += a_day) {
                const std::string was = holding(before, node, moment),
                                  is = holding(after, node, moment);
                const bool gives_own = was.starts_with(team + " reservation") &&
                                       (is.empty() || is.ends_with(" loan false false"));
                const bool gives_back = was.starts_with(team + " loan") && !is.starts_with(team);
                const Booking* held = before.booking_at(node, moment);
                const bool calls_loan_off =
                    held != nullptr && held->lender == team &&
                    before.reservations.at(held->reservation).window.start > world.now &&
                    (is.empty() || is.starts_with(team + " reservation"));
                const Booking* had = undoes_own ? given_up.booking_at(node, moment) : nullptr;
                const bool gets_own_back = was.empty() && had != nullptr && had->team == team &&
                                           is.starts_with(team + " reservation");
                if (was != is && !gives_own && !gives_back && !calls_loan_off && !gets_own_back)
                    faults.push_back(fmt::format("step {}: {}: {} to {}", step, node, was, is));
            }
        }
        CAPTURE(faults);
        REQUIRE(faults.empty());
    }
    CHECK(saved >= 5);
}

TEST_CASE_METHOD(TwoTeams,
                 "a lead is in the history by name, and is judged again inside the transaction") {
    const ChangeId id = write_as(by_munge("alice"), update({{"id", "1"}}, {{"lend", false}})).id;
    const store::HistoryEntry entry = world.store().history_entry(id).value();
    CHECK(entry.user + " " + entry.via == "alice lead of vision");

    // The first look at the queue is the preview's, which has let her through.
    bool demoted = false;
    const auto looks = [&] { return world.rpcs["show jobs"] + world.rpcs["show a user's jobs"]; };
    world.meanwhile = [&, before = looks()] {
        if (looks() > before && !std::exchange(demoted, true))
            world.write({edits::SetTeam{.team = "speech", .leads = Names{}}});
    };
    CHECK_THAT(refusal_of([&] { write_as(by_munge("carol"), {edits::ReleaseReservation{2}}); }),
               mentions("carol leads no team"));
    CHECK(world.store().state().reservations.contains(2));
}

TEST_CASE_METHOD(TwoTeams,
                 "a coordinator leads the teams at and below their account, but none above") {
    const edits::Edit edit = update({{"id", "1"}}, {{"lend", false}});
    world.slurm.coordinators = {{person("bob").user.uid, {"lab"}},
                                {person("dave").user.uid, {"root"}}};
    CHECK_THAT(refusal_of([&] { write_as(by_munge("bob"), edit); }), mentions("another team's"));
    CHECK(write_as(by_munge("dave"), edit).id != 0);
}

TEST_CASE_METHOD(
    TwoTeams,
    "while slurmctld is down a listed lead can write, and a coordinator is told why not") {
    world.take_controller_down(600);
    CHECK_THAT(refusal_of([&] { write_as(by_munge("alice"), {edits::ReleaseReservation{1}}); }),
               mentions("cannot tell whether alice leads a team"));
    const write::WriteResult result = write_as(by_munge("carol"), {edits::ReleaseReservation{2}});
    CHECK(result.id != 0);
    CHECK_FALSE(result.in_step);
}

TEST_CASE_METHOD(TwoTeams, "a lead makes only so many loans") {
    world.run([&](Site& site) {
        site.open_store(store::Connection::Use::write)
            .commit(
                {},
                [&](State& state, Time now) {
                    for (Time hour = 1; hour < Time{write::most_loans_by_a_lead}; ++hour)
                        lend_out(state,
                                 {.team = "guests",
                                  .nodes = listed("n1"),
                                  .start = now + 2 * hour * an_hour,
                                  .duration = 60},
                                 now);
                },
                site.machine().clock);
    });
    const edits::Edit one_more = loan({{"nodes", "n1"}, {"to", "guests"}, {"time", "10"}});
    CHECK_THAT(refusal_of([&] { write_as(by_munge("alice"), one_more, true); }),
               mentions("vision has 100 loans"));
    CHECK_NOTHROW(world.write(one_more, {.dry_run = true}));
}

TEST_CASE_METHOD(TwoTeams, "whoever takes a lender's nodes is told of the loans that stay") {
    CHECK_THAT(join(world.write({edits::ReleaseNodes{"vision"}}).warnings),
               mentions("vision's loan of n2 to speech (reservation 3) stays until"));
    CHECK_THAT(join(world.write({edits::ReleaseReservation{2}}).warnings),
               !mentions("stays until"));
}

TEST_CASE_METHOD(TwoTeams, "leads are kept in manifests, outlast an import, and can be undone") {
    const auto leads = [&] { return world.store().state().team("speech").leads; };
    const auto apply = [&](const std::string& text) {
        return world.write({edits::Apply{config::parse_manifest("version: 1\n" + text, "m.yaml"),
                                         {.adopt = true}}});
    };
    CHECK_THAT(config::write_manifest(config::manifest_of(world.store().state(), world.now)),
               mentions("leads: [carol]"));
    const ChangeId id = apply("teams: [{name: speech, leads: [erin, dave]}]\n").id;
    CHECK(leads() == Names{"dave", "erin"});
    world.write({edits::Undo{id}});
    CHECK(leads() == Names{"carol"});
    apply("source: coldfront\nteams: [{name: speech, accounts: [speech]}]\n");
    CHECK(leads() == Names{"carol"});
    CHECK_THAT(refusal_of([&] { apply("teams: [{name: speech, leads: [nobody]}]\n"); }),
               mentions("unknown user"));
}

}  // namespace reserve::sim
