// What each role may see.
#include "history/events.hpp"
#include "history/history.hpp"
#include "lists/node_list.hpp"
#include "lists/reservation_list.hpp"
#include "lists/team_list.hpp"
#include "output/json.hpp"
#include "unit/roles_support.hpp"
#include "why/why.hpp"

namespace reserve::sim {

namespace {

struct Seen : TwoTeams {
    std::string list(const std::string& user) {
        std::string text;
        read_as(user, [&](Site& site, const KnownState& known) {
            const lists::ReservationList all(site, known, {}, {});
            text = all.table(true).str({false, true}) + output::to_text(all.json(), false);
        });
        return text;
    }
    std::string teams(const std::string& user) {
        std::string text;
        read_as(user, [&](Site& site, const KnownState& known) {
            const lists::TeamList all(site, known);
            text = all.table().str({false, true}) + output::to_text(all.json(), false) +
                   join(all.footer());
        });
        return text;
    }
    std::string history(const std::string& user, const history::HistoryFilter& filter = {}) {
        std::string text;
        read_as(user, [&](Site& site, const KnownState&) {
            for (const auto& each : history::find_history(world.store(), filter, site.viewer()))
                text += output::to_text(each.json(), false);
        });
        return text;
    }
    std::string why(const std::string& user, const std::string& job_or_user) {
        std::string text;
        read_as(user, [&](Site& site, const KnownState& known) {
            text = join((parse_count(job_or_user) ? why::explain_job : why::explain_user)(
                            site, known, job_or_user)
                            .lines(),
                        "\n");
        });
        return text;
    }
};

}  // namespace

TEST_CASE_METHOD(Seen, "anyone sees holders and times, and only members see reasons and members") {
    CHECK_THAT(list("dave"), mentions("speech|n[4-5]||" + format_local(world.now) + "|" +
                                      format_local(world.now + 10 * a_day) + "|yes|?|2|") &&
                                 !mentions("secret"));
    CHECK_THAT(list("bob"), mentions("secret-of-vision") && !mentions("secret-of-speech"));
    CHECK_THAT(list("erin"), mentions("secret-of-vision") && mentions("secret-of-speech"));
    CHECK_THAT(teams("bob"), mentions("speech|n[2,4-5]|?|?|?|no||?") && !mentions("carol") &&
                                 mentions("bob is in vision, and leads none"));
    CHECK_THAT(teams("erin"), mentions("speech|n[2,4-5]||||no||carol"));
}

TEST_CASE_METHOD(Seen, "a member is whoever an account, a group or a list of users lets in") {
    const Members members = GENERATE(Members{.accounts = {"guests"}}, Members{.groups = {"guests"}},
                                     Members{.users = {"dave"}});
    world.write({edits::SetTeam{"beta", members.accounts, members.groups, members.users}});
    reserve_by(world, {{"team", "beta"}, {"nodes", "n8"}, {"reason", "secret-of-beta"}});
    CHECK_THAT(list("dave"), mentions("secret-of-beta"));
    CHECK_THAT(list("erin"), !mentions("secret-of-beta"));
}

TEST_CASE_METHOD(
    Seen, "the history has a team's own part of each change, and no other team's words or people") {
    edits::Edit giving_back{edits::ReleaseReservation{3}, "secret-of-speech"};
    write_as(by_munge("carol"), giving_back);
    world.write({edits::SetWeight{NodeSet::parse("n1"), 5}});
    CHECK(history("dave").empty());
    CHECK_THAT(history("bob"), mentions("secret-of-vision") && mentions("+ speech n2") &&
                                   mentions(R"("user":"?","via":"lead of speech","command":"?")") &&
                                   !mentions("secret-of-speech") && !mentions("carol") &&
                                   !mentions("n[4-5]") && !mentions("weight"));
    CHECK_THAT(history("carol"),
               mentions(R"("user":"carol","via":"lead of speech","command":"the command")") &&
                   !mentions("secret-of-vision"));
    CHECK(history("bob", {.nodes = NodeSet::parse("n4")}).empty());
    CHECK_THAT(refusal_of([&] { history("bob", {.team = "speech"}); }), mentions("bob is not in"));
    // It outlasts the team's last reservation.
    world.write({edits::ReleaseNodes{"vision"}});
    CHECK_THAT(history("bob", {.team = "Vision"}), mentions("secret-of-vision"));
}

TEST_CASE_METHOD(Seen, "a member gets the team's events, and none of them names a job") {
    world.run([&](Site& site) {
        store::Store store = site.open_store(store::Connection::Use::write);
        for (const char* team : {"speech", "", "vision"}) {
            for (const auto kind : {EventKind::not_empty, EventKind::requeued,
                                    EventKind::gate_refused, EventKind::team_kept_waiting})
                store.add_event({.kind = kind,
                                 .team = team,
                                 .nodes = NodeSet::parse("n1"),
                                 .text = "job 812 of carol"});
        }
    });
    read_as("bob", [&](Site& site, const KnownState&) {
        const Events events = history::find_events(world.store(), {.first = 4}, site.viewer());
        CHECK(std::ranges::count(events, "vision", &Event::team) == 4);
        CHECK_THAT(output::to_text(history::events_json(events)),
                   mentions("still run on vision's n1") && !mentions("carol") && !mentions("812"));
    });
    read_as("dave", [&](Site& site, const KnownState&) {
        CHECK(history::find_events(world.store(), {}, site.viewer()).empty());
    });
}

TEST_CASE_METHOD(
    Seen, "why tells of a teammate's job as far as Slurm would, and never of another team's") {
    const std::string bobs = std::to_string(world.submit({"bob"})),
                      carols = std::to_string(world.submit({"carol"}));
    CHECK_THAT(why("erin", bobs), mentions("Team vision holds nodes"));
    CHECK_THAT(refusal_of([&] { why("bob", carols); }), mentions("is another team's"));
    CHECK_THAT(why("bob", "erin"),
               mentions("(account vision)") && !mentions("speech") && mentions("leaves out"));
    CHECK_THAT(why("bob", "carol"), !mentions("speech") && !mentions("Job"));

    world.slurm.settings.hides_jobs = world.slurm.settings.hides_accounts = true;
    CHECK_THAT(refusal_of([&] { why("erin", bobs); }), mentions("PrivateData hides"));
    CHECK_THAT(why("erin", "bob"), !mentions("Job") && !mentions("account lab"));
    CHECK_THAT(why("bob", bobs), mentions("Team vision"));
    CHECK_THAT(why("alice", bobs), mentions("Team vision"));
    world.slurm.settings.hides_by_label = true;
    CHECK_THAT(refusal_of([&] { why("alice", bobs); }), mentions("PrivateData hides"));
}

TEST_CASE_METHOD(Seen, "PrivateData=reservations hides other teams, but not what a team has lent") {
    world.slurm.settings.hides_reservations = true;
    world.slurm.reservations["class"] = {
        "class", NodeSet::parse("n7"), {world.now, world.now + a_day}, {"speech"}};
    CHECK_THAT(list("bob"), mentions("vision|n[1-2]") && mentions("speech|n2") &&
                                !mentions("n[4-5]") && !mentions("speech|n1"));
    CHECK_THAT(list("dave") + teams("dave"), !mentions("vision") && !mentions("speech"));
    const auto nodes = [&](const std::string& user) {
        std::string text;
        read_as(user, [&](Site& site, const KnownState& known) {
            text = output::to_text(lists::NodeList(site, known, {}).json());
        });
        return text;
    };
    CHECK_THAT(nodes("bob"), mentions("team-vision") && mentions("(private)") &&
                                 !mentions("speech") && !mentions("class"));
    CHECK_THAT(nodes("carol"), mentions("class"));

    const JobId job = world.submit({"dave"});
    world.slurm.jobs.at(job).job.nodelist = "n4";
    CHECK_THAT(why("dave", "dave"), mentions("n4 is reserved") && !mentions("speech"));
    world.slurm.settings.hides_nodes = true;
    CHECK_THAT(refusal_of([&] { nodes("bob"); }), mentions("PrivateData"));
}

TEST_CASE_METHOD(Seen, "a lead's write counts the jobs of others that it touches, and names none") {
    world.submit({.user = "carol", .exclude = "n[1,3-8]", .runtime = an_hour, .limit = an_hour});
    world.pass(0);
    const edits::Edit giving_back{edits::ReleaseReservation{3}};
    CHECK_THAT(output::to_text(write_as(by_munge("carol"), giving_back, true).json()),
               mentions(R"("user": "carol")") && !mentions("secret-of-vision"));

    world.write(giving_back);
    const write::WriteResult result =
        write_as(by_munge("alice"), loan({{"nodes", "n2"}, {"to", "guests"}, {"time", "1-0"}}));
    CHECK(result.impact.intruders_unseen == 1);
    CHECK_THAT(output::to_text(result.json()), !mentions("carol"));
}

TEST_CASE("without the database, why does not say that a user is in no team") {
    World world({.accounting = true, .deny = GENERATE(false, true)});
    world.write({edits::SetTeam{"beta", Names{"guests"}}});
    world.write(reserving("beta", "n8"));
    std::filesystem::rename(world.database(), world.database() + ".away");
    world.run([](Site& site) {
        const why::Answer answer = why::explain_user(site, read_known_state(site), "dave");
        CHECK_THAT(join(answer.lines()), mentions("Cannot tell whether it is in a team") &&
                                             !mentions("It may use") && !mentions("no team"));
    });
}

}  // namespace reserve::sim
