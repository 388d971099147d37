// What the site has set up in Slurm must hold for a steered job too.
#include "check/check.hpp"
#include "steering/admission.hpp"
#include "steering/markers.hpp"
#include "unit/rules_support.hpp"
#include "unit/world_support.hpp"
#include "upkeep/upkeep.hpp"

namespace deciding {
namespace {

Layout with_our_reservations(SiteLayout site = {}) {
    return {.reservations = {{"reservectl-vision", nodes("gpu[1-2]")},
                             {"reservectl-speech", nodes("gpu3")},
                             {"reservectl_all", nodes("gpu[1-3]")},
                             {"reservectl_pool", {}}},
            .site = std::move(site)};
}

Request asking_for(const std::string& group, Names qos, const std::string& partition = "main") {
    Request request = member_of({group});
    request.qos = std::move(qos);
    request.partitions = {partition};
    return request;
}

Inventory six_plain_nodes() {
    Inventory inventory;
    for (const auto& name : nodes("cpu[1-2],gpu[1-4]")) inventory[name] = {.cpus = 8};
    return inventory;
}

NativeReservation& site_reserves_now(sim::World& world, std::string_view list, Names flags) {
    return world.slurm.reservations["the site's"] = {.name = "the site's",
                                                     .nodes = nodes(list),
                                                     .window = {world.now, world.now + 3600},
                                                     .users = {"alice"},
                                                     .flags = std::move(flags)};
}

}  // namespace

TEST_CASE("our reservations do not count for a partition or QOS that requires one") {
    const steering::Steering steering(
        snapshot_of("steering: reservation\nscavenge: {qos: [spare]}"),
        with_our_reservations({{}, {"locked"}, {"needy"}}));
    const Request plain = asking_for("vision", {"normal"});
    const Request demanding =
        GENERATE(asking_for("vision", {"normal"}, "locked"), asking_for("vision", {"a", "needy"}),
                 asking_for("guests", {"spare"}, "locked"));

    CHECK(admit(steering, {}, {.request = demanding, .names_our_reservation = true}, noon)
              .reservation == "");
    for (const steering::NodeScope scope :
         {steering::NodeScope::usual, steering::NodeScope::own_nodes,
          steering::NodeScope::all_nodes, steering::NodeScope::unheld_nodes}) {
        const std::string list = steering::resteer_request({}, scope);
        steering::JobEdit edit{
            .before = demanding, .after = demanding, .new_list = list, .by_operator = true};
        CHECK(steering::admit_edit(steering, {}, edit, noon).reservation == std::nullopt);
        edit.our_reservation = "reservectl-gone";  // Slurm would not let it out
        CHECK_THAT(steering::admit_edit(steering, {}, edit, noon).reservation.value(),
                   mentions("reservectl"));
    }
    steering::JobEdit edit{
        .before = plain, .after = demanding, .our_reservation = "reservectl-vision"};
    CHECK_THAT(steering::admit_edit(steering, {}, edit, noon).message,
               mentions("requires one of Slurm's own"));
    edit.after.reservations = {"class"};
    edit.after.identity = plain.identity;
    edit.sets_reservation = true;
    CHECK(steering::admit_edit(steering, {}, edit, noon).reservation == "class");
}

TEST_CASE("the pool reservation opens no held node, and no cores that the site has reserved") {
    Layout layout = with_our_reservations();
    layout.site_has_cores_of = nodes("cpu2");
    const steering::Steering steering(snapshot_of("steering: reservation\nalways_shared: [cpu1]"),
                                      layout);
    const auto offered = [&](const std::string& group) {
        const Request request = member_of({group});
        const auto constraints =
            steering.constraints(decide(steering.snapshot(), request, noon).grant, request, noon,
                                 steering::NodeScope::unheld_nodes);
        return constraints->reservation + "|" + constraints->excluded;
    };
    CHECK(offered("guests") == "reservectl_pool|cpu2");
    CHECK(offered("vision") == "reservectl_pool|cpu2,gpu[3-4]");
}

TEST_CASE("only a running job may be given a node list with a forbidden node") {
    const steering::Steering steering(snapshot_of(GENERATE("", "steering: reservation")),
                                      with_our_reservations());
    const Request vision = member_of({"vision"});
    steering::JobEdit edit{.before = vision, .after = vision, .new_nodelist = "gpu3"};
    CHECK(steering::admit_edit(steering, {}, edit, noon).refuse);
    edit.is_queued = false;
    CHECK(steering::admit_edit(steering, {}, edit, noon) == steering::Outcome{});
}

TEST_CASE("a job that shows one QOS scavenges only if something vouches for it") {
    const bool native = GENERATE(false, true);
    const steering::Steering steering(snapshot_of(std::string("scavenge: {qos: [spare]}\n") +
                                                  (native ? "steering: reservation" : "")),
                                      with_our_reservations());
    const Request shown = asking_for("guests", {"spare"});
    const auto gets_lent_nodes = [&](Names really, const std::string& new_list, bool by_operator,
                                     std::string_view own = "") {
        const steering::Outcome queued =
            admit(steering, {},
                  {.request = asking_for("guests", std::move(really)), .exclude = own}, noon);
        const std::string list = queued.list.value_or(std::string(own));
        const std::string note =
            queued.note ? queued.note->substr(steering::marker::own_list.size()) : "";
        const std::string ours = queued.reservation.value_or("");
        const steering::Outcome edited = steering::admit_edit(
            steering, {},
            {shown, shown, list, note, new_list, "", by_operator, ours, false, false, true}, noon);
        return !nodes(edited.list.value()).contains("gpu1") &&
               (!native || edited.reservation.value_or(ours) == "reservectl_all");
    };
    const auto saying = [](steering::QosMix qos) { return steering::resteer_request({}, {}, qos); };

    CHECK(gets_lent_nodes({"spare"}, "cpu1", false));
    CHECK(gets_lent_nodes({"spare"}, "", false, "gpu1"));
    CHECK(gets_lent_nodes({"spare"}, saying(steering::QosMix::unsaid), true));
    CHECK_FALSE(gets_lent_nodes({"spare", "normal"}, "cpu1", false));
    CHECK_FALSE(gets_lent_nodes({"spare", "normal"}, "", false, "gpu[1-2]"));
    CHECK_FALSE(gets_lent_nodes({"spare", "normal"}, saying(steering::QosMix::unsaid), true));
    CHECK_FALSE(
        gets_lent_nodes({"spare", "normal"}, saying(steering::QosMix::all_scavenge), false));
    // Sync has seen that the job has changed since it was steered.
    CHECK(gets_lent_nodes({"spare", "normal"}, saying(steering::QosMix::all_scavenge), true));
    CHECK_FALSE(gets_lent_nodes({"spare"}, saying(steering::QosMix::some_scavenge), true));
}

TEST_CASE("what sync says of a job's QOS is no node") {
    const Policy policy = snapshot_of("scavenge: {qos: [spare, idle]}").policy();
    CHECK(steering::qos_mix(policy, {"Spare", "idle"}) == steering::QosMix::all_scavenge);
    CHECK(steering::qos_mix(policy, {"normal"}) == steering::QosMix::unsaid);
    const auto read = steering::parse_resteer_request(
        steering::resteer_request(nodes("gpu[1,3]"), steering::NodeScope::own_nodes,
                                  steering::qos_mix(policy, {"spare", "normal"})));
    CHECK(read.value().also_exclude == nodes("gpu[1,3]"));
    CHECK(read.value().scope == steering::NodeScope::own_nodes);
    CHECK(read.value().qos == steering::QosMix::some_scavenge);
}

TEST_CASE("only an exempt job keeps --exclusive=topo") {
    const steering::Steering steering(snapshot_of("exempt: {partitions: [debug]}"));
    steering::Submission job{.request = member_of({"guests"}), .wants_whole_block = true};
    job.request.sharing = Sharing::nobody;
    CHECK(admit(steering, {}, job, noon).sharing == Sharing::nobody);
    CHECK_THAT(admit(steering, {}, job, noon).message, mentions("gets --exclusive instead"));
    job.request.partitions = {"debug"};
    CHECK(admit(steering, {}, job, noon) == steering::Outcome{});
}

TEST_CASE("check warns of a partition that gives every job whole blocks") {
    sim::World world;
    world.slurm.partitions.at(1).gives_whole_blocks = true;
    check::Findings findings;
    world.run([&](Site& site) { check::check_partitions(site, findings); });
    REQUIRE(findings.all.size() == 1);
    CHECK_THAT(findings.all[0].message, mentions("partition half has ExclusiveTopo"));
}

TEST_CASE("a new job is told why it does not fit, but only where Slurm is about to reject it") {
    const Layout layout{.site = {{{"class", nodes("cpu1,gpu1"), {noon, noon + 60}},
                                  {"lab", nodes("cpu2"), {noon, noon + 60}},
                                  {"exam", nodes("cpu2"), {noon + 600, noon + 900}}}}};
    const steering::Steering steering(snapshot_of(""), layout);
    const auto told = [&](const steering::Submission& job) {
        const steering::Outcome outcome = admit(steering, six_plain_nodes(), job, noon);
        CHECK_FALSE(outcome.refuse);
        return outcome.message;
    };
    Request vision = member_of({"vision"});
    CHECK(told({vision, {.nodes = 2}}).empty());
    CHECK(told({.request = vision, .nodelist = "gpu1"}).empty());
    CHECK_THAT(told({vision, {.nodes = 3}}), mentions("needs 3 nodes") && !mentions("class"));
    CHECK(told({.request = vision, .needs = {.nodes = 3}, .held = true}).empty());

    const steering::Steering native(snapshot_of("steering: reservation"), with_our_reservations());
    CHECK(admit(native, six_plain_nodes(), {member_of({"guests"}), {.nodes = 4}}, noon) ==
          steering::Outcome{});

    vision.reservations = {"class"};
    CHECK(told({vision}).empty());
    vision.reservations = {"exam"};
    CHECK(told({vision}).empty());
    vision.reservations = {"lab"};
    vision.partitions.clear();
    CHECK(
        told({vision}) ==
        "the job needs the nodes of Slurm's reservation lab: cpu2 is outside the nodes of vision, "
        "to which its jobs are kept; team vision may use gpu[1-2]. An administrator can let its "
        "jobs in by listing lab under exempt.reservations in reserve.yaml");
}

TEST_CASE("a job that needs a node which the site has for now is queued without excluding it") {
    Layout layout = with_our_reservations();
    layout.site_reserved = nodes("gpu4");
    const steering::Steering steering(
        snapshot_of("steering: reservation\nscavenge: {qos: [spare]}"), layout);
    steering::Submission job{asking_for("guests", {"spare"})};
    CHECK(admit(steering, six_plain_nodes(), job, noon).list == "gpu[3-4]");
    job.nodelist = "gpu4";
    const steering::Outcome outcome = admit(steering, six_plain_nodes(), job, noon);
    CHECK(outcome.reservation == "");
    CHECK(outcome.list == std::nullopt);
}

TEST_CASE("a team is steered by list while a reservation of ours would hide one of the site's") {
    sim::World world({.by_reservation = true});
    world.write(sim::reserving("vision", "n[1-2]"));
    world.write(sim::reserving("speech", "n3"));
    const JobId member = world.submit({"alice"}), outsider = world.submit({"dave"});

    site_reserves_now(world, "n8", {"MAGNETIC"});
    world.sync();
    CHECK(world.record(member).job.reservations == Names{"reservectl-vision"});

    site_reserves_now(world, "n1", {"MAGNETIC"}).whole_nodes = GENERATE(true, false);
    world.sync();
    CHECK(world.record(member).job.reservations.empty());
    CHECK(world.record(member).job.exclude == ",,n[4-8]");
    CHECK(world.record(outsider).job.exclude == ",,n[1-2]");
    CHECK(world.slurm.reservations.at("reservectl_all").nodes == nodes("n3"));
    CHECK_FALSE(world.slurm.reservations.contains("reservectl-vision"));
    CHECK(world.write(sim::reserving("vision", "n4"), {.dry_run = true}).impact.losses.size() == 1);

    world.slurm.reservations.erase("the site's");
    world.sync();
    CHECK(sim::open_to(world, member) == "n[1-2]");
    CHECK(world.record(outsider).job.exclude.empty());
}

TEST_CASE("a magnetic reservation on unreserved nodes puts only teams that overflow on lists") {
    State state = two_teams();
    state.teams["speech"].overflow = true;
    sim::World world({.by_reservation = true});
    site_reserves_now(world, "cpu1", {"MAGNETIC"});
    const auto listed = [&](const std::string& more) {
        Names teams;
        world.now = noon;
        world.slurm.reservations.at("the site's").window = {noon, noon + 60};
        world.run([&](Site& site) {
            teams = upkeep::reservation_upkeep()
                        .observe(site, snapshot_of(more, state))
                        .teams_steered_by_list;
        });
        return join(teams);
    };
    CHECK(listed("") == "speech");
    CHECK(listed("overflow_partitions: [half]") == "speech,vision");
    CHECK(listed("always_shared: cpu1") == "speech,vision");
}

TEST_CASE("sync records the site's reservations and demands, within PrivateData") {
    sim::World world({.by_reservation = true});
    world.slurm.partitions.at(1).requires_reservation = true;
    world.slurm.partitions.at(1).default_time = 600;
    world.slurm.partitions.at(1).qos = "small";
    site_reserves_now(world, "n[7-8]", {"MAINT", "FLEX"});
    world.sync();
    const RecordedReservation expected{
        "the site's", nodes("n[7-8]"), {world.now, world.now + 3600}, false};
    CHECK(world.store().layout().site ==
          SiteLayout{{expected},
                     {"half"},
                     {},
                     {{"main", {}}, {"half", {600, forever, "small"}}, {"scavenger", {}}}});

    world.slurm.settings.hides_reservations = true;
    world.sync();
    CHECK(world.store().layout().site.reservations.empty());
}

}  // namespace deciding
