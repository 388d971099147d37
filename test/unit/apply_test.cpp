#include <rapidcheck.h>

#include "condo_support.hpp"
#include "model/booking_edits.hpp"

using namespace condo;

namespace {

State site_by_hand() {
    return state_from(
        "teams: [{name: beta, accounts: [geo]}]\n"
        "reservations: [{team: beta, nodes: gpu3}, {team: vision, nodes: 'gpu[1-2]'}]\n"
        "nodes: [{nodes: cpu1, weight: 10, features: [fast]}]\n");
}

std::string imported(const std::string& teams, const std::string& reservations) {
    return "source: coldfront\nteams: [" + teams + "]\nreservations: [" + reservations + "]\n";
}

constexpr const char* prism_team = "{name: prism, accounts: [optics]}";
constexpr const char* prism_nodes = "{team: prism, nodes: gpu4}";

}  // namespace

TEST_CASE("apply adds and alters, and removes only with prune") {
    const std::string text =
        "teams: []\nreservations: [{team: Vision, nodes: 'gpu[2,4]', lend: no}]\n"
        "nodes: [{nodes: cpu1, weight: 5}]\n";
    State state = site_by_hand();
    apply_text(state, text);
    CHECK(entries_of(state) == Names{"{name: beta, accounts: [geo]}",
                                     R"({team: beta, nodes: "gpu3"})",
                                     R"({team: vision, nodes: "gpu[2,4]", lend: false})",
                                     R"({team: vision, nodes: "gpu1"})",
                                     R"({nodes: "cpu1", weight: 5, features: [fast]})"});
    apply_text(state, text, {.prune = true});
    CHECK(entries_of(state) == Names{R"({team: vision, nodes: "gpu[2,4]", lend: false})",
                                     R"({nodes: "cpu1", weight: 5})"});
}

TEST_CASE("an entry is a reservation, which keeps its id as its terms and nodes change") {
    State state =
        state_from("reservations: [{team: vision, nodes: gpu1}, {team: vision, nodes: gpu4}]");
    for (const std::string entry : {"nodes: 'gpu[1-2]'", "nodes: 'gpu[1-2]', end: 2027-03-01",
                                    "nodes: 'gpu[2-3]', lend: no"}) {
        apply_text(state,
                   "reservations: [{team: vision, " + entry + "}, {team: vision, nodes: gpu4}]",
                   {.prune = true});
        REQUIRE(state.reservations.size() == 2);
        CHECK_THAT(entry, mentions(state.reservations.at(1).nodes.str()));
        CHECK(state.reservations.at(2).nodes.str() == "gpu4");
    }
}

TEST_CASE("prune leaves alone the sections that a manifest lacks, and says so") {
    State state = site_by_hand();
    const Names warnings = apply_text(state, "teams: []\nreservations:\n", {.prune = true});
    CHECK(state == site_by_hand());
    CHECK_THAT(join(warnings), mentions("no \"reservations\", so none are pruned"));
    CHECK_THAT(join(warnings), mentions("team beta is not pruned, as it still has gpu3"));
}

TEST_CASE("a manifest that stops in the middle of a line never prunes") {
    State state = site_by_hand();
    const std::string text = "reservations:\n- team: vision\n  nodes: gpu1";
    CHECK_THROWS_WITH(apply_text(state, text, {.prune = true}), mentions("m.yaml:3: the last"));
    apply_text(state, text);
    CHECK(state == site_by_hand());
}

TEST_CASE("a node moves between teams only with prune") {
    State state = site_by_hand(), copy = state;
    const std::string text = "reservations:\n- {team: speech, nodes: gpu1}\n";
    CHECK(kind_of_error([&] { apply_text(copy, text); }) == ErrorKind::conflict);
    apply_text(state, text, {.prune = true});
    CHECK(state.nodes_of("speech", {}).str() == "gpu1");
    CHECK(state.booked_nodes().str() == "gpu1");
}

TEST_CASE("what the cluster cannot take is refused with its line") {
    const auto [text, message] = GENERATE(table<std::string, std::string>({
        {"reservations:\n- {team: nobody, nodes: gpu4}\n", "m.yaml:2: unknown name"},
        {"reservations:\n- {team: speech, nodes: gpu9}\n", "m.yaml:2: unknown node gpu9"},
        {"reservations:\n- {team: speech, nodes: cpu2}\n", "m.yaml:2: cpu2 cannot be reserved"},
        {"reservations:\n- {team: speech, nodes: gpu4}\n- {team: guests, nodes: gpu4}\n",
         "m.yaml:3: gpu4 is reserved for speech at the same time, at m.yaml:2"},
        {"reservations:\n- {team: speech, nodes: gpu4, reason: " + std::string(1001, 'x') + "}\n",
         "m.yaml:2: the reason is over"},
        {"teams: []\nreservations:\n- {team: beta, nodes: gpu3}\n", "m.yaml:3: unknown name"},
        {"teams:\n- {name: beta}\n", "m.yaml:2: unknown name \"beta\""},
        {"teams:\n- {name: x, accounts: [nope]}\n", "m.yaml:2: unknown name \"nope\""},
        {"nodes:\n- {nodes: gpu9, weight: 1}\n", "m.yaml:2: unknown node gpu9"},
        {"nodes:\n- {nodes: gpu1, weight: 1}\n- {nodes: 'gpu[1-2]', weight: 2}\n",
         "m.yaml:3: gpu1 has the weight 1"},
    }));
    State state = site_by_hand();
    CHECK_THROWS_WITH(apply_text(state, text, {.prune = true}), mentions(message));
}

