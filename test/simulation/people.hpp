#pragma once

#include "cluster/cluster.hpp"
#include "config/unix_users.hpp"

namespace reserve::sim {

/// alice and bob are in vision, carol in speech, dave in guests, and erin in vision and speech.
/// Each is both a group and an account, but bob's account is lab, which lies under vision.
struct Person {
    config::UnixUser user;
    Names groups, accounts;  ///< the default account first
};

const std::vector<Person>& people();
const Person& person(const std::string& name);
const Person& person(uid_t uid);

/// With root, who is SlurmUser.
config::Directory directory_of_people();
Accounts accounts_of_people();

}  // namespace reserve::sim
