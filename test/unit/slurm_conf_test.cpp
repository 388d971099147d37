// What Slurm reads, we read, and what we write, Slurm reads the same.
#include "config/slurm_conf.hpp"

#include <fmt/format.h>
#include <rapidcheck.h>

#include "config/partition_features.hpp"
#include "config/plugstack.hpp"
#include "lists/node_list.hpp"
#include "unit/slurms_parser.hpp"
#include "unit/world_support.hpp"

namespace reserve::sim::conf_syntax {

using slurms_parser::Line;

std::string one_of(const Names& choices) {
    return *rc::gen::resize(100, rc::gen::elementOf(choices));
}

int up_to(int most) {
    return *rc::gen::resize(100, rc::gen::inRange(0, most + 1));
}

std::string some_value() {
    const bool is_quoted = up_to(1) == 1;
    std::string text;
    for (int pieces = 1 + up_to(3); pieces > 0; --pieces) {
        text += one_of({"a", "b7", "\\", "\\\\", "\\#", "#", "=", "\"", "\\\"", "'", ",", "é",
                        "\\\n", is_quoted ? " " : "c", is_quoted ? "\t" : "-"});
    }
    return is_quoted ? '"' + text + '"' : text;
}

std::string some_weight() {
    return one_of({"0", "7", "017", "08", "0x1F", "2k", "2K", "+3", "-1", "INFINITE", "unlimited",
                   "\"5\"", "\"\"", "4294967294", "4294967295", "4294967296", "4194304k", "1m"});
}

/// A line for each name, in any of the ways that Slurm's syntax allows, and in some that it does
/// not.
std::string some_conf(const Names& names) {
    std::string text;
    for (const auto& name : names) {
        text += one_of({"NodeName=", " nodename = ", "\n# a note \\\nNODENAME="}) + name;
        for (int settings = up_to(3); settings > 0; --settings) {
            const std::string key = one_of({"Reason", "reason", "Gres", "Weight"});
            text += one_of({" ", " ", "\t", "\f", " \\\n", " \\ # why\n  ", " \\\r\n"}) + key +
                    one_of({"=", "=", " = ", "+="}) +
                    (key == "Weight" ? some_weight() : some_value());
        }
        text += one_of({"\n", "\n", "\r\n", " # note\n", " \\\n\n"});
    }
    return text;
}

/// Slurm applies the DEFAULT lines, and caps the weight, after its parser.
std::vector<Line> in_effect(const std::vector<Line>& lines) {
    std::vector<Line> nodes;
    Line defaults{{"Weight", "1"}};
    for (Line line : lines) {
        line.insert(defaults.begin(), defaults.end());
        if (line["Weight"] == "4294967295") line["Weight"] = "4294967294";
        if (line["NodeName"] == "DEFAULT") {
            defaults = line;
        } else {
            nodes.push_back(line);
        }
    }
    return nodes;
}

std::vector<Line> as_we_read(const std::string& path) {
    std::vector<Line> nodes;
    const config::SlurmConf conf(
        config::read_conf_file(path).value_or(std::vector<config::ConfLine>{}));
    for (const auto& node : conf.node_lines()) {
        Line& line = nodes.emplace_back(Line{{"Weight", std::to_string(node.weight())}});
        for (const char* key : {"NodeName", "Reason", "Gres"}) {
            if (const auto value = node.line.find(key)) line[key] = *value;
        }
    }
    return nodes;
}

std::string exported(World& world, const std::string& conf_path) {
    std::string text;
    world.run([&](Site& simulated) {
        Site site(simulated.ask(), simulated.cache(), simulated.policy(), conf_path,
                  simulated.machine());
        text = lists::node_lines(site);
    });
    return text;
}

/// rapidcheck's usual number of cases would miss the rarer pairs of pieces.
template <class Property>
bool holds_often(int rounds, const Property& property) {
    return rc::check([&] {
        for (int round = 0; round < rounds; ++round) property();
    });
}

TEST_CASE("whatever slurm.conf Slurm's parser accepts, we read the same") {
    const Scratch scratch("/dev/shm");
    int accepted = 0;
    CHECK(holds_often(10, [&] {
        const std::string text = some_conf(split(one_of({"n1", "n1", "DEFAULT,DEFAULT,n1"})));
        const auto path = scratch.write("slurm.conf", text);
        const auto theirs = slurms_parser::read(path);
        // A continued line may have swallowed the node's.
        if (!theirs || in_effect(*theirs).size() != 1) return;
        if (in_effect(*theirs).front()["NodeName"] != "n1") return;
        ++accepted;
        RC_LOG() << text;
        RC_ASSERT(as_we_read(path) == in_effect(*theirs));
    }));
    CHECK(accepted > 300);
}

TEST_CASE("Slurm's parser reads the exported NodeName lines as it read the site's own") {
    const Scratch scratch("/dev/shm");
    World world;
    int compared = 0;
    CHECK(holds_often(4, [&] {
        const auto path = scratch.write("slurm.conf", some_conf({"DEFAULT", "n1"}));
        const auto before = slurms_parser::read(path);
        if (!before || before->size() != 2) return;
        std::string text;
        const std::string refusal = refusal_of([&] { text = exported(world, path); });
        if (refusal.find("a quote is not closed") != std::string::npos) return;
        ++compared;
        const auto after = slurms_parser::read(scratch.write("nodes.conf", text));
        RC_ASSERT(after.has_value());
        RC_ASSERT(in_effect(*after) == in_effect(*before));
    }));
    CHECK(compared > 100);
}

TEST_CASE("a # ends the line even inside quotes, for Slurm as for us") {
    const Scratch scratch;
    const auto [written, reason, weight] = GENERATE(table<std::string, std::string, std::string>({
        {R"(Reason="ticket #4711" Weight=5)", "\"ticket", "1"},
        {R"(Reason="ticket \#4711" Weight=5)", "ticket #4711", "5"},
        {R"(Reason=C:\\temp\x Weight=0x10)", "C:\\tempx", "16"},
    }));
    const auto path = scratch.write("slurm.conf", "NodeName=n1 " + written + "\n");
    const std::vector<Line> expected{{{"NodeName", "n1"}, {"Reason", reason}, {"Weight", weight}}};
    CHECK(in_effect(slurms_parser::read(path).value_or(std::vector<Line>{})) == expected);
    CHECK(as_we_read(path) == expected);
}

TEST_CASE("a quote that a # cuts off after several words is refused, by Slurm as by us") {
    const Scratch scratch;
    const auto path = scratch.write("slurm.conf", "NodeName=n1 Reason=\"see ticket #4711\"\n");
    CHECK_FALSE(slurms_parser::read(path).has_value());
    CHECK_THAT(refusal_of([&] { as_we_read(path); }), mentions("slurm.conf:1") && mentions("\\#"));
}

TEST_CASE("export keeps an infinite weight, a backslash and a #") {
    const Scratch scratch;
    World world;
    const std::string line = R"(NodeName=n1 Reason="a\\b \#1" Weight=INFINITE)";
    CHECK_THAT(exported(world, scratch.write("slurm.conf", line)),
               mentions("\n" + line + " Features=unreserved\n"));
}

TEST_CASE("Feature beats Features, as in Slurm, but a line beats any default") {
    const config::SlurmConf conf(config::parse_conf_lines(
        "NodeName=DEFAULT Feature=a\nNodeName=DEFAULT Features=b\n"
        "NodeName=n1\nNodeName=n2 Features=c\nNodeName=n3 Feature=d Features=e\n",
        "s.conf"));
    Names features;
    for (const auto& line : conf.node_lines()) features.push_back(join(line.features()));
    CHECK(features == Names{"a", "c", "d"});
}

TEST_CASE("a nested Include is found where any release looks for it") {
    const Scratch scratch;
    scratch.write("lab/lab.conf", "Include top.conf\nInclude near.conf\n");
    scratch.write("top.conf", "NodeName=n1\n");
    scratch.write("lab/near.conf", "NodeName=n2\n");
    CHECK(as_we_read(scratch.write("slurm.conf", "ClusterName=Lab\nInclude %c/%c.conf\n")).size() ==
          2);
}

TEST_CASE("the features that pick a partition's nodes are found, however it names them") {
    const config::SlurmConf conf(config::parse_conf_lines(
        "NodeSet=set1 Feature=fast\nNodeSet=set2 Nodes=feature{ssd}\nNodeSet=unused Feature=x\n"
        "PartitionName=DEFAULT Nodes=n[1,3],set[1-2]\nPartitionName=a\n"
        "PartitionName=b Nodes=switch{s1},feature{team-vision}\nPartitionName=c Nodes=ALL\n",
        "s.conf"));
    Names found;
    for (const auto& each : config::partition_features(conf))
        found.push_back(fmt::format("{} {} {}", each.partition, each.feature, each.place));
    CHECK(found == Names{"a fast s.conf:1", "a ssd s.conf:2", "b team-vision s.conf:6"});
}

TEST_CASE("plugstack.conf is read with its includes, each relative to the file that names it") {
    const Scratch scratch;
    scratch.write("d/a.conf", "optional /x/a.so\ninclude b.more\n");
    scratch.write("d/b.more", "\n  required\tb.so mode=warn\n# required c.so\n");
    const auto entries =
        config::read_plugstack(scratch.write("plugstack.conf", "include d/*.conf # all\n"));
    REQUIRE(entries.size() == 2);
    CHECK((entries[0].file == "/x/a.so" && !entries[0].is_required));
    CHECK((entries[1].file == "b.so" && entries[1].is_required));
    CHECK(entries[1].place == scratch.path("d/b.more:2"));
    CHECK_THROWS_WITH(config::read_plugstack(scratch.write("loop.conf", "include loop.conf")),
                      mentions("levels"));
}

}  // namespace reserve::sim::conf_syntax
