#include "store/store.hpp"

#include <unistd.h>

#include <algorithm>

#include "store/database_files.hpp"
#include "store/schema.hpp"
#include "store/state_cache.hpp"
#include "support/scratch.hpp"
#include "unit/rules_support.hpp"

namespace deciding {
namespace {

struct Database {
    Scratch scratch;
    std::string path = scratch.path("db/reserve.db");

    Database() { store::create_database(path, {geteuid(), getegid()}); }

    store::Store::Commit reserve(const BookingRequest& request) const {
        return store::Store(path, store::Connection::Use::write)
            .commit(
                {.user = "alice"}, [&](State& state, Time now) { book(state, request, now); },
                [] { return noon; });
    }
};

}  // namespace

TEST_CASE("a change is saved with its history, a repeat is not, and a conflict saves nothing") {
    const Database database;
    const std::string reason = "'); DROP TABLE bookings; --";
    const auto first =
        database.reserve({.team = "vision", .nodes = nodes("gpu[1-2]"), .reason = reason});
    CHECK(database.reserve({"vision", nodes("gpu1")}).entry.id == 0);
    CHECK_THROWS_WITH(database.reserve({"speech", nodes("gpu[2-3]")}),
                      mentions("gpu2 is held by vision"));

    const store::Store store(database.path, store::Connection::Use::read);
    CHECK(store.state() == first.after);
    CHECK(store.state().booking_at("gpu2", noon)->reason == reason);
    CHECK(store.history() == std::vector<store::HistoryEntry>{{1, noon, "alice"}});
    CHECK(store.change(1) == ChangeSet::between({}, first.after));
}

TEST_CASE("no edit can save a second holder of a node") {
    const Database database;
    database.reserve({"vision", nodes("gpu1")});
    store::Store store(database.path, store::Connection::Use::write);
    const auto book_blindly = [](State& state, Time now) {
        state.put_reservations({{2, Reservation{"speech", nodes("gpu[1-2]"), {now + 5, now + 6}}}});
    };
    CHECK_THROWS_WITH(store.commit({}, book_blindly, [] { return noon; }),
                      mentions("gpu1 would be held by vision and speech at once"));
    CHECK(store.state().reservations.size() == 1);
}

TEST_CASE("WAL is for local disks only") {
    constexpr std::uint32_t nfs = 0x6969, lustre = 0x0bd00bd0, ext4 = 0xef53;
    CHECK(store::is_network_file_system(nfs));
    CHECK(store::is_network_file_system(lustre));
    CHECK_FALSE(store::is_network_file_system(ext4));
    const Database database;
    CHECK(store::Connection(database.path, store::Connection::Use::read)
              .integer("SELECT journal_mode = 'wal' FROM pragma_journal_mode") == 1);
}

TEST_CASE(
    "the cache sees each commit, and keeps what it has while a rollback journal locks it out") {
    const Database database;
    store::StateCache cache;
    CHECK_FALSE(cache.refresh(database.path));
    const State state{.bookings = database.reserve({"vision", nodes("gpu1")}).after.bookings};
    CHECK_FALSE(cache.refresh(database.path));
    CHECK(*cache.content().state == state);

    const std::string copy = database.scratch.path("on-nfs.db");
    store::back_up_database(database.path, copy);
    CHECK_FALSE(cache.refresh(copy));
    const store::Connection writer(copy, store::Connection::Use::write);
    writer.execute("BEGIN EXCLUSIVE; DELETE FROM reservations");
    CHECK_THAT(cache.refresh(copy).value_or(""), mentions("locked"));
    CHECK(*cache.content().state == state);
}

TEST_CASE("a reservation whose times cannot be read is damage") {
    const Database database;
    database.reserve({"vision", nodes("gpu1")});
    store::check_backup(database.path);
    const std::string damage =
        GENERATE("gaps = 'gpu1 5 x'", "gaps = 'gpu1 9 5'", "zone = 'UTC', length = 60");
    store::Connection(database.path, store::Connection::Use::write)
        .execute("UPDATE reservations SET " + damage);
    CHECK_THROWS_WITH(store::check_backup(database.path), mentions("is damaged"));
}

TEST_CASE("old events go, and their total stays") {
    const Database database;
    store::Store store(database.path, store::Connection::Use::write);
    const Event event{1, noon, EventKind::gate_refused, "vision", nodes("gpu[1-2]"), 4, "it's"};
    store.add_event(event);
    CHECK(store.events() == std::vector{event});
    store.connection()
        .prepare("UPDATE sqlite_sequence SET seq = ? WHERE name = 'events'")
        .with(store::Store::max_events)
        .run();
    store.add_event(event);
    CHECK(store.events().size() == 1);
    CHECK(store.event_total(EventKind::gate_refused) == 2);
}

}  // namespace deciding
