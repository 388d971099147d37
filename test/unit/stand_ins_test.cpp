#include "unit/world_support.hpp"

namespace reserve::sim {
namespace {

/// vision holds some nodes with --replace-down.
struct Covered : World {
    explicit Covered(const std::string& held = "n1") {
        reserve_by(*this, {{"team", "vision"}, {"nodes", held}}, {{"replace_down", true}});
        watching = true;
        pass(0);
    }

    Node& node(const std::string& name) {
        return *std::ranges::find(slurm.nodes.visible, name, &Node::name);
    }
    /// The watcher looks at each second, whatever the oracle expects.
    void tick(Time seconds) {
        for (pass(0); seconds > 0; --seconds) pass(1);
    }
    void fail_for(const std::string& name, Time seconds) {
        slurm.set_broken(name, true);
        tick(seconds);
    }
    void work_for(const std::string& name, Time seconds) {
        slurm.set_broken(name, false);
        tick(seconds);
    }
    std::string held() const { return store().state().nodes_of("vision", {now, now + 1}).str(); }
};

}  // namespace

TEST_CASE_METHOD(Covered, "a failed node gets a stand-in, which goes back while its jobs finish") {
    fail_for("n1", 299);
    CHECK(held() == "n1");
    tick(1);
    CHECK(held() == "n[1-2]");
    const JobId job = submit({.user = "alice", .runtime = 5000});
    tick(1);
    work_for("n1", 302);
    CHECK(held() == "n1");
    CHECK(record(job).job.nodes == "n2");
    CHECK(story_of(*this) == Names{"started vision n1", "node_down vision n1", "stand_in vision n2",
                                   "node_back vision n1", "ended vision n2"});
}

TEST_CASE_METHOD(Covered, "a node that flaps causes no churn") {
    for (int i = 0; i < 3; ++i) {
        fail_for("n1", 200);
        work_for("n1", 20);
    }
    CHECK(store().last_change() == 1);
    CHECK(events_of(*this, EventKind::node_down).size() == 1);
    // After its second failure it has to stay up for twice as long.
    for (int i = 0; i < 3; ++i) {
        fail_for("n1", 305);
        work_for("n1", 305);
    }
    CHECK(store().last_change() == 4);
    CHECK(held() == "n[1-2]");
}

TEST_CASE("a rack's failure takes a quarter of the pool, and says so once") {
    Covered site("n[1-2],n[7-8]");
    for (const char* name : {"n1", "n2"}) site.slurm.set_broken(name, true);
    site.fail_for("n7", 330);
    CHECK(site.held() == "n[1-3,7-8]");
    const Events lacks = events_of(site, EventKind::no_stand_in);
    REQUIRE(lacks.size() == 1);
    CHECK_THAT(lacks[0].text,
               mentions("n[2,7] yet: stand-ins may take only 1 of the pool's 4 nodes"));
}

TEST_CASE("a substitute is as good as the node, then idle, then near") {
    Covered site("n4");
    site.watching = false;
    const auto substitute = [&] {
        return site.write({edits::ReplaceNode{"n4"}}, {.dry_run = true}).picked.value().str();
    };
    CHECK(substitute() == "n3");
    site.slurm.settings.has_topology = true;
    site.slurm.switches = {NodeSet::parse("n[1-3]"), NodeSet::parse("n[4-8]")};
    CHECK(substitute() == "n5");
    site.node("n5").cpus_used = 1;
    CHECK(substitute() == "n6");
    site.node("n6").traits.gpus = {{"h100", 1}};
    site.node("n3").traits.cpus = 1;
    CHECK(substitute() == "n5");
    site.node("n4").traits.memory_mb = 1;
    CHECK_THAT(refusal_of(substitute), mentions("no unreserved node in service has"));
}

TEST_CASE_METHOD(Covered, "a stand-in makes way for a reservation, and is replaced if it fails") {
    fail_for("n1", 301);
    write({edits::Reserve{{.team = "speech", .nodes = NodeSet({"n2"}), .duration = 10'000}}});
    tick(2);
    CHECK(held() == "n[1,3]");
    fail_for("n3", 302);
    CHECK(held() == "n[1,4]");
    write({edits::ReleaseReservation{1}});
    tick(1);
    CHECK(held().empty());
}

TEST_CASE_METHOD(Covered,
                 "replace keeps the stand-in for good, on the same terms, and can be undone") {
    write({edits::Loan{
        {.team = "guests", .nodes = NodeSet({"n1"}), .start = now + 9000, .duration = 100}}});
    const State before = store().state();
    fail_for("n1", 301);
    const ChangeId change = write({edits::ReplaceNode{"n1"}}).id;
    const State after = store().state();
    CHECK(after.booked_nodes().str() == "n2");
    CHECK(after.bookings_of("n2") == before.bookings_of("n1"));
    CHECK(after.reservations.at(2).nodes.str() == "n2");
    CHECK(write({edits::ReplaceNode{"n1", "n2"}}).id == 0);
    write({edits::Undo{change}});
    CHECK(store().state().bookings_of("n1") == before.bookings_of("n1"));
}

TEST_CASE_METHOD(Covered, "replace refuses a node that another team will have") {
    write({edits::Reserve{{.team = "speech", .nodes = NodeSet({"n2"}), .start = now + 9000}}});
    CHECK_THAT(refusal_of([&] {
                   write({edits::ReplaceNode{"n1", "n2"}});
               }),
               mentions("n2 is held by speech from"));
    CHECK_THAT(refusal_of([&] { write({edits::ReplaceNode{"n5"}}); }),
               mentions("no team has reserved n5"));
}

}  // namespace reserve::sim
