// What each role may see.
#include "history/events.hpp"
#include "history/history.hpp"
#include "lists/node_list.hpp"
#include "lists/reservation_list.hpp"
#include "lists/team_list.hpp"
#include "output/json.hpp"
#include "unit/command_support.hpp"
#include "why/why.hpp"

namespace reserve::sim {

namespace {

struct Seen : TwoTeams {
    std::string list(const std::string& user) {
        std::string text;
        read_as(user, [&](const visible::Data& data) {
            const lists::ReservationList all(data, {});
            text = all.table(true).str({false, true}) + output::to_text(all.json(), false);
        });
        return text;
    }
    std::string teams(const std::string& user) {
        std::string text;
        read_as(user, [&](const visible::Data& data) {
            const lists::TeamList all(data);
            text = all.table().str({false, true}) + output::to_text(all.json(), false) +
                   join(all.footer());
        });
        return text;
    }
    std::string history(const std::string& user, const history::HistoryFilter& filter = {}) {
        std::string text;
        read_as(user, [&](const visible::Data& data) {
            for (const auto& each : data.history(filter))
                text += output::to_text(each.json(), false);
        });
        return text;
    }
    std::string why(const std::string& user, const std::string& job_or_user) {
        std::string text;
        read_as(user, [&](const visible::Data& data) {
            text = join((parse_count(job_or_user) ? data.explain_job(job_or_user)
                                                  : data.explain_user(job_or_user))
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
            for (const auto kind :
                 {EventKind::not_empty, EventKind::requeued, EventKind::gate_refused,
                  EventKind::team_kept_waiting, EventKind::short_job_overdue})
                store.add_event({.kind = kind,
                                 .team = team,
                                 .nodes = NodeSet::parse("n1"),
                                 .text = "job 812 of carol"});
        }
    });
    read_as("bob", [&](const visible::Data& data) {
        const Events events = data.events({.first = 4});
        CHECK(std::ranges::count(events, "vision", &Event::team) == 4);
        CHECK_THAT(output::to_text(history::events_json(events)),
                   mentions("still run on vision's n1") && !mentions("carol") && !mentions("812"));
    });
    read_as("dave", [&](const visible::Data& data) { CHECK(data.events({}).empty()); });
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
        read_as(user, [&](const visible::Data& data) {
            text = output::to_text(lists::NodeList(data, {}).json());
        });
        return text;
    };
    CHECK_THAT(nodes("bob"), mentions("team-vision") && mentions("(private)") &&
                                 !mentions("speech") && !mentions("class"));
    CHECK_THAT(nodes("carol"), mentions("class"));

    const JobId job = world.submit({"dave"});
    world.slurm.jobs.at(job).job.nodelist = "n4";
    CHECK_THAT(why("dave", "dave"), mentions("the reservation of n4 ends") && !mentions("speech"));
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
    CHECK(result.impact.foreign_jobs_unseen == 1);
    CHECK_THAT(output::to_text(result.json()), !mentions("carol"));
}

TEST_CASE_METHOD(Seen, "the state that a renderer gets has nothing of another team's in it") {
    reserve_by(world, {{"team", "speech"}, {"count", "1"}, {"reason", "secret-of-speech"}});
    world.slurm.settings.hides_reservations = GENERATE(false, true);
    read_as("bob", [&](const visible::Data& data) {
        const State state = data.state();
        Names texts = state.team("speech").leads;
        std::vector<ReservationId> ids;
        for (const auto& [id, each] : state.reservations) {
            ids.push_back(id);
            texts.insert(texts.end(), {each.reason, each.origin.pick.value_or(Pick{}).terms});
        }
        for (const auto& entry : state.bookings) {
            for (const Booking& each : entry.second) texts.push_back(each.reason);
        }
        CHECK(sorted_unique(texts) == Names{"", "secret-of-vision"});
        CHECK(ids == (data.viewer().hidden.reservations
                          ? std::vector<ReservationId>{1, 3}
                          : std::vector<ReservationId>{1, 2, 3, 4, 5}));
    });
}

TEST_CASE_METHOD(Seen, "a site for the server's reads shows nothing until it is told for whom") {
    world.run([](const Site& own) {
        const Site site(own.ask(), own.cache(), own.policy(), own.slurm_conf_path(), own.machine());
        const visible::Data data(site);
        CHECK(data.state().empty());
        CHECK(data.teams().empty());
        CHECK(data.history({}).empty());
        CHECK_THAT(refusal_of([&] { data.nodes(); }), mentions("PrivateData"));
    });
}

TEST_CASE_METHOD(Seen, "no read that is served tells a stranger a team's reasons, people or jobs") {
    const bool is_private = GENERATE(false, true);
    Controller& settings = world.slurm.settings;
    settings.hides_reservations = settings.hides_jobs = settings.hides_accounts = is_private;
    const std::string job = std::to_string(world.submit({"carol"}));
    world.pass(an_hour);
    int answered = 0;
    for (const cli::Command& command : cli::all_commands()) {
        if (command.runs != cli::Command::Runs::served || command.kind == cli::Command::Kind::write)
            continue;
        for (const char* form : {"", " --json", " -P"}) {
            const std::string line = command.name + (command.name == "why" ? " " + job : "") + form;
            const Printed printed = reservectl(world, line, {"dave"});
            answered += printed.exit == 0 ? 1 : 0;
            CAPTURE(line);
            const std::string all = printed.out + printed.errors;
            CHECK_THAT(all, !mentions("secret") && !mentions("carol"));
            if (is_private) CHECK_THAT(all, !mentions("vision") && !mentions("speech"));
        }
    }
    CHECK(answered >= 18);
    CHECK(reservectl(world, "export", {"alice"}).exit == 4);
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
