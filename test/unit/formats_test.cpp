// Every released database opens whole. Each database-format-N.db was written by that release, with
// the same commands.
#include <fstream>

#include "config/manifest_writer.hpp"
#include "output/json.hpp"
#include "store/schema.hpp"
#include "store/state_cache.hpp"
#include "unit/rules_support.hpp"
#include "unit/world_support.hpp"
#include "unit/zone_support.hpp"
#include "usage/report.hpp"
#include "write/restore.hpp"

namespace deciding {

namespace {

std::string fixture_of(int format) {
    return FIXTURES "/database-format-" + std::to_string(format) + ".db";
}

int format_on_disk(const std::string& path) {
    return store::format_of(store::Connection(path, store::Connection::Use::read));
}

void check_content(const store::Store& store, int format) {
    const State state = store.state();
    CHECK(lines_of(state) ==
          Names{"2 beta gpu3 0..2272132800 no-lend", "1 vision gpu[1-2] 0.. INC-2231"});
    CHECK(state.teams.at("beta") == Team{{},
                                         {"speech"},
                                         {"dave"},
                                         true,
                                         NodeAccess::single_user,
                                         "",
                                         format >= 4 ? Names{"carol"} : Names{}});
    CHECK(state.setting("cpu1") == NodeSetting{10, {"fast"}});
    CHECK(store.seen_nodes().at("gpu4").gpus == GpuCounts{{"a100", 4}});
    CHECK(store.marks().at("cpu1").original_weight == 1);
    State replayed;
    for (const auto& entry : store.history()) store.change(entry.id).apply_to(replayed);
    CHECK(replayed.bookings == state.bookings);
    CHECK(replayed.teams == state.teams);
    CHECK(replayed.settings == state.settings);
}

/// A simulated site whose database is the first release's, after the commands in
/// test/fixtures/README.md.
struct UpgradedSite {
    static constexpr const char* fixture = FIXTURES "/database-format-1-history.db";
    sim::World world{{}, fixture};

    Names lines() const { return lines_of(world.store().state(), world.now); }
    std::string holders() const {
        std::string text;
        for (const auto& [terms, some] :
             group_bookings(world.store().state(), world.now, Grouping::by_terms))
            text += terms.team + " " + some.str() + "; ";
        return text;
    }
};

/// The same with the series and loans of format 4, on a controller in Berlin.
struct SiteOfFormat4 {
    InZone zone{"Europe/Berlin"};
    sim::World world{{}, FIXTURES "/database-format-4-history.db"};

