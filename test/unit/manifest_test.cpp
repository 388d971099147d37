#include "condo_support.hpp"
#include "model/booking_edits.hpp"
#include "support/scratch.hpp"

using namespace condo;

TEST_CASE("the example manifest applies") {
    State state;
    const config::Manifest example =
        config::read_manifest(FIXTURES "/../../etc/manifest.yaml.example");
    CHECK(edits::apply_manifest(state, example, {.prune = true}, lab_checks(), today).empty());
    const std::string vision =
        R"({team: vision, nodes: "gpu[1-2]", start: "2037-01-01T08:00:00Z", )"
        R"(end: "2037-01-15T08:00:00Z", lend: false, running: requeue, )"
        R"(replace_down: true, reason: INC-2231})";
    CHECK(entries_of(state) == Names{"{name: beta, accounts: [geo, optics], leads: [alice], "
                                     "overflow: true, own_qos: none, node_access: single_user}",
                                     R"({team: beta, nodes: "gpu[3-4]", keep_idle: 1})", vision,
                                     R"({nodes: "cpu[1-2]", weight: 10, features: [fast]})"});
}

TEST_CASE("a manifest reads the same however it was saved") {
    const std::string text = GENERATE(
        "\xef\xbb\xbfversion: 1\r\n\r\nreservations:\r\n  - team: vision\r\n    nodes: "
        "gpu[1,3]\r\n",
        "---\nReservations:\n- {Team: Vision, NODES: [gpu3, gpu1], lend: Yes, end: ~}\n...\n",
        R"({"version": 1, "reservations": [{"team": "vision", "nodes": "gpu1,gpu3", "end": null}]})",
        "reservations:\n- &one {team: vision, nodes: 'gpu[1,3]'}\n- *one\n");
    const Scratch scratch;
    State state;
    edits::apply_manifest(state, config::read_manifest(scratch.write("m.yaml", text)), {true},
                          lab_checks(), today);
    CHECK(entries_of(state) == Names{R"({team: vision, nodes: "gpu[1,3]"})"});
}

TEST_CASE("a bad manifest is refused with its line") {
    const auto [text, message] = GENERATE(table<std::string, std::string>({
        {"", "m.yaml:1: the manifest is empty"},
        {"# soon\nversion: 1\nreservations:\n", "the manifest is empty"},
        {"version: 2\nteams: []\n", "m.yaml:1: \"2\" is not a valid version"},
        {"\nresrvations: []\n", "m.yaml:2: \"resrvations\" is not a valid key; did you mean res"},
        {"teams: vision\n", "m.yaml:1: teams must be a list"},
        {"teams:\n- {name: a}\n- {name: A}\n", "m.yaml:3: team A is listed at m.yaml:2"},
        {"teams:\n- {name: 'a b'}\n", "m.yaml:2: \"a b\" cannot name a team"},
        {"teams:\n- {overflow: true}\n", "m.yaml:2: this team has no name"},
        {"teams:\n- {name: a, users: [\"x\\ny\"]}\n", "m.yaml:2: \"x\\x0ay\" is not a name"},
        {"source: a\nteams:\n- {name: a, source: b}\n", "m.yaml:3: an entry cannot have a source"},
        {"reservations:\n- team: a\n", "m.yaml:2: this reservation has no nodes"},
        {"reservations:\n- nodes: a\n", "m.yaml:2: this reservation has no team"},
        {"reservations:\n- team: a\n  nodes: n[2-1]\n", "m.yaml:3: bad host list"},
        {"reservations:\n- team: a\n  end: now+2days\n", "m.yaml:3: \"now+2days\" is not a date"},
        {"reservations:\n- team: a\n  end: 01/02/2028\n", "m.yaml:3: \"01/02/2028\" is not a date"},
        {"reservations:\n- {team: a, nodes: n, start: 2030-01-02, end: 2030-01-01}\n",
         "m.yaml:2: the end is not after the start"},
        {"nodes:\n- {nodes: n}\n", "m.yaml:2: this entry has no weight or features"},
        {"nodes:\n- {nodes: n, weight: -1}\n", "m.yaml:2: "},
        {"nodes:\n- {nodes: n, features: [team-a]}\n", "m.yaml:2: the feature team-a follows"},
        {"teams: " + std::string(100, '[') + std::string(100, ']'), "nested over 16 levels"},
        {"\nteams: " + std::string(1'000'000, '['), "m.yaml:2: nested over 16 levels"},
        {"nodes:\n- &a {nodes: 'n[1-200000]', weight: 1}\n- *a\n- *a\n", "names over 524288 nodes"},
    }));
    CHECK_THROWS_WITH(config::parse_manifest(text, "m.yaml"), mentions(message));
}

