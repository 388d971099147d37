#include "steering/admission.hpp"
#include "steering/markers.hpp"
#include "unit/rules_support.hpp"

namespace deciding {

TEST_CASE("a job may use its teams' nodes, or what the default policy leaves") {
    const auto [policy, groups, expected] = GENERATE(table<std::string, Names, std::string>({
        {"", {"vision"}, "gpu[1-2]"},
        {"", {"vision", "speech", "staff"}, "gpu[1-3]"},
        {"", {"guests"}, "cpu[1-2],gpu4"},
        {"default_policy: deny", {"guests"}, "rejected"},
        {"default_policy: deny", {"speech"}, "gpu3"},
        {"always_shared: cpu1,gpu2", {"speech"}, "cpu1,gpu[2-3]"},
        {"always_shared: gpu3", {"speech"}, "cpu[1-2],gpu[3-4]"},
        {"{always_shared: cpu1, default_policy: deny}", {"guests"}, "rejected"},
        {"{mode: off, default_policy: deny}", {"guests"}, "cpu[1-2],gpu[1-4]"},
        {"exempt: {users: [someone]}", {"vision"}, "cpu[1-2],gpu[1-4]"},
        {"exempt: {partitions: [main]}", {"vision"}, "cpu[1-2],gpu[1-4]"},
        {"{scavenge: {partitions: [main]}, default_policy: deny}",
         {"guests"},
         "cpu[1-2],gpu[1-2,4]"},
    }));
    CAPTURE(policy, groups);
    CHECK(allowed(snapshot_of(policy), member_of(groups)) == expected);
}

TEST_CASE("a job that Slurm could run outside an exempt or scavenger partition is ordinary") {
    Request request = member_of({"guests"});
    request.partitions = {"main", "other"};
    CHECK(allowed(snapshot_of("exempt: {partitions: [main]}"), request) == "cpu[1-2],gpu4");
    CHECK(allowed(snapshot_of("scavenge: {partitions: [main]}"), request) == "cpu[1-2],gpu4");
}

TEST_CASE("with accounting, the association decides and groups do not") {
    const Snapshot snapshot = snapshot_of("", two_teams(), true);
    CHECK(allowed(snapshot, {{"x", {"imaging", "Vision", "root"}, {"speech"}, "speech"}}) ==
          "gpu[1-2]");
    CHECK(allowed(snapshot, {{"x", {"guests", "root"}, {"vision"}, "vision"}}) == "cpu[1-2],gpu4");
}

TEST_CASE("a window starts at its start and is over at its end") {
    State state;
    book(state, {.team = "vision", .nodes = nodes("gpu1"), .start = noon + 10, .end = noon + 20},
         noon);
    book(state, {.team = "speech", .nodes = nodes("gpu1"), .start = noon + 20}, noon);
    const Snapshot snapshot = snapshot_of("", state);
    CHECK(allowed(snapshot, member_of({"vision"}), noon + 9) == "cpu[1-2],gpu[1-4]");
    CHECK(allowed(snapshot, member_of({"vision"}), noon + 10) == "gpu1");
    CHECK(allowed(snapshot, member_of({"vision"}), noon + 20) == "cpu[1-2],gpu[2-4]");
    CHECK(snapshot.next_boundary(noon + 10) == noon + 20);
}

TEST_CASE("node access can only be made stricter") {
    CHECK(tightened(Sharing::anyone, NodeAccess::single_user) == Sharing::same_user);
    CHECK(tightened(Sharing::nobody, NodeAccess::single_user) == Sharing::nobody);
    CHECK(tightened(Sharing::same_user, NodeAccess::single_job) == Sharing::nobody);
    CHECK(tightened(Sharing::same_user, NodeAccess::shared) == Sharing::same_user);
}

namespace {

const Layout recorded{
    {{"main", nodes("cpu[1-2],gpu[1-3]")}, {"cpus", nodes("cpu[1-2]")}},
    noon,
    {{"reservectl-vision", nodes("gpu[1-2]")}, {"reservectl_all", nodes("gpu[1-2]")}},
    nodes("cpu2")};

std::string constraints_of(const steering::Steering& steering, const Request& request) {
    const auto constraints =
        steering.constraints(decide(steering.snapshot(), request, noon).grant, request, noon);
    return constraints->reservation + "|" + constraints->excluded;
}

}  // namespace

TEST_CASE("a list names what the job's partitions have, and nodes that may have joined them") {
    const steering::Steering steering(snapshot_of(""), recorded);
    Request request = member_of({"vision"});
    request.partitions = {"cpus"};
    CHECK(constraints_of(steering, request) == "|cpu[1-2],gpu4");
    request.partitions = {"cpus", "unheard-of"};
    CHECK(constraints_of(steering, request) == "|cpu[1-2],gpu[3-4]");
}

TEST_CASE("by reservation, a list makes up for whatever Slurm does not keep apart yet") {
    const steering::Steering steering(snapshot_of("steering: reservation"), recorded);
    CHECK(constraints_of(steering, member_of({"vision"})) == "reservectl-vision|");
    CHECK(constraints_of(steering, member_of({"guests"})) == "|gpu3");
    CHECK(constraints_of(steering, member_of({"vision", "speech"})) ==
          "reservectl_all|cpu[1-2],gpu4");
    CHECK(constraints_of(steering, {{"root"}}) == "reservectl_all|cpu2");

    const steering::Steering deleted(snapshot_of("steering: reservation"), recorded,
                                     [](const auto&) { return false; });
    CHECK(constraints_of(deleted, member_of({"vision"})) == "|cpu[1-2],gpu[3-4]");
}

TEST_CASE("the user's own list can be told from ours, however Slurm rewrites it") {
    const steering::Steering steering(snapshot_of(""));
    const steering::Outcome outcome =
        admit(steering, {}, {.request = member_of({"guests"}), .exclude = "gpu1,cpu2"}, noon);
    const std::string note = outcome.note.value().substr(steering::marker::own_list.size());
    CHECK(steering::own_part(nodes(outcome.list.value()).str(), note) == "cpu2,gpu1");
    CHECK(steering::own_part("cpu1", note) == "cpu1");
    CHECK(steering::own_part("cpu1,,gpu[1-3]", note) == "cpu1");
}

TEST_CASE("the user's list stays theirs when it is what ours was at the submit") {
    const steering::Steering steering(snapshot_of(""));
    const Request exempt{{"root"}};
    const std::string note = steering::own_list_note("", steering::name_sum(nodes("gpu1")))
                                 .substr(steering::marker::own_list.size());
    const auto list =
        steering::admit_edit(steering, {}, {exempt, exempt, "gpu1", note, "gpu1"}, noon).list;
    CHECK(steering::own_part(list.value(), note) == "gpu1");
    CHECK(steering::admit_edit(steering, {}, {exempt, exempt, "gpu1", note, "gpu2"}, noon).list ==
          "gpu2");
}

TEST_CASE("an edit's list is safe whether or not Slurm applies the rest") {
    const steering::Steering steering(snapshot_of(""));
    steering::JobEdit edit{member_of({"vision"}), member_of({"speech"}), "cpu1,,cpu[1-2],gpu[3-4]"};
    CHECK(steering::admit_edit(steering, {}, edit, noon).refuse);
    edit.by_operator = true;
    CHECK(steering::admit_edit(steering, {}, edit, noon).list == "cpu1,,cpu[1-2],gpu[1-4]");
    edit.after = edit.before;
    CHECK(steering::admit_edit(steering, {}, edit, noon) == steering::Outcome{});
}

}  // namespace deciding