    /// "03-13T09:00/11:00", in UTC, for each booking that guests have of the node.
    Names classes_on(const std::string& node) const {
        Names times;
        for (const Booking& each : world.store().state().bookings_as_asked(node)) {
            if (each.team != "guests") continue;
            times.push_back(format_utc(each.window.start).substr(5, 11) + "/" +
                            format_utc(each.window.end).substr(11, 5));
        }
        return times;
    }
};

}  // namespace

TEST_CASE_METHOD(SiteOfFormat4, "an old series gets its rule, and old lenders become whole") {
    const State state = world.store().state();
    CHECK(state.reservations.at(1).gaps.empty());
    CHECK(state.reservations.at(3).gaps.empty());
    CHECK(state.booking_at("n7", parse_time("2091-03-20T11:00", 0))->team == "speech");
    CHECK(world.sync().in_step());
    CHECK(world.store().state() == state);

    const InZone elsewhere("UTC");
    world.write({edits::Update{3, {.until = parse_time("2091-04-10", 0)}}});
    CHECK(classes_on("n7") == Names{"03-13T09:00/11:00", "03-20T09:00/11:00", "03-27T08:00/10:00",
                                    "04-10T08:00/10:00"});
}

TEST_CASE_METHOD(SiteOfFormat4, "a migration in another zone keeps every booking") {
    const auto bookings = world.store().state().bookings;
    const InZone elsewhere(GENERATE("UTC", "Pacific/Auckland", "America/Los_Angeles"));
    CHECK(world.store().state().bookings == bookings);
}

TEST_CASE_METHOD(SiteOfFormat4, "old loans and skipped days can be undone, back to the first") {
    world.write({edits::Undo{7}});
    CHECK(world.store().state().reservations.at(5).kind == HoldingKind::loan);
    CHECK(world.store().state().reservations.at(1).gaps.empty());
    world.write({edits::Undo{5}});
    CHECK(classes_on("n8").back() == "04-03T08:00/10:00");
    world.write({edits::Undo{4}});
    CHECK(classes_on("n7") == classes_on("n8"));
    for (const ChangeId id : {2, 6, 3, 1}) world.write({edits::Undo{id}});
    CHECK(world.store().state().empty());
}

TEST_CASE("a released database is whole to a reader, who leaves it alone, and once migrated") {
    const int format = GENERATE(1, 4);
    const Scratch scratch;
    const Policy policy{.database = scratch.path("reserve.db")};
    std::filesystem::copy_file(fixture_of(format), policy.database);
    const auto usage = [&] {
        return output::to_text(usage::usage_report(policy, {.start = 0}, noon).json());
    };

    const std::string usage_before = usage();
    CHECK_THAT(usage_before, mentions("h100"));
    check_content(store::Store(policy.database, store::Connection::Use::read), format);
    store::check_backup(policy.database);
    store::StateCache cache;
    CHECK_FALSE(cache.refresh(policy.database));
    CHECK(cache.content().state->nodes_of("vision", {}).str() == "gpu[1-2]");
    CHECK(store::Store(policy.database, store::Connection::Use::read)
              .part_of_state({}, {"beta"})
              .booked_nodes()
              .str() == "gpu3");
    CHECK(format_on_disk(policy.database) == format);

    check_content(store::Store(policy.database, store::Connection::Use::create), format);
    CHECK(format_on_disk(policy.database) == store::latest_format);
    CHECK(usage() == usage_before);
    CHECK(cache.content().state->booking_at("gpu3", noon)->flags.drains() == (format >= 3));
    CHECK_FALSE(cache.refresh(policy.database));
}

TEST_CASE_METHOD(UpgradedSite, "the first writer migrates, and keeps the ids that list has shown") {
    const Names before = lines();
    REQUIRE(before.size() == 5);
    const store::Store reader(world.database(), store::Connection::Use::read);
    world.write(sim::reserving("vision", "n8"), {.dry_run = true});
    CHECK(reader.state().booked_nodes().str() == "n[1-2,4-6]");
    CHECK(format_on_disk(world.database()) == 1);

    CHECK_THAT(join(world.write({edits::SetWeight{nodes("n8"), 5}}).warnings),
               mentions("Restart slurmctld"));
    CHECK(format_on_disk(world.database()) == store::latest_format);
    CHECK(lines() == before);
    CHECK(world.write({edits::SetWeight{nodes("n7"), 5}}).warnings.empty());
    CHECK(reader.state().setting("n8").weight == 5);
}

TEST_CASE_METHOD(UpgradedSite, "a reader follows an older release that still writes") {
    const store::Store reader(world.database(), store::Connection::Use::read);
    CHECK_FALSE(reader.state().booked_nodes().empty());
    store::Connection(world.database(), store::Connection::Use::write)
        .execute("DELETE FROM bookings");
    CHECK(reader.state().booked_nodes().empty());
}

TEST_CASE_METHOD(UpgradedSite, "the first release's count of refusals carries over, once") {
    std::ofstream(world.database() + "-gate.count") << "40\n123 456\n";
    CHECK(world.sync().in_step());
    std::filesystem::remove(world.database() + "-gate.count");
    CHECK(world.store().event_total(EventKind::gate_refused) == 40);
}

TEST_CASE(
    "whatever strikes the write that migrates, the database is whole in one format or the other") {
    sim::at_every_step([](const sim::Fault& fault) {
        UpgradedSite site;
        const Names before = site.lines();
        const auto outcome = site.world.run(
            [](Site& on) {
                try {
                    write::write(on, {edits::SetWeight{nodes("n8"), 5}}, {"root", "", 0}, {});
                } catch (const Error&) {
                    return;
                }
            },
            fault);
        CHECK(site.lines() == before);
        const int format = format_on_disk(site.world.database());
        CHECK((format == 1 || format == store::latest_format));
        return outcome.struck && fault.step < 8;
    });
}

TEST_CASE_METHOD(UpgradedSite, "the first release's changes can be undone, back to the first") {
    CHECK_THROWS_WITH(world.write({edits::Undo{1}}), mentions("cannot undo change 1"));
    const auto reserved_with_n1 = [&] {
        const State state = world.store().state();
        return state.reservations.at(state.booking_at("n1", world.now)->reservation).nodes.str();
    };
    world.write({edits::Undo{4}});
    CHECK(reserved_with_n1() == "n[1,3-4]");
    world.write({edits::Undo{3}});
    CHECK(reserved_with_n1() == "n[1-4]");
    for (const ChangeId id : {6, 5, 2, 1}) world.write({edits::Undo{id}});
    CHECK(world.store().state().empty());
}

TEST_CASE_METHOD(UpgradedSite,
                 "the first release's reservations drain only once they are told to") {
    const Time start = parse_time("2098-01-01T00:00:00Z", 0);
    world.now = start - 3600;
    world.sync();
    CHECK(world.slurm.reservations.empty());
    const config::Manifest manifest = config::parse_manifest(
        config::write_manifest(config::manifest_of(world.store().state(), world.now)), "export");
    CHECK(world.write({edits::Apply{manifest, {.prune = true}}}).id == 0);
    const ReservationId id = world.store().state().booking_at("n2", start)->reservation;
    world.write({edits::Update{id, {.flags = {.drain = true}}}});
    CHECK(world.slurm.reservations.size() == 1);
}

TEST_CASE_METHOD(UpgradedSite, "a pick of the first release is not repeated") {
    CHECK(
        world.write({edits::PickNodes{{"guests"}, {2}}}, {"reserve guests --count 2 --json"}).id ==
        0);
}

TEST_CASE_METHOD(UpgradedSite, "a backup of the first release is restored as a change") {
    const std::string before = holders();
    world.write({edits::ReleaseNodes{"vision"}});
    world.write(sim::reserving("speech", "n[1,8]"));
    world.run([](Site& site) {
        CHECK(write::restore(site, fixture, {"root", "", 0}, {}).id == 9);
    });
    CHECK(holders() == before);
    world.settle();
}

}  // namespace deciding
