#include "simulation/oracle.hpp"

#include "simulation/people.hpp"

namespace reserve::sim {

void Oracle::observe(const std::string& database, const Setup& setup, Time now) {
    const Connection connection(database, Connection::Use::read);
    Era era{now, setup};
    for (auto rows = connection.prepare("SELECT node, team, starts, ends, lend FROM bookings");
         rows.next();)
        era.bookings.push_back({rows.text(0), rows.text(1), rows.integer(2),
                                rows.optional_integer(3).value_or(forever), rows.integer(4) != 0});
    for (auto rows =
             connection.prepare("SELECT name, accounts, groups, users, overflow FROM teams");
         rows.next();)
        era.teams[rows.text(0)] = {split(rows.text(1), "\n"), split(rows.text(2), "\n"),
                                   split(rows.text(3), "\n"), rows.integer(4) != 0};
    eras_.push_back(std::move(era));
}

std::size_t Oracle::era_at(Time moment) const {
    std::size_t first = era();
    while (first > 0 && eras_[first].since >= moment) --first;
    return first;
}

bool Oracle::Era::is_in(const std::string& team, const Job& job) const {
    const Person& owner = person(job.uid);
    Members members = teams.contains(team) ? teams.at(team) : Members{};
    if (members.accounts.size() + members.groups.size() + members.users.size() == 0)
        (setup.accounting ? members.accounts : members.groups) = {team};
    return contains(members.users, owner.user.name) || contains(members.accounts, job.account) ||
           (job.account == "lab" && contains(members.accounts, "vision")) ||
           std::ranges::any_of(owner.groups,
                               [&](const auto& group) { return contains(members.groups, group); });
}

const Oracle::Row* Oracle::Era::row_of(const std::string& node, Time moment) const {
    for (const Row& row : bookings) {
        if (row.node == node && node != setup.always_shared && row.starts <= moment &&
            moment < row.ends)
            return &row;
    }
    return nullptr;
}

bool Oracle::Era::allows(const JobRecord& record, const Slurm& slurm, const std::string& node,
                         Time moment) const {
    const Job& job = record.job;
    if (node == record.asked.exclude ||
        !contains(slurm.nodes.find(node)->traits.partitions, job.needs.partitions.front()))
        return false;
    bool holds_nodes = false, overflows = false;
    for (const Row& row : bookings) {
        if (row_of(row.node, moment) != &row || !is_in(row.team, job)) continue;
        holds_nodes = true;
        overflows |= teams.contains(row.team) && teams.at(row.team).overflow;
    }
    const bool scavenges = job.needs.partitions.front() == "scavenger";
    if (!holds_nodes && !scavenges && setup.deny) return false;
    if (const Row* row = row_of(node, moment))
        return is_in(row->team, job) || (scavenges && row->lend);
    return node == setup.always_shared || !holds_nodes || overflows || scavenges;
}

NodeSet Oracle::allowed(const JobRecord& record, const Slurm& slurm, Time now) const {
    Names names = slurm.nodes.names.names();
    std::erase_if(names,
                  [&](const auto& node) { return !eras_.back().allows(record, slurm, node, now); });
    return NodeSet(names);
}

bool Oracle::was_allowed(const JobRecord& record, const Slurm& slurm, std::size_t era, Time first,
                         Time now) const {
    const NodeSet given = NodeSet::parse(record.job.nodes);
    for (; era < eras_.size(); ++era) {
        const Time last = era + 1 < eras_.size() ? eras_[era + 1].since : now;
        for (Time moment = std::max(first, eras_[era].since); moment <= last; ++moment) {
            if (std::ranges::all_of(given, [&](const auto& node) {
                    return eras_[era].allows(record, slurm, node, moment);
                }))
                return true;
        }
    }
    return false;
}

std::string Oracle::holder(const std::string& node, Time now) const {
    const Row* row = eras_.back().row_of(node, now);
    return row == nullptr ? "" : row->team;
}

Time Oracle::next_boundary(Time moment) const {
    Time next = forever;
    for (const Row& row : eras_.back().bookings) {
        for (const Time each : {row.starts, row.ends})
            next = each > moment ? std::min(next, each) : next;
    }
    return next;
}

}  // namespace reserve::sim
