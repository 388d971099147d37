#include "simulation/people.hpp"

#include <algorithm>
#include <stdexcept>

namespace reserve::sim {

namespace {

template <class Test>
std::optional<config::UnixUser> user_where(Test test) {
    if (const config::UnixUser root{"root"}; test(root)) return root;
    const auto found = std::ranges::find_if(people(), test, &Person::user);
    return found == people().end() ? std::nullopt : std::optional(found->user);
}

/// It is nobody's primary group.
std::optional<config::UnixGroup> group_named(const std::string& name) {
    config::UnixGroup group{.gid = 1};
    for (const Person& each : people()) {
        if (contains(each.groups, name)) group.members.push_back(each.user.name);
    }
    return group.members.empty() ? std::nullopt : std::optional(group);
}

}  // namespace

const std::vector<Person>& people() {
    static const std::vector<Person> all{
        {{"alice", 7101}, {"vision"}, {"vision"}},
        {{"bob", 7102}, {"vision"}, {"lab"}},
        {{"carol", 7103}, {"speech"}, {"speech"}},
        {{"dave", 7104}, {"guests"}, {"guests"}},
        {{"erin", 7105}, {"vision", "speech"}, {"vision", "speech"}}};
    return all;
}

const Person& person(const std::string& name) {
    return person(directory_of_people().by_name(name).value().uid);
}

const Person& person(uid_t uid) {
    return people().at(uid - people().front().user.uid);
}

config::Directory directory_of_people() {
    return {[](uid_t uid) {
                return user_where([&](const config::UnixUser& each) { return each.uid == uid; });
            },
            [](const std::string& name) {
                return user_where([&](const config::UnixUser& each) { return each.name == name; });
            },
            [](const config::UnixUser& user) {
                return user.uid == 0 ? Names{"root"} : person(user.uid).groups;
            },
            [](const std::string& name) {
                return contains({"vision", "speech", "guests"}, name);
            },
            group_named,
            [] {
                std::vector<config::UnixUser> users;
                for (const Person& each : people()) users.push_back(each.user);
                return users;
            }};
}

Accounts accounts_of_people() {
    Accounts accounts{{},
                      {{"root", ""},
                       {"vision", "root"},
                       {"speech", "root"},
                       {"guests", "root"},
                       {"lab", "vision"}}};
    for (const Person& each : people()) {
        for (const auto& name : each.accounts)
            accounts.of_user.insert({each.user.uid, {name, "", name == each.accounts.front()}});
    }
    return accounts;
}

}  // namespace reserve::sim
