// The policy file, times, GRES strings and slurm.conf.
#include "base/text_file.hpp"
#include "config/policy_file.hpp"
#include "config/policy_follower.hpp"
#include "config/slurm_conf.hpp"
#include "model/gres.hpp"
#include "model/weights.hpp"
#include "support/fixtures.hpp"
#include "support/scratch.hpp"
#include "unit/rules_support.hpp"

namespace deciding {
namespace {

Policy read_policy(const std::string& path) {
    config::PolicyFollower follower;
    follower.refresh(path);
    return follower.policy_or_throw();
}

}  // namespace

TEST_CASE("a missing policy file, an empty one and the example all mean the defaults") {
    const Scratch scratch;
    CHECK(read_policy(scratch.path("missing.yaml")) == Policy{});
    CHECK(read_policy(scratch.write("empty.yaml", "# nothing\n")) == Policy{});
    REQUIRE(std::filesystem::exists(FIXTURES "/../../etc/reserve.yaml.example"));
    CHECK(read_policy(FIXTURES "/../../etc/reserve.yaml.example") == Policy{});
}

TEST_CASE("a policy file reads the same however it was saved") {
    const Scratch scratch;
    const auto path =
        scratch.write("a.yaml",
                      "\xEF\xBB\xBF"
                      "Default_Policy: DENY \r\n\r\nexempt:\r\n  users: root, ops\r\n");
    CHECK(read_policy(path) ==
          Policy{.default_policy = DefaultPolicy::deny, .exempt = {{"root", "ops"}}});
}

TEST_CASE("a file in a Markdown fence reads like the clean one, with its own line numbers") {
    const Scratch scratch;
    const auto [before, after] = GENERATE(table<std::string, std::string>(
        {{"```yaml\n", "\n```\n"}, {"\r\n~~~\r\n", "\r\n~~~"}, {"  ``` yml\n  ", "\n  ```\n"}}));
    CHECK(read_policy(scratch.write("a.yaml", before + "mode: off" + after)).mode == Mode::off);
    CHECK(config::read_conf_file(scratch.write("s.conf", before + "A=b" + after))->size() == 1);
    CHECK_THROWS_WITH(read_policy(scratch.write("a.yaml", "```\nmode: of\n```")),
                      mentions("a.yaml:2"));
    const std::string in_a_value = "reason: |\n  ```\n  make\n  ```\n";
    CHECK(read_text_input(scratch.write("m.yaml", in_a_value), 100) == in_a_value);
}

TEST_CASE(
    "a policy file that breaks, turns blank or goes leaves the last good one, across a restart "
    "too") {
    const auto [text, trouble] = GENERATE(
        table<std::optional<std::string>, std::string>({{"", "is empty"},
                                                        {" \r\n\t\n", "is empty"},
                                                        {"# cut off after this line\n", "is empty"},
                                                        {"---\n", "is empty"},
                                                        {std::nullopt, "is gone"},
                                                        {std::string(64, '\0'), "reserve.yaml"},
                                                        {"mode: [oops", "reserve.yaml:1"}}));
    const Scratch scratch;
    const auto conf = scratch.write("slurm.conf", "StateSaveLocation=" + scratch.path("") + "\n");
    const auto path =
        scratch.write("reserve.yaml", "default_policy: deny\nmode: audit\ndatabase: /a/b.db\n");
    const Policy good{
        .database = "/a/b.db", .mode = Mode::audit, .default_policy = DefaultPolicy::deny};
    auto running = config::PolicyFollower::of_site(conf);
    config::save_policy_copy(config::policy_copy_for(conf), running.good_text());

    std::filesystem::remove(path);
    if (text) scratch.write("reserve.yaml", *text);
    running.refresh(path);
    for (const auto& follower : {running, config::PolicyFollower::of_site(conf)}) {
        CHECK(follower.policy() == good);
        CHECK(follower.has_been_good());
        CHECK_THAT(follower.trouble().value().what(), mentions(trouble));
    }
    scratch.write("reserve.yaml", "version: 1\n");
    running.refresh(path);
    CHECK(running.policy() == Policy{});
    CHECK_FALSE(running.trouble());
}

TEST_CASE("a site that never had a policy file gets the defaults, and hears of no trouble") {
    const Scratch scratch;
    const auto follower = config::PolicyFollower::of_site(
        scratch.write("slurm.conf", "StateSaveLocation=" + scratch.path("") + "\n"));
    CHECK(follower.policy_or_throw() == Policy{});
    CHECK_FALSE(follower.trouble());
}

TEST_CASE("a mistake in the policy file gives the line and the nearest word") {
    const auto [text, place, word] = GENERATE(table<std::string, std::string, std::string>({
        {"mode: enforce\ndefault_polcy: deny", "p.yaml:2", "default_policy"},
        {"\n\nmode: enforec", "p.yaml:3", "enforce"},
        {"exempt:\n  user: [root]", "p.yaml:2", "users"},
        {"mode: audit\ndefault_policy:\n", "p.yaml:2", "no value"},
        {"mode: off\nmode: audit", "p.yaml:2", "mode"},
        {"always_shared: n[1-99999999]", "p.yaml:1", "n[1-99999999]"},
        {"drain_ahead: soon", "p.yaml:1", "not a duration"},
        {"replace_after: unlimited", "p.yaml:1", "not a length of time"},
        {"stand_in_percent: 101", "p.yaml:1", "0 to 100"},
        {"notify:\n  command: mail root", "p.yaml:2", "absolute path"},
        {"notify:\n  command: /bin/cat | mail root", "p.yaml:2", "not run by a shell"},
        {"notify: {befor: [1-0]}", "p.yaml:1", "before"},
        {"rack_pattern: '('", "p.yaml:1", "rack_pattern"},
        {"mode: " + std::string(5000, '['), "p.yaml:1", "deep"},
    }));
    CHECK_THROWS_WITH(config::parse_policy(text, "p.yaml"), mentions(place) && mentions(word));
}

TEST_CASE("the policy's durations are Slurm's, and its command is words or a list") {
    CHECK(config::parse_policy("drain_ahead: 0", "p").drain_ahead == 0);
    CHECK(config::parse_policy("drain_ahead: 2-0", "p").drain_ahead == 2 * 86'400);
    CHECK(config::parse_policy("replace_after: 5:00", "p") == Policy{});
    CHECK(config::parse_policy("notify: {command: '', before: [7-0, 1-0]}", "p") == Policy{});
    CHECK(config::parse_policy("notify: {command: /bin/a  b, before: []}", "p").notify ==
          Policy::Notify{{"/bin/a", "b"}, {}});
    CHECK(config::parse_policy("notify: {command: [/bin/a b, 'c, d']}", "p").notify.command ==
          Names{"/bin/a b", "c, d"});
}

TEST_CASE("a mistake in one key does not turn deny into shared") {
    const Scratch scratch;
    CHECK(config::salvage_policy(scratch.write("a.yaml", "mode: [oops\ndefault_policy: deny\n"))
              .rejects_on_error());
}

TEST_CASE("times and durations read as Slurm's do") {
    setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
    tzset();
    const auto [text, expected] = GENERATE(table<std::string, std::string>({
        {"2027-01-15T08:00", "2027-01-15T07:00:00Z"},
        {"2027-07-15", "2027-07-14T22:00:00Z"},
        {"2027-01-15T08:00:00Z", "2027-01-15T08:00:00Z"},
        {"2027-01-15T08:00:00-05:30", "2027-01-15T13:30:00Z"},
        {"now+2days", "2027-01-17T12:00:00Z"},
        {"now+90", "2027-01-15T12:01:30Z"},
        {"09:00", "2027-01-16T08:00:00Z"},
        {"tomorrow", "2027-01-15T23:00:00Z"},
    }));
    CHECK(format_utc(parse_time(text, noon)) == expected);
    for (const char* bad :
         {"", "2027-02-30", "2027-03-28T02:30", "now+", "now+99999999999999999999", "soon"}) {
        CHECK_THROWS_AS(parse_time(bad, noon), Error);
    }
    unsetenv("TZ");
    tzset();
    CHECK(parse_duration("90") == 5400);
    CHECK(parse_duration("1:30") == 90);
    CHECK(parse_duration("21-0") == 21 * 86400);
    CHECK(parse_duration("7-01:02:03") == 7 * 86400 + 3723);
}

TEST_CASE("GRES strings of every release give the right GPUs") {
    for (const Names& row : fixture_rows("gres.tsv")) {
        CAPTURE(row);
        GpuCounts types;
        for (const auto& entry : split(row[4] == "none" ? "" : row[4])) {
            const Names parts = split(entry, "=");
            types[parts[0] == "-" ? "" : parts[0]] = std::stoi(parts[1]);
        }
        CHECK(parse_gpus(row[0]) == types);
        CHECK(total(parse_gpus(row[1])) == std::stoi(row[3]));
        CHECK(gpus_held_by_sharing(row[1]) == std::stoi(row[5]));
    }
}

TEST_CASE("GRES that are no GPUs are counted by name, and by type too") {
    const auto [text, counts] = GENERATE(table<std::string, OtherGres>({
        {"gpu:h100:4(S:0-1),nic:2", {{"nic", 2}}},
        {"gres:nic", {{"nic", 1}}},
        {"gres/nic:fast=2,gres/gpu:1", {{"nic", 2}, {"nic:fast", 2}}},
        {"nic:fast:1,nic:slow:2", {{"nic", 3}, {"nic:fast", 1}, {"nic:slow", 2}}},
        {"scratch:3T,bandwidth:2k", {{"scratch", std::int64_t{3} << 40}, {"bandwidth", 2048}}},
        {"gpu:(null):0(IDX:N/A),shard:(null):3(1/4,2/4),nic:0", {{"shard", 3}}},
        {"cpu=2,license/solver=1", {}},
        {"gres:none", {}},
        {"", {}},
    }));
    CAPTURE(text);
    CHECK(parse_other_gres(text) == counts);
    CHECK(parse_other_gres("lustre:no_consume:1").at("lustre") > 1'000'000);
}

TEST_CASE("the memory or CPUs for each GPU are read as every release writes them") {
    CHECK(amount_per_gpu(GENERATE("gpu:2000000", "gres:gpu:2000000", "gres/gpu:2000000",
                                  "gres/gpu=2000000")) == 2'000'000);
    CHECK(amount_per_gpu("") == 0);
}

TEST_CASE("cpu_first orders by GPUs, memory and CPUs, and equal nodes get equal weights") {
    const Inventory inventory{{"a", {8, 100, {{"h100", 1}}}},
                              {"b", {8, 900}},
                              {"c", {64, 100}},
                              {"d", {8, 100}},
                              {"e", {8, 100}}};
    CHECK(cpu_first_weights(inventory) ==
          ByNode<std::uint32_t>{{"a", 400}, {"b", 300}, {"c", 200}, {"d", 100}, {"e", 100}});
}

TEST_CASE("slurm.conf's node lines get their defaults") {
    const config::SlurmConf conf(config::parse_conf_lines(
        "nodename=default weight=7 Feature=a\nNodeName=n[1-2] \\\n Features=b,c # x\n", "s.conf"));
    CHECK(conf.find_node("n2")->weight() == 7);
    CHECK(conf.find_node("n2")->features() == Names{"b", "c"});
}

}  // namespace deciding