TEST_CASE("a manifest that is too large, or grows through aliases, is refused") {
    std::string text = "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n";
    for (char level = '1'; level <= '9'; ++level) {
        const std::string alias{'*', 'a', static_cast<char>(level - 1)};
        text += std::string{'a', level, ':', ' ', '&', 'a', level, ' ', '['};
        text += join(Names(10, alias), ", ") + "]\n";
    }
    CHECK_THROWS_WITH(config::parse_manifest(text, "m.yaml"), mentions("with aliases written out"));
    const Scratch scratch;
    CHECK_THROWS_WITH(config::read_manifest(
                          scratch.write("big", std::string(config::max_manifest_bytes + 1, '#'))),
                      mentions("over the limit of 4096 KiB"));
}

TEST_CASE("an export that is cut off at any byte is refused") {
    const State state = state_from(
        "teams: [{name: beta, accounts: [geo]}]\nnodes: [{nodes: cpu1, weight: 10}]\n"
        "reservations: [{team: beta, nodes: gpu1}, {team: vision, nodes: gpu2}]\n");
    const std::string whole = config::write_manifest(config::manifest_of(state, today));
    for (std::size_t length = 0; length + 1 < whole.size(); ++length) {
        CAPTURE(length);
        CHECK_THROWS_AS(config::parse_manifest(whole.substr(0, length), "m.yaml"), Error);
    }
    CHECK(state_from(whole) == state);
}

TEST_CASE("any reason survives an export, as text") {
    const std::string reason =
        GENERATE(as<std::string>{}, "no", "007", "~", " a: b # c ", "\"}\n- {team: x", "tab\there",
                 "caf\xc3\xa9\xc2\xa0\xf0\x9f\x9a\x80", "back\\slash", "# end of manifest");
    State state;
    book(state, {.team = "vision", .nodes = NodeSet({"gpu1"}), .reason = reason}, today);
    const Scratch scratch;
    const auto path =
        scratch.write("m.yaml", config::write_manifest(config::manifest_of(state, today)));
    State copy;
    edits::apply_manifest(copy, config::read_manifest(path), {}, lab_checks(), today);
    CHECK(copy == state);
}

TEST_CASE("a reason that is not text is escaped in an export, which still changes nothing") {
    const std::string reason = GENERATE(as<std::string>{}, "\x1b[2J", "latin \xe9", "\xef\xbf\xbf",
                                        std::string(1000, '\x7f'));
    State state;
    book(state, {.team = "vision", .nodes = NodeSet({"gpu1"}), .reason = reason}, today);
    const std::string text = config::write_manifest(config::manifest_of(state, today));
    for (const auto& line : split(text, "\n")) CHECK(printable(line) == line);
    State again = state;
    apply_text(again, text, {.prune = true});
    CHECK(again == state);
}

TEST_CASE("an export quotes names that YAML would take for something else") {
    State state;
    state.teams["no"] = {.accounts = {"007", "null"}};
    CHECK(entries_of(state) == Names{R"({name: "no", accounts: ["007", "null"]})"});
}
