#include "cluster/libslurm/records.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <slurm/slurmdb.h>

#include <array>
#include <span>

#include "slurm/job_fields.hpp"

// libslurm exports these, but its headers do not declare them.
extern "C" {
std::int64_t slurm_bit_size(bitstr_t* bitmap);
int slurm_bit_test(bitstr_t* bitmap, std::int64_t bit);
}

namespace reserve::slurm {
namespace {

constexpr std::array<std::pair<std::uint64_t, const char*>, 15> reservation_flags{{
    {RESERVE_FLAG_MAINT, "MAINT"},
    {RESERVE_FLAG_HOURLY, "HOURLY"},
    {RESERVE_FLAG_DAILY, "DAILY"},
    {RESERVE_FLAG_WEEKLY, "WEEKLY"},
    {RESERVE_FLAG_WEEKDAY, "WEEKDAY"},
    {RESERVE_FLAG_WEEKEND, "WEEKEND"},
    {RESERVE_FLAG_TIME_FLOAT, "TIME_FLOAT"},
    {RESERVE_FLAG_REPLACE, "REPLACE"},
    {RESERVE_FLAG_IGN_JOBS, "IGNORE_JOBS"},
    {RESERVE_FLAG_OVERLAP, "OVERLAP"},
    {RESERVE_FLAG_FLEX, "FLEX"},
    {RESERVE_FLAG_MAGNETIC, "MAGNETIC"},
    {RESERVE_FLAG_ANY_NODES, "ANY_NODES"},
    {RESERVE_FLAG_REPLACE_DOWN, "REPLACE_DOWN"},
    {RESERVE_FLAG_PURGE_COMP, "PURGE_COMP"},
}};

constexpr std::uint16_t enforce_associations = 1, enforce_limits = 2;  // not in the public headers

constexpr std::uint32_t blocking_flags =
    NODE_STATE_DRAIN | NODE_STATE_FAIL | NODE_STATE_NO_RESPOND | NODE_STATE_MAINT |
    NODE_STATE_REBOOT_ISSUED | NODE_STATE_POWERING_DOWN | NODE_STATE_INVALID_REG;

std::string state_name(std::uint32_t state, const Node& node) {
    const auto base = state & NODE_STATE_BASE;
    const bool busy = node.cpus_used > 0;
    if (base == NODE_STATE_FUTURE) return "future";
    if (base == NODE_STATE_DOWN) return "down";
    if ((state & NODE_STATE_DRAIN) != 0) return busy ? "draining" : "drained";
    if ((state & NODE_STATE_FAIL) != 0) return "failing";
    if ((state & NODE_STATE_MAINT) != 0) return "maint";
    if ((state & NODE_STATE_REBOOT_ISSUED) != 0) return "rebooting";
    if ((state & NODE_STATE_POWERING_UP) != 0) return "powering_up";
    if ((state & NODE_STATE_POWERING_DOWN) != 0) return "powering_down";
    if (node.asleep) return "powered_down";
    if ((state & NODE_STATE_NO_RESPOND) != 0) return "not_responding";
    if (base == NODE_STATE_UNKNOWN) return "unknown";
    if (busy) return node.cpus_used < node.traits.cpus ? "mixed" : "allocated";
    return (state & NODE_STATE_COMPLETING) != 0 ? "completing" : "idle";
}

Node to_node(const node_info_t& info) {
    const NodeLoad load = load_of(info);
    const auto state = info.node_state, base = state & NODE_STATE_BASE;
    Node node{.name = info.name,
              .traits = {info.cpus_efctv, static_cast<std::int64_t>(info.real_memory),
                         parse_gpus(or_empty(info.gres)), split(or_empty(info.features))},
              .active_features = split(or_empty(info.features_act)),
              .weight = info.weight,
              .reason = std::string(or_empty(info.reason)),
              .asleep = (state & NODE_STATE_POWERED_DOWN) != 0,
              .cpus_used = load.cpus};
    node.withdrawn =
        base == NODE_STATE_DOWN || base == NODE_STATE_FUTURE || (state & NODE_STATE_DRAIN) != 0;
    // Slurm allocates a node that is powering up, though it does not respond yet.
    const std::uint32_t excused = (state & NODE_STATE_POWERING_UP) != 0 ? NODE_STATE_NO_RESPOND : 0;
    const bool is_unhindered = !node.withdrawn && (state & blocking_flags & ~excused) == 0;
    node.in_service = is_unhindered && (base != NODE_STATE_UNKNOWN || node.asleep);
    node.is_awaited = is_unhindered && !node.in_service;
    constexpr std::uint32_t planned =
        NODE_STATE_MAINT | NODE_STATE_REBOOT_REQUESTED | NODE_STATE_REBOOT_ISSUED;
    node.is_broken = (node.withdrawn || (state & NODE_STATE_FAIL) != 0) && (state & planned) == 0;
    node.state = state_name(state, node);
    if (info.owner != NO_VAL) node.only_for = info.owner;

    const int gpus = total(node.traits.gpus);
    const auto used = or_empty(info.gres_used);
    node.gpus_used = std::min(gpus, total(parse_gpus(used)) + gpus_held_by_sharing(used));
    node.gpus_in_use = parse_gpus(used);
    if (node.traits.gpus.size() == 1) {  // the only case in which the type of a shared GPU is plain
        node.gpus_in_use = {{node.traits.gpus.begin()->first, node.gpus_used}};
    }
    node.responds = (state & NODE_STATE_NO_RESPOND & ~excused) == 0 || node.asleep;
    node.release = or_empty(info.version);
    node.last_busy = info.last_busy;
    node.memory_used_mb = static_cast<std::int64_t>(load.memory_mb);
    node.memory_kept_mb = static_cast<std::int64_t>(info.mem_spec_limit);
    node.completing = (state & NODE_STATE_COMPLETING) != 0;
    node.in_reservation = (state & NODE_STATE_RES) != 0;
    node.cpus_per_core = std::max(1, info.cpus / std::max(1, info.sockets * info.cores));
    const bool has_room =
        load.cpus < node.traits.cpus &&
        (load.memory_mb == 0 || load.memory_mb + info.mem_spec_limit < info.real_memory);
    if (node.in_service && has_room) {
        node.gpus_free =
            std::max(0, gpus - node.gpus_used - total(parse_gpus(or_empty(info.gres_drain))));
    }
    return node;
}

std::string label_of(const job_info_t& job) {
    if (job.het_job_id != 0) return fmt::format("{}+{}", job.het_job_id, job.het_job_offset);
    if (job.array_task_str != nullptr) {
        return fmt::format("{}_[{}]", job.array_job_id, job.array_task_str);
    }
    if (job.array_task_id != NO_VAL)
        return fmt::format("{}_{}", job.array_job_id, job.array_task_id);
    return std::to_string(job.job_id);
}

Job::Stage stage_of(const job_info_t& job) {
    switch (job.job_state & JOB_STATE_BASE) {
        case JOB_PENDING: return Job::Stage::queued;
        case JOB_RUNNING:
        case JOB_SUSPENDED: return Job::Stage::running;
        default: return Job::Stage::over;
    }
}

ArrayPart array_part_of(const job_info_t& info) {
    ArrayPart part{.id = info.array_job_id, .most_running = info.array_max_tasks};
    if (part.id == 0) return part;
    if (info.array_task_id != NO_VAL) part.tasks.push_back(info.array_task_id);
    bitstr_t* waiting = info.array_bitmap;
    const std::int64_t size = waiting != nullptr ? slurm_bit_size(waiting) : 0;
    for (std::uint32_t task = 0; task < size && part.tasks.size() < ArrayPart::most_tasks_named;
         ++task) {
        if (slurm_bit_test(waiting, task) != 0) part.tasks.push_back(task);
    }
    return part;
}

Job to_job(const job_info_t& info) {
    Job job{.id = info.job_id,
            .leader = info.het_job_id,
            .label = label_of(info),
            .stage = stage_of(info),
            .uid = info.user_id,
            .account = std::string(or_empty(info.account)),
            .qos = split(or_empty(info.qos)),
            .reservations = split(or_empty(info.resv_name)),
            .needs = needs_of(info),
            .sharing = sharing_of(info),
            .exclude = std::string(or_empty(info.exc_nodes)),
            .nodelist = std::string(or_empty(info.req_nodes)),
            .nodes = std::string(or_empty(info.nodes)),
            .reason = reason_name(info.state_reason),
            .batch = info.batch_flag != 0,
            .requeueable = info.batch_flag != 0 && info.requeue != 0,
            .cron = (info.bitflags & CRON_JOB) != 0,
            .on_hold = info.priority == 0,
            .cleaning_up = (info.job_state & JOB_COMPLETING) != 0,
            .submitted = info.submit_time,
            .start = info.start_time,
            .end = info.time_limit == INFINITE || info.end_time == 0 ? forever : info.end_time};
    job.needs.nodes = count_or(info.num_nodes, 1);
    job.needs.cpus = count_or(info.num_cpus, 1);
    job.eligible = info.eligible_time;
    if (const int minutes = count_or(info.time_min, count_or(info.time_limit, 0)); minutes != 0)
        job.least_time = Time{minutes} * 60;
    job.can_be_shortened = count_or(info.time_min, 0) != 0 && info.time_min < info.time_limit;
    job.most_nodes = std::max(job.needs.nodes, count_or(info.max_nodes, job.most_nodes));
    job.priority = info.priority;
    job.nice = std::int64_t{info.nice} - NICE_OFFSET;
    if ((info.pn_min_memory & MEM_PER_CPU) != 0 && info.pn_min_memory < NO_VAL64)
        job.memory_mb_per_cpu = static_cast<std::int64_t>(info.pn_min_memory & ~MEM_PER_CPU);
    job.gpus_of_tasks = parse_gpus(or_empty(info.tres_per_task));
    constexpr int most_tasks = 1 << 15;  // so that the product fits
    for (auto& entry : job.gpus_of_tasks) {
        entry.second =
            std::min(entry.second, most_tasks) * std::min(count_or(info.num_tasks, 1), most_tasks);
    }
    job.array = array_part_of(info);
    job.licences = or_empty(info.licenses);
    return job;
}

/// How many there are in "0-3,6".
int numbers_in(std::string_view ranges) {
    std::int64_t count = 0;
    for (const auto& range : split(ranges)) {
        const Names ends = split(range, "-");
        if (ends.empty()) continue;
        count += parse_count(ends.back()).value_or(0) - parse_count(ends.front()).value_or(0) + 1;
    }
    return static_cast<int>(count);
}

/// "cpu=4,gres/gpu=2,gres/gpu:a100=2" has two.
int gpus_in_tres(std::string_view tres) {
    int of_any_type = 0, of_named_types = 0;
    for (const auto& item : split(tres)) {
        const auto count =
            static_cast<int>(parse_count(item.substr(item.find('=') + 1)).value_or(0));
        if (item.starts_with("gres/gpu=")) of_any_type += count;
        if (item.starts_with("gres/gpu:")) of_named_types += count;
    }
    return std::max(of_any_type, of_named_types);
}

bool frees_nodes(std::uint16_t preempt_mode) {
    return (preempt_mode & (PREEMPT_MODE_REQUEUE | PREEMPT_MODE_CANCEL | PREEMPT_MODE_SUSPEND)) !=
           0;
}

Names allowed_names(const char* list) {
    return equal_ignoring_case(or_empty(list), "ALL") ? Names{} : split(or_empty(list));
}

}  // namespace

Controller to_controller(const slurm_conf_t& conf) {
    return {std::string(or_empty(conf.version)),
            conf.slurm_user_id,
            has_accounting(conf),
            plugin_names(or_empty(conf.job_submit_plugins)),
            controller_prologs(conf),
            (conf.private_data & PRIVATE_DATA_JOBS) != 0,
            (conf.private_data & (PRIVATE_DATA_USAGE | PRIVATE_DATA_USERS)) != 0,
            removed_nodes_break_updates,
            split(or_empty(conf.plugindir), ":"),
            split(lower(or_empty(conf.sched_params))),
            std::string(or_empty(conf.preempt_type)),
            frees_nodes(conf.preempt_mode),
            (conf.accounting_storage_enforce & enforce_associations) != 0,
            counts_memory(conf),
            ignores_priority(conf),
            conf.min_job_age,
            has_basic_priority(conf),
            (conf.private_data & PRIVATE_DATA_RESERVATIONS) != 0,
            (conf.accounting_storage_enforce & enforce_limits) != 0,
            plugin_names(or_empty(conf.prep_plugins)),
            prolog_timeout(conf) > 0 && prolog_timeout(conf) < NO_VAL16 ? prolog_timeout(conf)
                                                                        : forever,
            conf.max_array_sz,
            std::string(or_empty(conf.state_save_location)),
            or_empty(conf.topology_plugin).ends_with("tree") ||
                or_empty(conf.topology_plugin).ends_with("block"),
            (conf.private_data & PRIVATE_DATA_NODES) != 0,
            (conf.private_data & PRIVATE_DATA_USAGE) != 0,
            lower(or_empty(conf.mcs_plugin_params)).find("privatedata") != std::string::npos};
}

Partition to_partition(const partition_info_t& info) {
    return {info.name,
            NodeSet::parse(or_empty(info.nodes)),
            allowed_names(info.allow_accounts),
            allowed_names(info.allow_groups),
            allowed_names(info.allow_qos),
            info.priority_tier,
            info.preempt_mode == NO_VAL16 ? std::nullopt
                                          : std::optional(frees_nodes(info.preempt_mode)),
            !or_empty(info.alternate).empty(),
            0,
            (info.flags & PART_FLAG_REQ_RESV) != 0,
            split(or_empty(info.deny_accounts)),
            split(or_empty(info.deny_qos)),
            std::string(or_empty(info.qos_char)),
            (info.flags & PART_FLAG_DEFAULT) != 0,
            (info.flags & PART_FLAG_ROOT_ONLY) == 0 && (info.state_up & PARTITION_SUBMIT) != 0,
            gives_whole_blocks(info),
            info.max_time == INFINITE ? forever : Time{info.max_time} * 60};
}

NativeReservation to_reservation(const reserve_info_t& info) {
    NativeReservation reservation{info.name,
                                  NodeSet::parse(or_empty(info.node_list)),
                                  {info.start_time, info.end_time},
                                  split(or_empty(info.accounts)),
                                  split(or_empty(info.groups)),
                                  split(or_empty(info.users))};
    for (const auto& [bit, name] : reservation_flags) {
        if ((info.flags & bit) != 0) reservation.flags.emplace_back(name);
    }
    reservation.whole_nodes = info.core_spec_cnt == 0;
    for (const auto& spec : std::span(info.core_spec, info.core_spec_cnt))
        reservation.cores[spec.node_name] = numbers_in(or_empty(spec.core_id));
    if (!reservation.whole_nodes) reservation.gpus = gpus_in_tres(or_empty(info.tres_str));
    return reservation;
}

std::uint64_t reservation_flag_bits(const Names& flags) {
    std::uint64_t bits = 0;
    for (const auto& [bit, name] : reservation_flags) bits |= contains(flags, name) ? bit : 0;
    return bits;
}

std::vector<Qos> to_qos(const assoc_mgr_info_msg_t& reply) {
    const auto records = records_in<slurmdb_qos_rec_t>(reply.qos_list);
    std::vector<Qos> result;
    for (const auto* record : records) {
        Qos& qos = result.emplace_back(Qos{std::string(or_empty(record->name))});
        if ((record->preempt_mode & ~PREEMPT_MODE_GANG) != 0)
            qos.preemptable = frees_nodes(record->preempt_mode);
        qos.requires_reservation = (record->flags & QOS_FLAG_REQ_RESV) != 0;
        bitstr_t* victims = record->preempt_bitstr;
        for (const auto* other : records) {
            if (victims == nullptr || other->id >= slurm_bit_size(victims)) continue;
            if (slurm_bit_test(victims, other->id) != 0)
                qos.preempts.emplace_back(or_empty(other->name));
        }
    }
    return result;
}

Associations to_associations(const assoc_mgr_info_msg_t& reply) {
    std::map<std::string, std::string> qos_by_id;
    for (const auto* record : records_in<slurmdb_qos_rec_t>(reply.qos_list)) {
        qos_by_id[std::to_string(record->id)] = lower(or_empty(record->name));
    }
    Associations all;
    for (const auto* record : records_in<slurmdb_assoc_rec_t>(reply.assoc_list)) {
        // The list includes what is inherited. Until slurmctld restarts, an id may have a sign.
        Names qos;
        for (const char* item : records_in<char>(record->qos_list)) {
            const std::string& name = qos_by_id[*item == '+' || *item == '-' ? item + 1 : item];
            std::erase(qos, name);
            if (*item != '-') qos.push_back(name);
        }
        const std::string account(or_empty(record->acct)), user(or_empty(record->user));
        if (user.empty()) {
            all.accounts[account] = {std::string(or_empty(record->parent_acct)), {qos}};
        } else {
            all.users.push_back({user, account, {qos}});
        }
    }
    return all;
}

Nodes to_nodes(const node_info_msg_t& message, const partition_info_msg_t* partitions) {
    Nodes nodes;
    Names names;
    nodes.visible.reserve(message.record_count);
    for (const auto& info : std::span(message.node_array, message.record_count)) {
        if (or_empty(info.name).empty()) continue;  // hidden, or a gap left for a dynamic node
        nodes.visible.push_back(to_node(info));
        names.emplace_back(info.name);
    }
    if (!std::ranges::is_sorted(nodes.visible, NodeOrder{}, &Node::name))
        std::ranges::sort(nodes.visible, NodeOrder{}, &Node::name);
    for (std::uint32_t i = 0; partitions != nullptr && i < partitions->record_count; ++i) {
        const auto& partition = partitions->partition_array[i];
        std::size_t next = 0;  // most come in order, which spares the search
        for (auto& name : expand_host_list(or_empty(partition.nodes))) {
            const bool is_next = next < nodes.visible.size() && nodes.visible[next].name == name;
            if (const Node* node = is_next ? &nodes.visible[next] : nodes.find(name)) {
                next = node - nodes.visible.data();
                nodes.visible[next++].traits.partitions.emplace_back(partition.name);
            } else {
                names.push_back(std::move(name));
            }
        }
    }
    for (auto& node : nodes.visible) {
        if (partitions != nullptr && node.traits.partitions.empty()) node.gpus_free = 0;
    }
    nodes.names = NodeSet(std::move(names));
    return nodes;
}

Jobs to_jobs(const job_info_msg_t& message, bool with_finished) {
    Jobs jobs;
    for (const auto& info : std::span(message.job_array, message.record_count)) {
        if (with_finished || stage_of(info) != Job::Stage::over) jobs.push_back(to_job(info));
    }
    return jobs;
}

Coordinators to_coordinators(const assoc_mgr_info_msg_t& reply) {
    Coordinators all;
    for (const auto* user : records_in<slurmdb_user_rec_t>(reply.user_list)) {
        for (const auto* account : records_in<slurmdb_coord_rec_t>(user->coord_accts))
            all[user->uid].push_back(lower(or_empty(account->name)));
    }
    return all;
}

Accounts to_accounts(const assoc_mgr_info_msg_t& reply) {
    Accounts accounts;
    for (const auto* record : records_in<slurmdb_assoc_rec_t>(reply.assoc_list)) {
        const std::string account(or_empty(record->acct));
        if (or_empty(record->user).empty()) {
            accounts.parents[account] = or_empty(record->parent_acct);
        } else {
            accounts.of_user.insert(
                {record->uid,
                 {account, std::string(or_empty(record->partition)), record->is_def == 1}});
        }
    }
    return accounts;
}

}  // namespace reserve::slurm
