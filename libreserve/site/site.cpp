#include "site/site.hpp"

#include <unistd.h>

#include "config/paths.hpp"

namespace reserve::inline site {

Site::Site(Cluster& cluster, Policy policy, std::string slurm_conf_path, Machine machine)
    : cluster_(cluster),
      policy_(std::move(policy)),
      slurm_conf_path_(std::move(slurm_conf_path)),
      machine_(std::move(machine)),
      recent_(cluster, policy_.database, machine_.clock),
      users_(machine_.users) {}

std::string Site::policy_path() const {
    return config::policy_path(slurm_conf_path_);
}

const config::SlurmConf* Site::slurm_conf() {
    if (!slurm_conf_) slurm_conf_ = config::SlurmConf::read(slurm_conf_path_);
    return *slurm_conf_ ? &**slurm_conf_ : nullptr;
}

const Controller& Site::controller() {
    if (!controller_answers()) throw Error(*no_answer_);
    return *controller_;
}

bool Site::controller_answers() {
    if (controller_ || no_answer_) return controller_.has_value();
    try {
        controller_ = cluster_.controller();
    } catch (const Error& error) {
        no_answer_ = error;
    }
    return controller_.has_value();
}

bool Site::accounting() {
    if (controller_answers() || slurm_conf() == nullptr) return controller().accounting;
    return lower(slurm_conf()->value("AccountingStorageType")).ends_with("slurmdbd");
}

store::Owner Site::slurm_user() {
    std::optional<config::UnixUser> user;
    std::string name;
    if (controller_ || slurm_conf() == nullptr) {
        name = std::to_string(controller().slurm_user);
    } else {
        name = slurm_conf()->value("SlurmUser");
    }
    const auto number = name.empty() ? 0 : parse_count(name);
    user =
        number ? machine_.users.by_uid(static_cast<uid_t>(*number)) : machine_.users.by_name(name);
    if (!user) throw failure("SlurmUser " + quote(name) + " is not a user on this machine");
    return {user->uid, user->gid};
}

bool Site::shows(const Job& job, const Snapshot& snapshot) {
    if (!viewer_.is_limited || job.uid == viewer_.uid) return true;
    return viewer_.slurm_shows(job) && viewer_.knows_all(teams_of(job, snapshot));
}

bool Site::is_administrator() {
    return !viewer_.is_limited &&
           reserve::is_administrator(geteuid(), [&] { return slurm_user().uid; });
}

void Site::require_administrator() {
    if (!is_administrator()) throw not_an_administrator();
}

Error Site::not_an_administrator() {
    return {ErrorKind::not_permitted,
            "only root and " + name_of(slurm_user().uid) + " (SlurmUser) may do this",
            "Run it with sudo."};
}

const Accounts& Site::accounts() {
    if (accounts_) return *accounts_;
    if (!controller().accounting) return *(accounts_ = std::make_shared<const Accounts>());
    accounts_ = account_cache_ != nullptr ? account_cache_->get(cluster_, machine_, false)
                                          : std::make_shared<const Accounts>(cluster_.accounts(""));
    return *accounts_;
}

bool Site::renew_accounts() {
    if (account_cache_ == nullptr || !controller().accounting) return false;
    replaced_accounts_ = std::exchange(accounts_, account_cache_->get(cluster_, machine_, true));
    account_cache_ = nullptr;
    return true;
}

void Site::use_only_accounts_of(const Job& job) {
    if (!controller().accounting) return;
    const std::string user = name_of(job.uid), own = lower(job.account);
    Accounts found;
    for (std::string name = own; !name.empty() && !found.parents.contains(name);) {
        Accounts one = cluster_.account(name, user);
        found.of_user.merge(one.of_user);
        name = found.parents[name] = one.parents[name];
    }
    // Without this association, Slurm goes by the user's default one.
    const Names& partitions = job.needs.partitions;
    if (found.chain(job.uid, own, partitions.empty() ? "" : partitions.front()).empty())
        found = cluster_.accounts(user);
    if (found.parents.empty()) throw failure("slurmctld has no accounts from slurmdbd yet");
    accounts_ = std::make_shared<const Accounts>(std::move(found));
}

std::shared_ptr<store::Store> Site::kept_store(store::Connection::Use use) {
    const bool writes = use == store::Connection::Use::write;
    const auto inode = FileStamp::of(policy_.database).inode;
    if (!store_ || (writes && !store_writes_) || inode != store_inode_) {
        store_.reset();  // a writer may have to change the journal, which takes the file to itself
        store_ = std::make_shared<store::Store>(policy_.database, use);
        store_writes_ = writes;
        store_inode_ = inode;
    }
    return store_;
}

std::shared_ptr<const State> Site::latest_state() {
    const auto store = kept_store(store::Connection::Use::read);
    // Read before the state, so that a commit in between is seen next time.
    const auto revision = store->state_revision();
    if (!state_ || revision != state_revision_)
        state_ = std::make_shared<const State>(store->state_for_deciding());
    state_revision_ = revision;
    return state_;
}

std::shared_ptr<const Snapshot> Site::current_snapshot() {
    const auto state = policy_.mode == Mode::off ? nullptr : latest_state();
    const auto nodes = recent_.nodes();
    if (!snapshot_ || state != state_of_snapshot_ || snapshot_->cluster_nodes() != nodes->names)
        snapshot_ =
            std::make_shared<const Snapshot>(snapshot(state ? *state : State{}, nodes->names));
    state_of_snapshot_ = state;
    return snapshot_;
}

Snapshot Site::snapshot(State state, const NodeSet& nodes) {
    if (!partitions_ && !policy_.overflow_partitions.empty() && controller_answers())
        partitions_ = partition_layout().partitions;
    return {policy_, std::move(state), nodes, accounting(),
            partitions_.value_or(Layout::NodesByName{})};
}

Layout Site::partition_layout() {
    Layout layout;
    for (auto& partition : cluster_.partitions()) {
        layout.partitions_as_of = partition.as_of;
        if (!partition.has_alternate)
            layout.partitions[partition.name] = std::move(partition.nodes);
    }
    return layout;
}

Names Site::teams_of(const Job& job, const Snapshot& snapshot) {
    return snapshot.teams_of(request_of(job, snapshot).identity);
}

Request Site::request_of(const Job& job, const Snapshot& snapshot) {
    return steering::make_request(
        snapshot,
        {job.uid, job.account, job.needs.partitions, job.qos, job.reservations, job.sharing},
        *this);
}

/// Slurm has filled in a job's QOS by the time that we can see it.
steering::OwnerLookup::Association Site::association(uid_t uid, const std::string& account,
                                                     const std::string& partition,
                                                     bool /*with_qos*/) {
    Names chain = accounts().chain(uid, account, partition);
    if (chain.empty() && account_cache_ != nullptr && account_cache_->is_first_miss(uid, account) &&
        renew_accounts())
        chain = accounts().chain(uid, account, partition);
    return {std::move(chain)};
}

Identity Site::unix_user(uid_t uid, bool with_groups) {
    auto user = users_.get(uid, with_groups);
    return {.user = std::move(user.name), .groups = std::move(user.groups).value_or(Names{})};
}

bool watcher_is_running(const std::string& database, const Machine& machine) {
    if (FileStamp::of(database + std::string(watch_lock_suffix)).inode == 0) return false;
    LockFile file(database, watch_lock_suffix);
    return !machine.lock(file, LockFile::Kind::exclusive, std::chrono::milliseconds(50));
}

}  // namespace reserve::inline site
