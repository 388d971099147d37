// Each quick way to an answer, against the plain one.
#include <rapidcheck.h>
#include <unistd.h>

#include "gate/prolog.hpp"
#include "simulation/connection.hpp"
#include "store/fallback.hpp"
#include "store/state_cache.hpp"
#include "support/scratch.hpp"
#include "unit/rules_support.hpp"

namespace deciding {
namespace {

constexpr const char* six_nodes = "cpu[1-2],gpu[1-4]";

/// The user who runs the tests, in the account lab under vision.
struct ShortcutLab {
    Scratch scratch;
    Policy policy{.database = scratch.path("db/reserve.db"), .exempt = {.users = {}}};
    sim::Slurm cluster{noon, "", true};
    sim::Faults faults;
    sim::SlurmConnection connection{cluster, faults, [](const auto&) {}};

    explicit ShortcutLab(const State& state = two_teams()) {
        store::create_database(policy.database, {geteuid(), getegid()});
        save(state);
        cluster.accounts = {
            {{geteuid(), {"lab", "", true}}},
            {{"root", ""}, {"vision", "root"}, {"speech", "root"}, {"lab", "vision"}}};
    }

    store::Store store() const { return {policy.database, store::Connection::Use::write}; }

    void save(const State& state) const {
        store().commit(
            {},
            [&](State& saved, Time) {
                const ReservationId last = std::max(saved.last_reservation, state.last_reservation);
                (saved = state).last_reservation = last;
            },
            [] { return noon; });
    }

    Site site() {
        return {connection, policy, "/nonexistent/slurm.conf", {.clock = [] { return noon; }}};
    }