TEST_CASE("a manifest still applies after its times have passed") {
    const std::string text =
        "reservations:\n- {team: vision, nodes: gpu1, end: 2027-01-16T08:00Z}\n"
        "- {team: speech, nodes: gpu1, start: 2027-01-16T08:00Z}\n";
    State state = state_from(text);
    constexpr Time later = today + 2 * 86'400;
    state.drop_expired(later);
    const State before = state;
    CHECK_THAT(join(apply_text(state, text, {true}, later)), mentions("m.yaml:2: this reserv"));
    CHECK(state == before);
}

TEST_CASE("an export changes nothing, even where its names have left the cluster") {
    State state = site_by_hand();
    state.teams["old"] = {.accounts = {"closed"}, .users = {"left"}, .source = "coldfront"};
    state.teams["plain"] = {};
    for (const char* node : {"gone1", "cpu2"}) book(state, {"old", NodeSet({node})}, 5);
    state.set_setting("gone1", {7, {"slow"}, true});
    State again = state;
    CHECK(apply_text(again, config::write_manifest(config::manifest_of(state, today)),
                     {.prune = true})
              .empty());
    CHECK(again == state);
}

TEST_CASE("any reservations export to a manifest that changes nothing, and that rebuilds them") {
    CHECK(rc::check([] {
        State state;
        for (int i = *rc::gen::inRange(0, 12); i > 0; --i) {
            const BookingRequest request{
                .team = *rc::gen::element<std::string>("vision", "speech"),
                .nodes = NodeSet::parse(*rc::gen::element("gpu1", "gpu[1-2]", "gpu[2-4]")),
                .start = today + 10 * *rc::gen::inRange(-5, 5),
                .duration = *rc::gen::element<Time>(10, 20, 60, forever),
                .lend = *rc::gen::arbitrary<bool>(),
                .take_from = "vision"};
            State tried = state;
            if (!kind_of_error([&] { book(tried, request, today - 50); })) state = tried;
        }
        state.drop_expired(today);
        const std::string text = config::write_manifest(config::manifest_of(state, today));
        State again = state;
        apply_text(again, text, {.prune = *rc::gen::arbitrary<bool>()});
        RC_ASSERT(again == state);
        RC_ASSERT(entries_of(state_from(text)) == entries_of(state));
    }));
}

TEST_CASE("an import comes and goes without touching what was made by hand") {
    State state = site_by_hand();
    CHECK(apply_text(state, imported(prism_team, prism_nodes), {.prune = true}).empty());
    CHECK(state.nodes_of("prism", {}).str() == "gpu4");
    CHECK(apply_text(state, imported("", ""), {.prune = true}).empty());
    CHECK(state == site_by_hand());
}

TEST_CASE("an import leaves alone a team of the same name, until it is told to adopt it") {
    const std::string name = GENERATE("beta", "vision");
    const std::string text =
        imported("{name: " + name + ", accounts: [optics]}", "{team: " + name + ", nodes: gpu4}");
    State state = site_by_hand();
    CHECK_THAT(join(apply_text(state, text, {.prune = true})), mentions(name + " was made by"));
    CHECK(state == site_by_hand());
    CHECK(apply_text(state, text, {.prune = true, .adopt = true}).empty());
    CHECK(state.nodes_of(name, {}).str() == "gpu4");
    CHECK(state.teams.at(name).source == "coldfront");
    CHECK(state.team_names() == Names{"beta", "vision"});
}

TEST_CASE("an import cannot take a node from a team made by hand") {
    State state = site_by_hand();
    CHECK_THROWS_WITH(apply_text(state, imported(prism_team, "{team: prism, nodes: gpu1}"), {true}),
                      mentions("gpu1 is held by vision"));
}

TEST_CASE("what an administrator adds to an imported team stays") {
    State state = state_from(imported(prism_team, prism_nodes));
    book(state, {.team = "prism", .nodes = NodeSet::parse("gpu[3-4]"), .lend = false}, today);
    state.teams["prism"].node_access = NodeAccess::single_job;
    const State edited = state;
    apply_text(state, imported(prism_team, prism_nodes), {.prune = true}, today + 60);
    CHECK(state == edited);
    CHECK_THAT(join(apply_text(state, imported("", ""), {true})), mentions("still has gpu3"));
    CHECK(state.booked_nodes().str() == "gpu3");
}

TEST_CASE("ColdFront takes over from imported partitions, but not the other way round") {
    const std::string partitions =
        "source: partitions\nteams: [{name: prism, accounts: [geo]}]\n"
        "reservations: [{team: prism, nodes: 'gpu[3-4]'}]\n";
    State state = state_from(partitions);
    apply_text(state, imported(prism_team, prism_nodes), {.prune = true});
    CHECK(entries_of(state) == entries_of(state_from(imported(prism_team, prism_nodes))));
    CHECK_THAT(join(apply_text(state, partitions, {true})), mentions("comes from coldfront"));
}

TEST_CASE("a contested node stays with whoever has it") {
    State state = state_from(imported(prism_team, prism_nodes));
    apply_text(state, imported(prism_team, "") + "contested: gpu4\n", {.prune = true});
    CHECK(state.nodes_of("prism", {}).str() == "gpu4");
}
