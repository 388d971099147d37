#include "site/site.hpp"

#include <unistd.h>

#include <fmt/format.h>

#include <fstream>
#include <random>

#include "base/assert.hpp"
#include "config/paths.hpp"

namespace reserve::inline site {
namespace {

std::string mark_of_last_sync(const std::string& database) {
    std::string mark;
    std::ifstream(database + std::string(sync_lock_suffix)) >> mark;
    return mark;
}

}  // namespace

Site::Site(Cluster& slurm, Policy policy, std::string slurm_conf_path, Machine machine,
           ClusterCache* cache)
    : reader_(slurm),
      writer_(&slurm),
      own_cache_(cache != nullptr
                     ? nullptr
                     : std::make_unique<ClusterCache>(slurm, ClusterCache::Keep::nothing, machine)),
      cache_(cache != nullptr ? *cache : *own_cache_),
      policy_(std::move(policy)),
      slurm_conf_path_(std::move(slurm_conf_path)),
      machine_(std::move(machine)),
      viewer_(Viewer::unlimited()) {}

Site::Site(SlurmReader& slurm, ClusterCache& cache, Policy policy, std::string slurm_conf_path,
           Machine machine)
    : reader_(slurm),
      cache_(cache),
      policy_(std::move(policy)),
      slurm_conf_path_(std::move(slurm_conf_path)),
      machine_(std::move(machine)) {}

SlurmWriter& Site::change() {
    RESERVE_ASSERT(writer_ != nullptr);
    return *this;
}

// Each renews first, since a change may have been made even if its RPC fails.

void Site::update_job(JobId id, const JobUpdate& update) {
    renew({Part::jobs});
    writer_->update_job(id, update);
}

void Site::requeue(const Job& job, bool hold) {
    renew({Part::jobs});
    writer_->requeue(job, hold);
}

void Site::notify(JobId id, const std::string& message) {
    writer_->notify(id, message);
}

void Site::update_nodes(const NodeSet& nodes, const NodeUpdate& update) {
    renew({Part::nodes});
    writer_->update_nodes(nodes, update);
}

void Site::put_reservation(const NativeReservation& reservation, bool is_new) {
    renew({Part::reservations});
    writer_->put_reservation(reservation, is_new);
}

void Site::delete_reservation(const std::string& name) {
    renew({Part::reservations});
    writer_->delete_reservation(name);
}

std::shared_ptr<const Jobs> Site::current_jobs() {
    renew({Part::jobs});
    return view_.jobs();
}

void Site::reload_jobs() {
    cache_.forget_jobs();
    renew({Part::jobs});
}

void Site::expect_to_sync() {
    if (view_.has_fetched(Part::nodes) || view_.has_fetched(Part::reservations)) return;
    viewed_at_ = machine_.stopwatch();
    sync_mark_ = mark_of_last_sync(policy_.database);
    if (LockFile::is_taken(policy_.database, sync_lock_suffix)) sync_mark_.reset();
}

void Site::begin_sync(LockFile& sync_lock) {
    // On a full disk no sync leaves a mark.
    if (sync_mark_ != mark_of_last_sync(policy_.database) || sync_mark_ == "" ||
        machine_.stopwatch() - viewed_at_ >= std::chrono::seconds(2)) {
        renew({Part::nodes, Part::reservations});
        viewed_at_ = machine_.stopwatch();
    }
    renew({Part::partitions});  // which costs nothing unless they have changed
    sync_mark_ = fmt::format("{:x}", std::random_device()());
    try {
        sync_lock.replace_text(*sync_mark_);
    } catch (const Error&) {
        sync_mark_.reset();
    }
}

std::string Site::policy_path() const {
    return config::policy_path(slurm_conf_path_);
}

const config::SlurmConf* Site::slurm_conf() const {
    if (!slurm_conf_) slurm_conf_ = config::SlurmConf::read(slurm_conf_path_);
    return *slurm_conf_ ? &**slurm_conf_ : nullptr;
}

const Controller& Site::controller() const {
    if (no_answer_) throw Error(*no_answer_);
    try {
        return view_.controller();
    } catch (const Error& error) {
        no_answer_ = error;
        throw;
    }
}

bool Site::controller_answers() const try {
    if (!no_answer_) controller();
    return !no_answer_;
} catch (const Error&) {
    return false;
}

bool Site::accounting() const {
    if (controller_answers() || slurm_conf() == nullptr) return controller().accounting;
    return lower(slurm_conf()->value("AccountingStorageType")).ends_with("slurmdbd");
}

store::Owner Site::slurm_user() const {
    std::optional<config::UnixUser> user;
    std::string name;
    if (view_.has_fetched(Part::controller) || slurm_conf() == nullptr) {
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

bool Site::shows(const Job& job, const Snapshot& snapshot) const {
    if (!viewer_.is_limited || job.uid == viewer_.uid) return true;
    return viewer_.slurm_shows(job) && viewer_.knows_all(teams_of(job, snapshot));
}

bool Site::is_administrator() const {
    return !viewer_.is_limited &&
           reserve::is_administrator(geteuid(), [&] { return slurm_user().uid; });
}

void Site::require_administrator() const {
    if (!is_administrator()) throw not_an_administrator();
}

Error Site::not_an_administrator() const {
    return {ErrorKind::not_permitted,
            "only root and " + name_of(slurm_user().uid) + " (SlurmUser) may do this",
            "Run it with sudo."};
}

const Accounts& Site::accounts() const {
    if (!other_accounts_ && !controller().accounting) other_accounts_.emplace();
    return other_accounts_ ? *other_accounts_ : view_.accounts();
}

void Site::renew_accounts() const {
    if (cache_.keeps_accounts_privately() && !other_accounts_ && controller().accounting)
        other_accounts_ = view_.renewed({Part::accounts}).accounts();
}

void Site::use_only_accounts_of(const Job& job, bool with_others) {
    if (!controller().accounting) return;
    const std::string user = name_of(job.uid), own = lower(job.account);
    Accounts found;
    for (std::string name = own; !name.empty() && !found.parents.contains(name);) {
        Accounts one = reader_.account(name, user);
        found.of_user.merge(one.of_user);
        name = found.parents[name] = one.parents[name];
    }
    // Without this association, Slurm goes by the user's default one.
    const Names& partitions = job.needs.partitions;
    if (with_others ||
        found.chain(job.uid, own, partitions.empty() ? "" : partitions.front()).empty())
        found = reader_.accounts(user);
    if (found.parents.empty()) throw failure("slurmctld has no accounts from slurmdbd yet");
    other_accounts_ = std::move(found);
}

std::shared_ptr<store::Store> Site::kept_store(store::Connection::Use use) const {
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

std::shared_ptr<const State> Site::latest_state() const {
    const auto store = kept_store(store::Connection::Use::read);
    // Read before the state, so that a commit in between is seen next time.
    const auto revision = store->state_revision();
    if (!state_ || revision != state_revision_)
        state_ = std::make_shared<const State>(store->state());
    state_revision_ = revision;
    return state_;
}

std::shared_ptr<const Snapshot> Site::current_snapshot() const {
    const auto state = policy_.mode == Mode::off ? nullptr : latest_state();
    const auto nodes = view_.nodes();
    if (!snapshot_ || state != state_of_snapshot_ || snapshot_->cluster_nodes() != nodes->names)
        snapshot_ =
            std::make_shared<const Snapshot>(snapshot(state ? *state : State{}, nodes->names));
    state_of_snapshot_ = state;
    return snapshot_;
}

Snapshot Site::snapshot(State state, const NodeSet& nodes) const {
    if (!partitions_ && !policy_.overflow_partitions.empty() && controller_answers())
        partitions_ = partition_layout().partitions;
    return {policy_, std::move(state), nodes, accounting(),
            partitions_.value_or(Layout::NodesByName{})};
}

Layout Site::partition_layout() const {
    Layout layout;
    for (auto& partition : view_.partitions()) {
        layout.partitions_as_of = partition.as_of;
        if (!partition.has_alternate)
            layout.partitions[partition.name] = std::move(partition.nodes);
    }
    return layout;
}

Names Site::teams_of(const Job& job, const Snapshot& snapshot) const {
    return snapshot.teams_of(request_of(job, snapshot).identity);
}

Request Site::request_of(const Job& job, const Snapshot& snapshot) const {
    // A job that is only made up, to ask where its owner may run, is too long for nothing.
    const auto time_limit = job.id == 0 ? job.time_limit.value_or(0) : job.time_limit;
    return steering::make_request(
        snapshot,
        {job.uid, job.account, job.needs.partitions, job.qos, job.reservations, job.sharing,
         job.gave_no_qos, time_limit, job.cron},
        *this);
}

const QosTable& Site::qos_table() const {
    if (!qos_table_)
        qos_table_.emplace(view_.qos(), view_.partitions(), controller().enforces_limits);
    return *qos_table_;
}

steering::OwnerLookup::Association Site::association(uid_t uid, const std::string& account,
                                                     const std::string& partition,
                                                     bool with_qos) const {
    const Accounts::Association* found = accounts().find(uid, account, partition);
    if (found == nullptr && cache_.is_first_miss(uid, account)) {
        renew_accounts();
        found = accounts().find(uid, account, partition);
    }
    if (found == nullptr) return {};
    Association association{accounts().with_ancestors(found->account)};
    if (with_qos && controller_answers()) association.default_qos = {qos_table().default_of(found)};
    return association;
}

Names Site::accounts_among(uid_t uid, const Names& wanted) const {
    Names found;
    for (auto [each, last] = accounts().of_user.equal_range(uid); each != last; ++each) {
        for (auto& account : accounts().with_ancestors(each->second.account)) {
            if (std::ranges::binary_search(wanted, account)) found.push_back(std::move(account));
        }
    }
    return sorted_unique(std::move(found));
}

Time Site::max_time_of(const std::string& partition) const {
    if (!max_times_ && controller_answers()) {
        max_times_.emplace();
        for (const Partition& each : view_.partitions()) (*max_times_)[each.name] = each.max_time;
    }
    return max_times_ && max_times_->contains(partition) ? max_times_->at(partition) : forever;
}

bool Site::can_replace(const std::string& usual, const std::string& qos,
                       const Names& partitions) const {
    return controller_answers() && qos_table().can_replace(usual, qos, partitions);
}

bool Site::was_given(const std::string& qos) const {
    try {
        if (!given_qos_) given_qos_ = kept_store(store::Connection::Use::read)->given_qos();
    } catch (const Error&) {
        given_qos_.emplace();  // backing out, and a user's `why`, must work without the database
    }
    return contains(*given_qos_, qos);
}

Identity Site::unix_user(uid_t uid, bool with_groups) const {
    auto user = users_.get(uid, with_groups);
    return {.user = std::move(user.name), .groups = std::move(user.groups).value_or(Names{})};
}

}  // namespace reserve::inline site
