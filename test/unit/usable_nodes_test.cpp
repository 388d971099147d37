#include "access/usable_nodes.hpp"

#include "rules_support.hpp"

using namespace deciding;

namespace {

/// alice is in vision, carol in speech, erin in both and dave in neither.
access::SlurmsSetup four_users_and(std::vector<Partition> partitions) {
    return {std::move(partitions),
            {},
            {{{{.user = "alice", .groups = {"vision"}}, {"normal", "spare"}},
              {{.user = "carol", .groups = {"speech"}}, {"normal"}},
              {{.user = "erin", .groups = {"vision", "speech"}}, {"normal"}},
              {{.user = "dave"}, {"normal", "spare"}}},
             true}};
}

access::UsableNodes after_two_teams(const access::SlurmsSetup& setup,
                                    const std::string& policy = "") {
    return access::count_usable_nodes(setup, snapshot_of(policy, {}), snapshot_of(policy), noon);
}

}  // namespace

TEST_CASE("usable nodes are counted for those whom Slurm lets in, with the default first") {
    const auto usable = after_two_teams(four_users_and(
        {{"talk", nodes("gpu3"), {}, {"speech"}},
         {.name = "root", .nodes = nodes("gpu1"), .takes_users_jobs = false},
         {.name = "main", .nodes = nodes("cpu[1-2],gpu[1-4]"), .is_default = true}}));
    CHECK(usable.lines(noon) == Names{"Nodes that each can reach:", "PARTITION  BEFORE  AFTER  WHO",
                                      "main*      6       1-3    speech",
                                      "main*      6       2-3    vision",
                                      "main*      6       3      users in no team",
                                      "talk       1       1      speech, vision"});
    CHECK(usable.warnings("r.yaml").empty());
}

TEST_CASE("a lockout names who, and the remedy that would help") {
    const auto warning = [](const char* list, const std::string& policy = "") {
        return join(
            after_two_teams(four_users_and({{"p", nodes(list)}}), policy).warnings("r.yaml"));
    };
    CHECK_THAT(
        warning("gpu[1-2]"),
        mentions("LOCKED OUT of partition p: users in no team, some of speech will have no") &&
            mentions("under scavenge"));
    CHECK_THAT(warning("cpu1"),
               mentions("p: speech, vision will") && mentions("overflow_partitions"));
    CHECK(warning("cpu1", "overflow_partitions: [p]").empty());
    CHECK(warning("gpu[1-2]", "exempt: {partitions: [p]}").empty());
    CHECK(warning("gpu[1-2]", "scavenge: {partitions: [p]}").empty());
    CHECK_THAT(warning("gpu3", "scavenge: {partitions: [p]}"), mentions("users in no team"));
}

TEST_CASE("a scavenger's QOS counts only where a user has no other") {
    const auto setup =
        four_users_and({{"any", nodes("gpu[1-2]")}, {"low", nodes("gpu[1-2]"), {}, {}, {"spare"}}});
    const Names warnings = after_two_teams(setup, "scavenge: {qos: [spare]}").warnings("");
    REQUIRE(warnings.size() == 1);
    CHECK_THAT(warnings.front(), mentions("partition any"));
}

TEST_CASE("nodes in one of Slurm's own reservations count only for those whom it admits") {
    auto setup = four_users_and({{"p", nodes("gpu[1-2]")}});
    setup.reservations = {{"class", nodes("gpu[1-2]"), {noon - 1}, {}, {"vision"}}};
    const auto usable = after_two_teams(setup);
    CHECK(usable.lines(noon).back() == "p          0       0      users in no team");
    CHECK(usable.warnings("").empty());
}

TEST_CASE("Slurm's lists count as far as its release and settings enforce them") {
    const access::Submitter student{{.accounts = {"lab", "vision", "root"}}, {"normal"}, "other"};
    const auto may_use = [&](const Partition& partition, Controller controller) {
        controller.accounting = true;
        access::Submitter anywhere = student;
        if (partition.name.empty()) anywhere.partition.clear();
        return access::admits(partition, anywhere, access::Enforcement::of(controller));
    };
    CHECK(may_use({.allow_accounts = {"vision"}}, {.enforces_associations = true}));
    CHECK(!may_use({.allow_accounts = {"vision"}}, {.allows_account_trees = false}));
    CHECK(!may_use({.deny_accounts = {"vision"}}, {.enforces_associations = true}));
    CHECK(may_use({.allow_accounts = {"speech"}}, {}));
    CHECK(may_use({.allow_qos = {"high"}}, {}));
    CHECK(!may_use({.allow_qos = {"high"}}, {.enforces_qos = true}));
    CHECK(!may_use({.deny_qos = {"normal"}}, {.enforces_qos = true}));
    CHECK(may_use({"p"}, {}));
    CHECK(!may_use({"p"}, {.enforces_associations = true}));
}

TEST_CASE("a change is judged when its holders first differ") {
    State later, members;
    book(later, {"vision", nodes("gpu1"), {noon + 60}}, noon);
    members.teams["x"] = {.users = {"dave"}};
    CHECK(access::first_difference({}, later, noon) == noon + 60);
    CHECK(access::first_difference({}, members, noon) == noon);
    CHECK(!access::first_difference(later, later, noon));
}

TEST_CASE("operators who are in every team get one row, and do not bring the teams along") {
    State state;
    access::SlurmsSetup setup{{{.name = "main", .nodes = nodes("n0")}}, {}, {.are_all = true}};
    setup.submitters.known.push_back({{.user = "op", .groups = {"ops"}}});
    for (int i = 1; i <= 45; ++i) {
        const std::string team = "t" + std::to_string(i), node = "n" + std::to_string(i);
        state.teams[team] = {.groups = {"ops", team}, .overflow = true};
        book(state, {team, nodes(node)}, noon);
        setup.partitions.push_back({team, nodes(node), {}, {"ops", team}});
        setup.submitters.known.push_back({{.user = team, .groups = {team}}});
    }
    const NodeSet all = nodes("n[0-45]");
    const auto usable =
        access::count_usable_nodes(setup, {{}, {}, all, false}, {{}, state, all, false}, noon);
    CHECK(usable.lines(noon).at(2) == "main       1       1      all 45 teams, users in 45 teams");
    CHECK(usable.lines(noon).at(3) == "t1         1       1      t1, users in 45 teams");
}
