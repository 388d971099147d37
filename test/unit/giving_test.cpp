// A team that lends its nodes, or hands a stand-in back, gains nothing.
#include "unit/roles_support.hpp"

namespace reserve::sim {
namespace {

/// vision holds n1 and speech n2. alice leads vision, and carol speech. erin is in both.
struct TwoLeads : World {
    explicit TwoLeads(const Setup& setup = {}) : World(setup) {
        write({edits::SetTeam{.team = "vision", .leads = Names{"alice"}}});
        write({edits::SetTeam{.team = "speech", .leads = Names{"carol"}}});
        reserve_by(*this, {{"team", "vision"}, {"nodes", "n1"}}, {{"replace_down", true}});
        write(reserving("speech", "n2"));
        watching = true;
        pass(0);
    }

    write::WriteResult as_lead(const std::string& user, const edits::Edit& edit) {
        write::WriteResult result;
        run([&](Site& site) { result = write::write(site, edit, by_munge(user), {}); });
        return result;
    }
    write::WriteResult lend(const std::string& user, const std::string& node,
                            const std::string& to) {
        return as_lead(user,
                       edit_of("loan", {{"nodes", node}, {"to", to}, {"time", "1"}}, {}, now));
    }
    void tick(Time seconds) {
        for (; seconds > 0; --seconds) pass(1);
    }
    Decision decision_for(const Names& teams) {
        Decision decision;
        run([&](Site& site) { decision = decide_for_teams(*site.current_snapshot(), teams, now); });
        return decision;
    }
    std::string held() const { return store().state().nodes_of("vision", {now, now + 1}).str(); }
    ReservationId stand_in() const { return store().state().reservations.rbegin()->first; }
};

}  // namespace

TEST_CASE("a team that lends all of its nodes waits for them, and gets no others") {
    TwoLeads site({.by_reservation = GENERATE(false, true), .deny = GENERATE(false, true)});
    site.submit({.user = "alice", .runtime = 5});
    site.tick(1);
    const JobId queued = site.submit({"alice"});
    CHECK_THAT(join(site.lend("alice", "n1", "guests").warnings),
               mentions("its jobs wait until the loan ends"));
    const JobId later = site.submit({"bob"});
    site.tick(55);
    CHECK(site.record(queued).job.nodes.empty());
    CHECK(site.record(later).job.nodes.empty());
    site.tick(10);
    CHECK(site.record(queued).job.nodes == "n1");
}

TEST_CASE_METHOD(TwoLeads, "two leads who swap loans get each other's nodes, and no others") {
    lend("alice", "n1", "speech");
    lend("carol", "n2", "vision");
    CHECK(open_to(*this, submit({"alice"})) == "n2");
    CHECK(open_to(*this, submit({"carol"})) == "n1");
}

TEST_CASE_METHOD(TwoLeads, "a loan to a looser team loosens nothing for those who are in both") {
    write({edits::SetTeam{.team = "vision", .node_access = NodeAccess::single_job}});
    write({edits::SetTeam{.team = "guests", .overflow = true}});
    lend("alice", "n1", "guests");
    const Decision in_both = decision_for({"guests", "vision"});
    CHECK(in_both.grant == Grant{.always_shared = true, .teams = {"guests"}});
    CHECK(in_both.access == NodeAccess::single_job);
    CHECK(decision_for({"guests"}).grant.unreserved);
}

TEST_CASE_METHOD(TwoLeads, "a lender that gives its nodes up for good is in the shared pool") {
    lend("alice", "n1", "guests");
    write({edits::ReleaseReservation{1}});
    CHECK(decision_for({"vision"}).rule == Rule::shared_pool);
}

TEST_CASE_METHOD(TwoLeads, "slurmctld knows the lender from the fallback too") {
    lend("alice", "n1", "guests");
    std::filesystem::copy_file(database() + "-fallback", database() + ".gone-fallback");
    store::StateCache cache;
    cache.refresh(database() + ".gone");
    CHECK(cache.content().state->booking_at("n1", now)->lender == "vision");
}

TEST_CASE_METHOD(TwoLeads, "a stand-in that a lead hands back is the last of that outage") {
    slurm.set_broken("n1", true);
    tick(301);
    REQUIRE(held() == "n[1,3]");
    owed_no_stand_in = {"n1"};
    const std::vector<edits::Edit> ways{{edits::ReleaseReservation{stand_in()}},
                                        {edits::ReleaseNodes{"vision", NodeSet({"n3"})}},
                                        {edits::Undo{store().last_change()}}};
    const write::WriteResult result = as_lead("alice", ways[GENERATE(0, 1, 2)]);
    CHECK_THAT(join(result.warnings), mentions("no other stand-in for n1"));
    tick(30);
    CHECK(held() == "n1");
    CHECK_THAT(events_of(*this, EventKind::no_stand_in).at(0).text,
               mentions("its lead handed n3 back"));

    slurm.set_broken("n1", false);
    tick(302);
    slurm.set_broken("n1", true);
    tick(301);
    CHECK(held() == "n[1,3]");
}

TEST_CASE_METHOD(TwoLeads,
                 "lending a failed node brings the same stand-in again, though it is busy") {
    slurm.set_broken("n1", true);
    tick(301);
    const JobId job = submit({.user = "alice", .runtime = 5000});
    tick(1);
    REQUIRE(record(job).job.nodes == "n3");
    lend("alice", "n1", "guests");
    tick(30);
    CHECK(held().empty());
    tick(40);
    CHECK(held() == "n[1,3]");
}

}  // namespace reserve::sim
