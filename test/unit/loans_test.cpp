#include "config/manifest_writer.hpp"
#include "lists/reservation_list.hpp"
#include "unit/rules_support.hpp"
#include "unit/world_support.hpp"

namespace reserve::sim {
namespace {

struct Lenders : World {
    explicit Lenders(const Setup& setup = {}) : World(setup) {
        now = deciding::noon;
        write(reserving("vision", "n[1-2]"));
    }

    write::WriteResult lend(const std::string& team, std::string_view nodes, Time start, Time end) {
        return write({edits::Loan{{.team = team,
                                   .nodes = NodeSet::parse(nodes),
                                   .start = deciding::noon + start,
                                   .end = deciding::noon + end}}});
    }
    Names lines() const { return deciding::lines_of(store().state(), now); }
    /// "vision n[1-2] from 0: NOTES" for each line of `list`, with the start in seconds from noon.
    Names listed() {
        Names result;
        run([&](Site& site) {
            const visible::Data data(site);
            for (const Names& row : lists::ReservationList(data, {}).table(true).rows) {
                result.push_back(fmt::format("{} {} from {}: {}", row[0], row[1],
                                             parse_time(row[3], 0) - deciding::noon, row.back()));
            }
        });
        return result;
    }
    std::string reach_of(const std::string& user) { return open_to(*this, submit({user})); }
    write::WriteResult apply(const std::string& text, bool prune) {
        return write({edits::Apply{config::parse_manifest(text, "site.yaml"), {.prune = prune}}});
    }
};

const Names whole_again{"1 vision n[1-2] 0.."};

}  // namespace

TEST_CASE("a loan only adds to what the borrower may use, and ends by itself") {
    Lenders site({.by_reservation = GENERATE(false, true)});
    site.write(reserving("speech", "n3"));
    const write::WriteResult result = site.lend("guests", "n2", 0, 100);
    CHECK_THAT(join(result.impact.teams), !mentions("guests will no longer"));
    CHECK(site.reach_of("dave") == "n[2,4-8]");
    CHECK(site.reach_of("alice") == "n1");
    CHECK(site.lend("guests", "n2", 0, 100).id == 0);
    site.now += 100;
    site.sync();
    CHECK(site.reach_of("dave") == "n[4-8]");
    CHECK(site.reach_of("alice") == "n[1-2]");
    site.lend("speech", "n2", 100, 200);
    CHECK(site.reach_of("carol") == "n[2-3]");
}

TEST_CASE("under deny, a borrower gets the loan and no more") {
    Lenders site({.deny = true});
    site.lend("guests", "n2", 0, 100);
    CHECK(site.reach_of("dave") == "n2");
}

TEST_CASE_METHOD(Lenders, "however a loan is given up, the lender has its node back") {
    const ChangeId change = lend("guests", "n2", 0, 100).id;
    const edits::Edit edit = GENERATE_COPY(
        edits::Edit{edits::ReleaseReservation{2}}, edits::Edit{edits::ReleaseNodes{"guests"}},
        edits::Edit{edits::SetTeamNodes{"guests", {}}}, edits::Edit{edits::Undo{change}},
        edits::Edit{edits::Apply{
            config::parse_manifest("reservations: [{team: vision, nodes: 'n[1-2]'}]", "f"),
            {.prune = true}}});
    CHECK(write(edit).warnings.empty());
    CHECK(lines() == whole_again);
}

TEST_CASE_METHOD(Lenders, "a loan is lengthened from the lender's time, and shortened into it") {
    lend("guests", "n2", 50, 100);
    write({edits::Update{2, {.move_end_by = 100}}});
    CHECK(lines() == Names{"2 guests n2 50..200", "1 vision n2 0..50", "1 vision n1 0..",
                           "1 vision n2 200.."});
    write({edits::Update{2, {.start = now, .move_end_by = -150}}});
    CHECK(lines() == Names{"2 guests n2 0..50", "1 vision n1 0..", "1 vision n2 50.."});
    CHECK_THAT(refusal_of([&] {
                   write({edits::Update{2, {.end = forever}}});
               }),
               mentions("needs an end"));
}

TEST_CASE_METHOD(Lenders, "a loan leaves the lender's reservation as it was, and list names it") {
    const Reservation asked = store().state().reservations.at(1);
    now += 60;
    lend("guests", "n2", 60, 120);
    CHECK(store().state().reservations.at(1) == asked);
    CHECK(listed() ==
          Names{"guests n2 from 60: on loan from vision",
                "vision n[1-2] from 0: n2 lent to guests until " + format_local(now + 60)});
    now += 60;
    CHECK(listed() == Names{"vision n[1-2] from 0: "});
}

TEST_CASE_METHOD(Lenders, "list keeps the day on which a reservation began") {
    now += 60;
    SECTION("after a loan is released") {
        lend("guests", "n2", 60, 600);
        now += 60;
        write({edits::ReleaseReservation{2}});
    }
    SECTION("after a node is swapped, and swapped back") {
        write({edits::Update{1, {.nodes = NodeSet::parse("n[1,3]")}}});
        CHECK(listed() == Names{"vision n[1,3] from 0: "});
        write({edits::Update{1, {.nodes = NodeSet::parse("n[1-2]")}}});
    }
    SECTION("after a release is undone") {
        write({edits::Update{1, {.nodes = NodeSet::parse("n1")}}});
        write({edits::Update{1, {.nodes = NodeSet::parse("n[1-2]")}}});
        write({edits::Undo{write({edits::ReleaseReservation{1}}).id}});
    }
    CHECK(listed() == Names{"vision n[1-2] from 0: "});
}

TEST_CASE_METHOD(Lenders, "the lender's terms change beneath a loan, which stays") {
    lend("guests", "n2", 0, 100);
    const auto result = write(
        {edits::Reserve{{.team = "vision", .nodes = NodeSet::parse("n[1-2]"), .lend = false}}});
    CHECK_THAT(join(result.warnings), mentions("the loan of n2 to guests stays until"));
    write({edits::ReleaseReservation{2}});
    CHECK(lines() == Names{"1 vision n[1-2] 0.. no-lend"});
}

TEST_CASE_METHOD(Lenders, "time that is taken from a borrower is not the lender's beneath it") {
    lend("guests", "n2", 0, 100);
    write({edits::Reserve{
        {.team = "speech", .nodes = NodeSet({"n2"}), .duration = 50, .take_from = "guests"}}});
    write({edits::ReleaseReservation{2}});
    CHECK(lines() == Names{"3 speech n2 0..50", "1 vision n1 0..", "1 vision n2 50.."});
}

TEST_CASE_METHOD(Lenders, "a change from the time of a loan can be undone once that has ended") {
    lend("guests", "n2", 0, 100);
    const ChangeId change = write({edits::Update{1, {.lend = false}}}).id;
    now += 200;
    write({edits::SetWeight{NodeSet({"n8"}), 5}});
    write({edits::Undo{change}});
    CHECK(lines() == Names{"1 vision n[1-2] 200.."});
}

TEST_CASE_METHOD(Lenders, "a lender that requeues at its start does not when a loan comes back") {
    write({edits::Reserve{{.team = "speech",
                           .nodes = NodeSet({"n3"}),
                           .start = now + 10,
                           .flags = {.drain = false, .requeue = true}}}});
    watching = true;
    pass(20);
    lend("guests", "n3", 20, 50);
    const JobId job = submit({.user = "dave", .nodes = 6});
    pass(20);
    REQUIRE(record(job).job.nodes == "n[3-8]");
    pass(20);
    CHECK(events_of(*this, EventKind::requeued).empty());
    CHECK(events_of(*this, EventKind::not_empty).size() == 1);
}

TEST_CASE_METHOD(Lenders, "a manifest that leaves room for a loan gives the lender that time too") {
    apply(
        "reservations:\n  - {team: vision, nodes: n1}\n"
        "  - {team: vision, nodes: n2, start: 2027-01-15T12:01:40Z}\n"
        "  - {team: guests, nodes: n2, end: 2027-01-15T12:01:40Z, loan_from: vision}\n",
        true);
    CHECK(write({edits::ReleaseNodes{"guests"}}).warnings.empty());
    CHECK(store().state().nodes_of("vision", {now, now + 1}).str() == "n[1-2]");
}

TEST_CASE_METHOD(Lenders, "only what a team holds for longer can be lent") {
    write({edits::Update{1, {.end = now + 500}}});
    lend("guests", "n2", 100, 200);
    const auto refusal = [&](const char* team, const char* nodes, Time start, Time end) {
        return refusal_of([&] { lend(team, nodes, start, end); });
    };
    CHECK_THAT(refusal("speech", "n3", 0, 50), mentions("no team has n3 to lend"));
    CHECK_THAT(refusal("vision", "n1", 0, 50), mentions("holds n1 itself"));
    CHECK_THAT(refusal("speech", "n1", 0, 500), mentions("must end before"));
    CHECK_THAT(refusal("speech", "n1", 0, 600), mentions("does not hold it then"));
    CHECK_THAT(refusal("speech", "n2", 0, 300), mentions("n2 is on loan to guests"));
    CHECK_THAT(refusal("speech", "n2", 120, 150), mentions("n2 is on loan to guests"));
}

TEST_CASE_METHOD(Lenders, "time that goes back to nobody is named") {
    SECTION("of a move") {
        write({edits::Reserve{
            {.team = "speech", .nodes = NodeSet({"n2"}), .duration = 100, .take_from = "vision"}}});
        CHECK_THAT(join(write({edits::ReleaseNodes{"speech"}}).warnings),
                   mentions("n2 does not go back to vision, and will be unreserved until"));
    }
    SECTION("of a loan whose lender has left") {
        lend("guests", "n2", 0, 100);
        write({edits::ReleaseNodes{"vision"}});
        CHECK(lines() == Names{"2 guests n2 0..100"});
        CHECK_THAT(join(write({edits::ReleaseReservation{2}}).warnings),
                   mentions("does not go back to vision"));
    }
}

TEST_CASE_METHOD(Lenders, "a manifest leaves room for loans, and an exported one still returns") {
    const std::string lender = "reservations:\n  - {team: vision, nodes: 'n[1-2]'}\n";
    const std::string loan =
        "  - {team: guests, nodes: n2, end: 2027-01-15T12:01:40Z, loan_from: vision}\n";
    apply(GENERATE_COPY(lender + loan, "reservations:\n" + loan), false);
    const Names lent{"2 guests n2 0..100", "1 vision n1 0..", "1 vision n2 100.."};
    CHECK(lines() == lent);
    CHECK(apply(lender, false).id == 0);
    CHECK(apply(lender + loan, true).id == 0);

    const std::string exported = config::write_manifest(config::manifest_of(store().state(), now));
    CHECK(apply(exported, true).id == 0);
    apply("reservations: []\n", true);
    apply(exported, true);
    write({edits::ReleaseNodes{"guests"}});
    CHECK(store().state().nodes_of("vision", {now, now + 1}).str() == "n[1-2]");
}

TEST_CASE_METHOD(Lenders, "saving a borrower's nodes on the page leaves its loan a loan") {
    lend("guests", "n2", 0, 100);
    write({edits::SetTeamNodes{"guests", NodeSet::parse("n[2-3]")}});
    CHECK(lines() ==
          Names{"2 guests n2 0..100", "3 guests n3 0..", "1 vision n1 0..", "1 vision n2 100.."});
}

}  // namespace reserve::sim
