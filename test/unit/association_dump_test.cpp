#include "config/association_dump.hpp"

#include "base/error.hpp"
#include "base/text_file.hpp"
#include "support/catch.hpp"

using namespace reserve;

namespace {

Associations dump_with(const std::string& lines) {
    return config::parse_association_dump("Cluster - lab\n" + lines + "\n", "d.cfg", "")
        .associations;
}

}  // namespace

TEST_CASE("ColdFront's and sacctmgr's dumps say who was given a QOS") {
    const std::string file = GENERATE("coldfront.cfg", "sacctmgr.cfg");
    const Associations dump =
        config::read_association_dump(FIXTURES "/condo/" + file, "LAB").associations;
    CHECK(dump.accounts_given({"beta"}) == Names{"geo", "optics"});
    CHECK(dump.accounts_given({"basalt"}) == Names{"geo"});
    CHECK(dump.accounts_given({"scavenger", "normal"}).empty());
    CHECK(dump.holds("optics-students", "beta"));
    CHECK(dump.holds("intro101", "scavenger"));
    CHECK_FALSE(dump.holds("intro101", "beta"));
}

TEST_CASE("a dump may give a QOS in many ways") {
    const std::string lines = GENERATE(
        "Account - 'geo':QOS='+beta'", "account-\"GEO\":qos+=Beta:", "Account - geo : QOS = beta",
        "Account - 'geo':QosLevel='normal, beta'", "Account - 'geo':QOS=beta:QOS=other",
        "Account - 'geo':QOS='+beta'\nAccount - 'geo':QOS='+other'",
        "Account - 'geo':Description='Bob's lab: #1, QOS=x':QOS='+beta' # bought in May",
        "Account - 'geo':GrpTRES=cpu=4:\\\n  QOS+=beta",
        "QOS - 'beta':Priority=1\nAccount - geo:QOS=beta",
        "Account - 'geo':QOS+=beta\nParent - 'geo'\nAccount - 'sub':QOS+=beta");
    CHECK(dump_with(lines).accounts_given({"beta"}) == Names{"geo"});
}

TEST_CASE("a QOS that is only mentioned, or is everyone's, is given to nobody") {
    const std::string lines = GENERATE(
        "Account - 'geo':DefaultQOS=beta", "Account - 'geo':QOS-=beta",
        "Account - 'geo':QOS='-beta'", "Account - 'geo':Description='x:QOS=beta'",
        "Account - 'geo' # :QOS=beta", "Account - 'root':QOS+=beta\nAccount - geo:QOS=beta");
    CHECK(dump_with(lines).accounts_given({"beta"}).empty());
}

TEST_CASE("a user may have a QOS that the account lacks") {
    const Associations dump = dump_with(
        "Account - geo:QOS+=basalt\nParent - geo\nUser - Carol:QOS='+beta,+basalt'\nUser - dave");
    CHECK(dump.users_given({"beta"}) == Names{"Carol"});
    CHECK(dump.users_given({"basalt"}).empty());
}

TEST_CASE("of several clusters in a dump, only ours is read") {
    const std::string text =
        "Cluster - a\nAccount - x:QOS+=q\nParent - x\nCluster - b\nAccount - y:QOS+=q\n";
    const Associations dump = config::parse_association_dump(text, "d.cfg", "b").associations;
    CHECK(dump.accounts_given({"q"}) == Names{"y"});
    CHECK(dump.accounts.at("y").parent == "root");
    CHECK_THROWS_WITH(config::parse_association_dump(text, "d.cfg", ""),
                      mentions("describes \"a, b\""));
    CHECK_THROWS_WITH(config::parse_association_dump(text, "d.cfg", "c"),
                      mentions("not the cluster"));
}

TEST_CASE("a bad dump is refused with its line") {
    const auto [lines, message] = GENERATE(table<std::string, std::string>({
        {"", "d.cfg:2: the dump is empty or cut off"},
        {"Acount - 'a'", "d.cfg:2: \"Acount\" is not a valid kind of line; did you mean Account?"},
        {"\nhello", "d.cfg:3: expected a line such as"},
        {"Account - 'a':QOS='+b", "d.cfg:2: a quote is not closed"},
        {"Account - 'a':QOS", "d.cfg:2: expected key=value"},
        {"Account - a QOS=b", "d.cfg:2: \"a QOS=b\" is not a name"},
        {"Account - ''", "d.cfg:2: a name is missing"},
        {"Account - a:QOS=\xe2\x80\x98+b\xe2\x80\x99", "is not a name"},
        {"Account - a:\\", "d.cfg:2: the dump is cut off after a backslash"},
        {"Parent - b\nAccount - a\nParent - a\nAccount - b", "d.cfg:5: account \"b\" is its own"},
        {"Account - " + std::string(config::max_dump_line_bytes, 'a'),
         "d.cfg:2: the line is over 64 KiB"},
    }));
    CHECK_THROWS_WITH(dump_with(lines), mentions(message));
    CHECK_THROWS_WITH(
        config::parse_association_dump("Cluster - lab\nAccount - a:QOS=be", "d.cfg", ""),
        mentions("d.cfg:2: the dump looks cut off"));
    CHECK_THROWS_WITH(config::parse_association_dump("", "d.cfg", ""), mentions("d.cfg is empty"));
    CHECK_THROWS_WITH(config::parse_association_dump("Account - a\n", "d.cfg", ""),
                      mentions("d.cfg:1: a Cluster line must come first"));
}

TEST_CASE("a ColdFront dump that is cut off at any byte is refused, or has lost no allocation") {
    const std::string whole =
        read_text_input(FIXTURES "/condo/coldfront.cfg", config::max_dump_bytes);
    int accepted = 0;
    for (std::size_t length = 0; length < whole.size(); ++length) {
        Associations dump;
        try {
            dump = config::parse_association_dump(whole.substr(0, length), "d.cfg", "lab")
                       .associations;
        } catch (const Error&) {
            continue;
        }
        ++accepted;
        CHECK(dump.accounts_given({"beta"}) == Names{"geo", "optics"});
    }
    CHECK(accepted > 0);
}

TEST_CASE("the users in ColdFront 2.0's export belong to the account above them") {
    const Associations dump =
        config::read_association_dump(FIXTURES "/condo/coldfront-2.cfg", "lab").associations;
    Names users;
    for (const auto& each : dump.users) users.push_back(each.name + " " + each.account);
    CHECK(users == Names{"root root", "bob optics-students", "alice optics", "carol geo"});
    CHECK(dump.is_under("optics-students", "optics"));
    CHECK(dump.accounts_given({"beta"}) == Names{"optics"});
    CHECK(dump.users_given({"basalt"}) == Names{"carol"});
    // As sacctmgr reads it, where a Parent line shows that the file is not of that kind.
    CHECK(dump_with("Parent - root\nAccount - a\nUser - ann\nParent - a\nUser - bob")
              .users.front()
              .account == "root");
}