    bool plainly_allows(const std::string& list, const std::string& account = "lab") {
        Site fresh = site();
        return gate::is_plainly_allowed(fresh, {geteuid(), account, "main", list});
    }
};

bool heads() {
    return *rc::gen::element(false, true);
}

std::string own_group() {
    return config::groups_of(*config::find_user(geteuid())).front();
}

State any_state() {
    const Names teams{"Vision", "speech", "listed", own_group()};
    State state;
    for (const auto& node : nodes(six_nodes)) {
        const Time start = noon + *rc::gen::element(-10, -10, 10);
        const Reservation one{*rc::gen::elementOf(teams), NodeSet({node}), {start}, heads()};
        if (heads()) state.put_reservations({{state.last_reservation + 1, one}});
        if (*rc::gen::element(false, false, false, true))
            state.set_setting(node, {.retired = true});
    }
    state.teams["listed"] =
        *rc::gen::element(Team{.accounts = {"LAB"}}, Team{.groups = {own_group()}},
                          Team{.users = {config::user_name(geteuid())}}, Team{.users = {"other"}});
    state.teams["listed"].overflow = heads();
    return state;
}

}  // namespace

TEST_CASE("the gate's shortcut allows what the whole database allows, and nothing more") {
    ShortcutLab lab;
    CHECK(rc::check([&] {
        const State state = any_state();
        lab.save(state);
        lab.cluster.settings.accounting = heads();
        lab.policy.default_policy = heads() ? DefaultPolicy::deny : DefaultPolicy::shared;
        lab.policy.always_shared = nodes(heads() ? "cpu1" : "");
        lab.policy.scavenge.partitions = heads() ? Names{"main"} : Names{};
        const Job job{
            .uid = geteuid(),
            .account = *rc::gen::element<std::string>("", "lab", "speech", "listed", own_group()),
            .needs = {.partitions = {"main"}},
            .sharing = *rc::gen::element(Sharing::anyone, Sharing::same_user, Sharing::nobody)};
        Site site = lab.site();
        const Snapshot whole = site.snapshot(state, nodes(six_nodes));
        const Decision decision = decide(whole, site.request_of(job, whole), noon);
        for (const auto& node : nodes(six_nodes)) {
            const bool allowed = permits(whole, decision.grant, node, noon);
            const bool plainly = lab.plainly_allows(node, job.account);
            if (plainly || decision.rule != Rule::scavenger) RC_ASSERT(allowed == plainly);
        }
    }));
}

TEST_CASE("the gate's shortcut follows the live account tree, and leaves every doubt to the gate") {
    ShortcutLab lab;
    CHECK(lab.plainly_allows("gpu[1-2]"));
    CHECK_FALSE(lab.plainly_allows("gpu[2-3]"));
    CHECK_FALSE(lab.plainly_allows(""));
    CHECK_FALSE(lab.plainly_allows("gpu["));
    lab.cluster.accounts.parents["lab"] = "speech";
    CHECK_FALSE(lab.plainly_allows("gpu1"));
    CHECK(lab.plainly_allows("gpu3"));
    lab.cluster.accounts = {};
    CHECK_FALSE(lab.plainly_allows("cpu1"));
    lab.policy.database += "-missing";
    CHECK_FALSE(lab.plainly_allows("cpu1"));
}

TEST_CASE("a grant's nodes are the same with and without a pass over the cluster") {
    CHECK(rc::check([] {
        const Snapshot snapshot =
            snapshot_of(heads() ? "always_shared: cpu2,gone" : "", any_state());
        const Grant grant{.always_shared = heads(),
                          .unreserved = heads(),
                          .borrowing = heads() ? Borrowing::none : Borrowing::all,
                          .teams = heads() ? Names{"Vision", "speech"} : Names{"listed"}};
        Names one_by_one;
        for (const auto& node : snapshot.nodes()) {
            if (permits(snapshot, grant, node, noon)) one_by_one.push_back(node);
        }
        RC_ASSERT(permitted(snapshot, grant, noon).names() == one_by_one);
    }));
}

TEST_CASE("the cache rereads only the part that changed, whoever changed it") {
    ShortcutLab lab;
    store::StateCache cache;
    const auto reread_after = [&](const std::function<void()>& change) {
        const store::StateCache::Content old = cache.content();
        change();
        REQUIRE_FALSE(cache.refresh(lab.policy.database));
        const store::StateCache::Content& now = cache.content();
        return std::string(now.state != old.state ? "S" : "") +
               (now.inventory != old.inventory ? "I" : "") + (now.layout != old.layout ? "L" : "");
    };
    CHECK(reread_after([] {}) == "SIL");
    CHECK(reread_after([&] { lab.store().save_seen_accounts({"vision"}); }).empty());
    CHECK(reread_after([&] { lab.store().save_seen_nodes({{"cpu1", {8}}}); }) == "I");
    CHECK(reread_after([&] { lab.store().save_layout({{{"main", nodes("cpu1")}}, noon}); }) == "L");

    const std::string backup = lab.scratch.path("backup.db");
    store::back_up_database(lab.policy.database, backup);
    const store::Store writer = lab.store();
    for (const char* sql :
         {"INSERT INTO teams VALUES ('a', '', '', '', 0, '', '', '', '')",
          "UPDATE teams SET overflow = 1", "DELETE FROM teams",
          "INSERT INTO node_settings VALUES ('cpu1', 5, '', 0)",
          "UPDATE node_settings SET retired = 1", "DELETE FROM node_settings",
          "UPDATE reservations SET team = 'a'",
          "CREATE TEMP TABLE kept AS SELECT * FROM reservations; DELETE FROM reservations",
          "INSERT INTO reservations SELECT * FROM kept"}) {
        CAPTURE(sql);
        CHECK(reread_after([&] { writer.connection().execute(sql); }) == "S");
        State stored = lab.store().state();
        stored.reservations.clear();
        CHECK(*cache.content().state == stored);
    }
    CHECK(reread_after([&] {
              store::replace_database(lab.policy.database, backup, {geteuid(), getegid()});
          }) == "S");
    CHECK(cache.content().state->bookings == two_teams().bookings);
}

TEST_CASE(
    "a cache that starts on a broken database takes the fallback, until the database is back") {
    ShortcutLab lab;
    lab.store().save_layout({{{"main", nodes("cpu1")}}, noon});
    store::update_fallback(lab.store());
    const FileStamp first = FileStamp::of(store::fallback_path(lab.policy.database));
    store::update_fallback(lab.store());
    CHECK(FileStamp::of(store::fallback_path(lab.policy.database)) == first);
    const State copied = lab.store().state();
    lab.save({});
    const std::string backup = lab.scratch.path("backup.db");
    store::back_up_database(lab.policy.database, backup);
    std::filesystem::resize_file(lab.policy.database, 10);

    store::StateCache cache;
    CHECK(cache.refresh(lab.policy.database));
    REQUIRE(cache.content().state);
    CHECK(cache.content().state->bookings == copied.bookings);
    CHECK(cache.content().layout->partitions.at("main") == nodes("cpu1"));
    store::replace_database(lab.policy.database, backup, {geteuid(), getegid()});
    CHECK_FALSE(cache.refresh(lab.policy.database));
    CHECK(cache.content().state->bookings.empty());
}

}  // namespace deciding
