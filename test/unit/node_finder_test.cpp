#include "unit/condo_support.hpp"
#include "unit/world_support.hpp"

namespace reserve::sim {
namespace {

/// n[3-4] have two a100 each and n[5-8] four h100. The switches have n[1-3], n[4-5] and n[6-8].
struct Mixed : World {
    Mixed() {
        for (Node& node : slurm.nodes.visible) {
            if (node.name >= "n3")
                node.traits.gpus =
                    node.name < "n5" ? GpuCounts{{"a100", 2}} : GpuCounts{{"h100", 4}};
        }
        slurm.settings.has_topology = true;
        slurm.switches = {NodeSet::parse("n[1-3]"), NodeSet::parse("n[4-5]"),
                          NodeSet::parse("n[6-8]")};
    }

    write::WriteResult attempt(std::map<std::string, std::string> options) {
        options.try_emplace("team", "speech");
        return write(edit_of("reserve", options, {}, now), {.dry_run = true});
    }
    std::string pick(const std::map<std::string, std::string>& options) {
        return attempt(options).picked.value().str();
    }
    Time start_of(const std::map<std::string, std::string>& options) {
        return attempt(options).change.added.reservations.begin()->second.window.start - now;
    }
    void book_for(const std::string& nodes, Time start, Time end) {
        write({edits::Reserve{{.team = "vision",
                               .nodes = NodeSet::parse(nodes),
                               .start = now + start,
                               .end = now + end}}});
    }
};

}  // namespace

TEST_CASE_METHOD(Mixed,
                 "a pick stays on as few switches as it can, and leaves the large ones whole") {
    CHECK(pick({{"count", "2"}}) == "n[4-5]");
    CHECK(pick({{"count", "2"}, {"gpu_type", "h100"}}) == "n[6-7]");
    CHECK(pick({{"count", "5"}, {"switches", "2"}}) == "n[1-5]");
    CHECK_THAT(
        refusal_of([&] {
            pick({{"count", "4"}, {"switches", "1"}});
        }),
        mentions("4 nodes on 1 switch, but those that are free are on more | No later start"));
}

TEST_CASE_METHOD(Mixed, "a shortage is a conflict only if other teams' nodes would end it") {
    write(reserving("vision", "n[1,6]"));
    const auto kind_for = [&](const std::map<std::string, std::string>& options) {
        return condo::kind_of_error([&] { pick(options); });
    };
    CHECK(kind_for({{"count", "8"}}) == ErrorKind::conflict);
    CHECK(kind_for({{"count", "9"}}) == ErrorKind::bad_input);
    CHECK(kind_for({{"count", "3"}, {"switches", "1"}}) == ErrorKind::conflict);
    CHECK(kind_for({{"count", "4"}, {"switches", "1"}}) == ErrorKind::bad_input);
}

TEST_CASE_METHOD(Mixed, "idle nodes come first, unless --switches forbids it") {
    slurm.nodes.visible.at(6).cpus_used = slurm.nodes.visible.at(7).cpus_used = 1;
    CHECK(pick({{"count", "2"}, {"gpu_type", "h100"}}) == "n[5-6]");
    CHECK(pick({{"count", "2"}, {"gpu_type", "h100"}, {"switches", "1"}}) == "n[6-7]");
}

TEST_CASE_METHOD(Mixed, "a team with GPUs gets more of the same") {
    write(reserving("speech", "n8"));
    CHECK(pick({{"count", "2"}}) == "n[6-7]");
    CHECK(pick({{"count", "5"}}) == "n[3-7]");
}

TEST_CASE_METHOD(Mixed, "GPUs, partitions and features narrow a pick, and unknown ones are named") {
    slurm.nodes.visible.at(1).traits.features = {"fast", "ib"};
    slurm.nodes.visible.at(4).traits.features = {"fast"};
    CHECK(pick({{"gpus", "7"}}) == "n[6-7]");
    CHECK(pick({{"gpus", "3"}, {"gpu_type", "A100"}}) == "n[3-4]");
    CHECK(pick({{"count", "4"}, {"partition", "half"}}) == "n[3-6]");
    CHECK(pick({{"count", "1"}, {"constraint", "fast&ib"}}) == "n2");
    CHECK(pick({{"count", "2"}, {"constraint", "fast|ib"}}) == "n[2,5]");
    const auto [name, value, cause] = GENERATE(table<std::string, std::string, std::string>(
        {{"partition", "hlaf", "no node has the partition"},
         {"constraint", "fats", "no node has the feature"},
         {"constraint", "[fast*2]", "cannot use the constraint"},
         {"gpus", "4", "give count or gpus, not both"},
         {"switches", "0", "needs a number from 1 up"}}));
    const std::map<std::string, std::string> options{{"count", "1"}, {name, value}};
    CHECK_THAT(refusal_of([&] { pick(options); }), mentions(cause));
}

TEST_CASE_METHOD(
    Mixed, "the earliest start is the first gap that is long enough, once the jobs are over") {
    book_for("n[3-4]", 0, 1000);
    book_for("n4", 1500, 3000);
    std::map<std::string, std::string> options{{"gpus", "4"}, {"gpu_type", "a100"}, {"time", "5"}};
    CHECK_THAT(refusal_of([&] { pick(options); }),
               mentions("it could be met from " + format_local(now + 1000)));
    options["start"] = "earliest";
    CHECK(start_of(options) == 1000);
    options["time"] = "10";
    CHECK(start_of(options) == 3000);

    submit({.user = "alice", .runtime = 4000, .limit = 4000});
    pass(0);
    CHECK(start_of(options) == 4000);
    options["running"] = "requeue";
    CHECK(start_of(options) == 3000);
}

TEST_CASE_METHOD(Mixed, "a pick for a series is free at every occurrence, and is not made twice") {
    book_for("n[5-7]", 2 * 86'400, 2 * 86'400 + 60);
    const std::map<std::string, std::string> options{
        {"team", "speech"}, {"gpus", "4"},       {"gpu_type", "h100"},  {"start", "now"},
        {"time", "60"},     {"repeat", "daily"}, {"until", "now+5days"}};
    CHECK(reserve_by(*this, options).picked.value().str() == "n8");
    CHECK(reserve_by(*this, options).id == 0);
}

}  // namespace reserve::sim
