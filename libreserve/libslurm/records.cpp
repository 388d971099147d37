// The controller's settings, its partitions and its reservations.
#include "libslurm/records.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "slurm/job_fields.hpp"

namespace reserve::libslurm {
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

// These are not in the public headers.
constexpr std::uint16_t enforce_associations = 1;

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

std::optional<Time> over_time_of(std::uint16_t minutes) {
    if (minutes == NO_VAL16) return std::nullopt;
    return minutes == INFINITE16 ? forever : Time{minutes} * 60;
}

Names allowed_names(const char* list) {
    return equal_ignoring_case(or_empty(list), "ALL") ? Names{} : split(or_empty(list));
}

}  // namespace

bool frees_nodes(std::uint16_t preempt_mode) {
    return (preempt_mode & (PREEMPT_MODE_REQUEUE | PREEMPT_MODE_CANCEL | PREEMPT_MODE_SUSPEND)) !=
           0;
}

bool suspends(std::uint16_t preempt_mode) {
    return preempt_mode != NO_VAL16 && (preempt_mode & PREEMPT_MODE_SUSPEND) != 0;
}

bool preempts_by_priority(std::uint16_t preempt_mode) {
    // PREEMPT_MODE_PRIORITY, which the headers have from 25.05. No earlier release uses that bit.
    constexpr std::uint16_t needs_higher_priority = 0x2000;
    return preempt_mode != NO_VAL16 &&
           (preempt_mode & (PREEMPT_MODE_WITHIN | needs_higher_priority)) != 0;
}

Controller to_controller(const slurm_conf_t& conf) {
    return {std::string(or_empty(conf.version)),
            conf.slurm_user_id,
            slurm::has_accounting(conf),
            plugin_names(or_empty(conf.job_submit_plugins)),
            slurm::controller_prologs(conf),
            (conf.private_data & PRIVATE_DATA_JOBS) != 0,
            (conf.private_data & (PRIVATE_DATA_USAGE | PRIVATE_DATA_USERS)) != 0,
            slurm::removed_nodes_break_updates,
            split(or_empty(conf.plugindir), ":"),
            split(lower(or_empty(conf.sched_params))),
            std::string(or_empty(conf.preempt_type)),
            frees_nodes(conf.preempt_mode),
            (conf.accounting_storage_enforce & enforce_associations) != 0,
            slurm::counts_memory(conf),
            slurm::ignores_priority(conf),
            conf.min_job_age,
            slurm::has_basic_priority(conf),
            (conf.private_data & PRIVATE_DATA_RESERVATIONS) != 0,
            slurm::enforces_limits(conf),
            plugin_names(or_empty(conf.prep_plugins)),
            slurm::prolog_timeout(conf) > 0 && slurm::prolog_timeout(conf) < NO_VAL16
                ? slurm::prolog_timeout(conf)
                : forever,
            conf.max_array_sz,
            std::string(or_empty(conf.state_save_location)),
            slurm::reads_topology_yaml || or_empty(conf.topology_plugin).ends_with("tree") ||
                or_empty(conf.topology_plugin).ends_with("block"),
            (conf.private_data & PRIVATE_DATA_NODES) != 0,
            (conf.private_data & PRIVATE_DATA_USAGE) != 0,
            lower(or_empty(conf.mcs_plugin_params)).find("privatedata") != std::string::npos,
            slurm::enforces_qos(conf),
            slurm::allows_account_trees,
            preempts_by_priority(conf.preempt_mode),
            suspends(conf.preempt_mode),
            over_time_of(conf.over_time_limit).value_or(0),
            or_empty(conf.schedtype) == "sched/backfill" &&
                !contains(split(lower(or_empty(conf.sched_params))), "bf_interval=-1")};
}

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
            slurm::gives_whole_blocks(info),
            slurm::seconds_of(info.max_time),
            (info.flags & PART_FLAG_ROOT_ONLY) != 0,
            preempts_by_priority(info.preempt_mode),
            info.default_time == NO_VAL ? std::nullopt
                                        : std::optional(slurm::seconds_of(info.default_time)),
            suspends(info.preempt_mode),
            std::string(or_empty(info.billing_weights_str)),
            info.max_nodes < NO_VAL ? std::optional<int>(info.max_nodes) : std::nullopt,
            over_time_of(info.over_time_limit)};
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

}  // namespace reserve::libslurm
