#include "check/setup.hpp"

#include "config/policy_file.hpp"
#include "unit/world_support.hpp"

namespace reserve::sim::site_settings {

constexpr const char* enabled =
    "JobSubmitPlugins=reserve\nPrepPlugins=script,reserve\n"
    "SchedulerParameters=batch_sched_delay=0,ignore_prefer_validation\nNodeName=n[1-4]\n";
constexpr const char* by_tier = "PreemptType=preempt/partition_prio\nPreemptMode=CANCEL\n";
constexpr const char* by_qos = "PreemptType=preempt/qos\nPreemptMode=SUSPEND,GANG\n";

struct Printed {
    Names settings;
    std::string comments;
};

/// For a site that has reservectl enabled, and then `conf`. Without the lines that enable it.
Printed printed_for(const std::string& conf, const std::string& scavenge = "partitions: [s]") {
    const Scratch scratch;
    Printed printed;
    World().run([&](Site& simulated) {
        Site site(simulated.ask(), simulated.cache(),
                  config::parse_policy("scavenge: {" + scavenge + "}", "p.yaml"),
                  scratch.write("slurm.conf", enabled + conf), simulated.machine());
        for (const auto& line : check::set_up(site, true).lines) {
            if (line.starts_with('#')) {
                printed.comments += line + "\n";
            } else if (!contains(split(enabled, "\n"), line)) {
                printed.settings.push_back(line);
            }
        }
    });
    return printed;
}

TEST_CASE("setup changes no setting of a site that is sound") {
    const std::string conf = GENERATE(
        as<std::string>{},
        "PartitionName=s Nodes=n[1-2] AllowAccounts=a MaxTime=60 PreemptMode=CANCEL PriorityTier=0",
        "PreemptMode=SUSPEND,GANG\nPartitionName=s Nodes=ALL PriorityTier=0",
        "PartitionName=DEFAULT PriorityTier=0 PreemptMode=REQUEUE\nPartitionName=s Nodes=ALL",
        "PartitionName=s Nodes=n3 PriorityTier=5\nPartitionName=high Nodes=n3 Priority=6");
    const Printed printed =
        printed_for(by_tier + std::string("PartitionName=main Nodes=n[1-2]\n") + conf);
    CHECK(printed.settings.empty());
}

TEST_CASE("setup changes only what it must of a scavenger partition's line, and says what") {
    const auto [conf, line, comment] = GENERATE(table<std::string, std::string, std::string>({
        {R"(PartitionName=s Nodes="n1, n2" AllowAccounts=a\#b MaxTime=60 PriorityTier=20)",
         R"(PartitionName=s Nodes="n1, n2" AllowAccounts=a\#b MaxTime=60 PriorityTier=9)",
         "PriorityTier=9 for your 20"},
        {"PartitionName=DEFAULT PreemptMode=OFF MaxTime=60\nPartitionName=s Nodes=n1",
         "PartitionName=s Nodes=n1 PreemptMode=REQUEUE", "PreemptMode=REQUEUE for your OFF"},
        {"PartitionName=s Nodes=n1 Priority=10",
         "PartitionName=s Nodes=n1 PriorityJobFactor=10 PriorityTier=9", "your Priority=10"},
        {"PartitionName=DEFAULT Priority=10\nPartitionName=s Nodes=n1",
         "PartitionName=s Nodes=n1 Priority=9", "PriorityJobFactor too"},
        {"", "PartitionName=s Nodes=ALL PriorityTier=0", "Add this after"},
        {"PartitionName=DEFAULT Default=YES PreemptMode=OFF",
         "PartitionName=s Nodes=ALL PriorityTier=0 PreemptMode=REQUEUE Default=NO",
         "Add this after"},
    }));
    const Printed printed =
        printed_for(by_tier + std::string("PartitionName=main Nodes=ALL PriorityTier=10\n") + conf);
    CHECK(printed.settings == Names{line});
    CHECK_THAT(printed.comments, mentions(comment));
}

TEST_CASE("turning preemption on keeps GANG, and exposes none of the site's other partitions") {
    CHECK(printed_for("PreemptMode=GANG\nPartitionName=low Nodes=n1 MaxTime=60\n"
                      "PartitionName=high Nodes=n1 PriorityTier=5\nPartitionName=apart Nodes=n2\n")
              .settings == Names{"PreemptType=preempt/partition_prio", "PreemptMode=REQUEUE,GANG",
                                 "PartitionName=s Nodes=ALL PriorityTier=0 PreemptMode=REQUEUE",
                                 "PartitionName=low Nodes=n1 MaxTime=60 PreemptMode=OFF"});
}

TEST_CASE("setup leaves a site's PreemptType and its own tiers to the site, and says so") {
    const auto [conf, scavenge, comment] = GENERATE(table<std::string, std::string, std::string>({
        {by_tier, "qos: [spare]", "Your PreemptType=preempt/partition_prio stays"},
        {by_qos, "partitions: [s]", "Your PreemptType=preempt/qos stays"},
        {by_tier + std::string("PartitionName=DEFAULT Nodes=ALL PriorityTier=0\n"
                               "PartitionName=main\nPartitionName=s\n"),
         "partitions: [s]", "Partition main"},
    }));
    const Printed printed = printed_for(conf, scavenge);
    CHECK(printed.settings.empty());
    CHECK_THAT(printed.comments, mentions(comment));
}

TEST_CASE("under preemption by QOS, a scavenger partition admits no QOS that it did not before") {
    const auto settings_for = [](const std::string& rest) {
        return printed_for(by_qos + ("PartitionName=s Nodes=n1 " + rest),
                           "partitions: [s], qos: [a, b]")
            .settings;
    };
    CHECK(settings_for("AllowQOS=B").empty());
    CHECK(settings_for("AllowQOS=normal").empty());
    CHECK(settings_for("AllowQOS=normal,a") == Names{"PartitionName=s Nodes=n1 AllowQOS=a"});
    CHECK(settings_for("DenyQOS=a") == Names{"PartitionName=s Nodes=n1 DenyQOS=a AllowQOS=b"});
}

TEST_CASE("the cluster-wide lines keep all that the site has in them") {
    const Printed printed = printed_for(
        "JobSubmitPlugins=reserve,lua\nPrepPlugins=mine\n"
        "SchedulerParameters=bf_Window=60,batch_sched_delay=9\n",
        "");
    CHECK(printed.settings ==
          Names{"JobSubmitPlugins=lua,reserve", "PrepPlugins=mine,reserve",
                "SchedulerParameters=bf_Window=60,ignore_prefer_validation,batch_sched_delay=1"});
    CHECK_THAT(printed.comments,
               mentions("reserve moves to the end") && mentions("your batch_sched_delay=9"));
}

}  // namespace reserve::sim::site_settings
