#include "imports/owners_terms.hpp"

#include <fmt/format.h>

#include <cmath>

#include "model/names.hpp"

namespace reserve::imports {
namespace {

/// Of "CPU=1.0,Mem=0.25G", without those that are zero. A unit counts as part of the name.
std::map<std::string, double> weights_of(const Partition& partition) {
    if (partition.billing_weights.empty()) return {{"cpu", 1}};
    std::map<std::string, double> weights;
    for (const auto& item : split(lower(partition.billing_weights))) {
        const auto equals = std::min(item.rfind('='), item.size() - 1);
        char* unit = nullptr;
        const double weight = std::strtod(item.c_str() + equals + 1, &unit);
        if (weight > 0 && std::isfinite(weight)) weights[item.substr(0, equals) + unit] = weight;
    }
    return weights;
}

/// The UsageFactor that bills a job in `general` as `own` does. Nothing if no one factor does.
std::optional<double> price_of(const Partition& own, const Partition& general) {
    const auto theirs = weights_of(own), usual = weights_of(general);
    if (theirs.empty()) return 0;
    if (theirs.size() != usual.size()) return std::nullopt;
    const double factor = theirs.begin()->second / usual.begin()->second;
    const bool is_in_proportion = std::ranges::all_of(theirs, [&](const auto& each) {
        return usual.contains(each.first) &&
               std::abs(each.second / usual.at(each.first) / factor - 1) < 1e-3;
    });
    return is_in_proportion ? std::optional(factor) : std::nullopt;
}

/// Those of the partition's QOS, with its MaxTime and MaxNodes where they are tighter.
std::vector<Limit> limits_of(const Partition& partition, const std::optional<Limits>& all) {
    std::vector<Limit> limits;
    if (all && all->qos.contains(lower(partition.qos)))
        limits = all->qos.at(lower(partition.qos)).limits;
    const auto tighten = [&](const Limit& limit) {
        const auto same = std::ranges::find_if(limits, [&](const Limit& each) {
            return each.setting == limit.setting && each.resource == limit.resource;
        });
        if (same == limits.end()) return limits.push_back(limit);
        same->value = std::min(same->value, limit.value);
    };
    if (partition.max_time != forever)
        tighten({"MaxWall", "", static_cast<std::uint64_t>(partition.max_time / 60)});
    if (partition.max_nodes)
        tighten({"MaxTRESPerJob", "node", static_cast<std::uint64_t>(*partition.max_nodes)});
    return limits;
}

bool has_other_terms(const Partition& own, const Partition& general) {
    return own.max_time != general.max_time || !equal_ignoring_case(own.qos, general.qos) ||
           own.max_nodes != general.max_nodes || weights_of(own) != weights_of(general);
}

std::string time_text(Time length) {
    return length == forever ? "no limit" : format_duration(length);
}

void propose_qos(Import& import, const PartitionedSite& site, const Partition& own,
                 const Partition& general, const std::string& qos) {
    const auto price = price_of(own, general);
    const std::string limits = sacctmgr_settings(limits_of(own, site.limits));
    import.remark(fmt::format(
        "partition {} has terms of its own. To keep them on its nodes, run this and import again:",
        own.name));
    import.remark(fmt::format(
        "  sacctmgr add qos {} UsageFactor={:g} Flags=PartitionTimeLimit,OverPartQOS{}{}", qos,
        price.value_or(1), limits.empty() ? "" : " ", limits));
    if (!price) {
        import.remark(
            fmt::format("  its TRESBillingWeights are not in proportion to {}'s, so choose that "
                        "UsageFactor yourself",
                        general.name));
    }
    if (!own.qos.empty() && !site.limits)
        import.remark(
            fmt::format("  add the limits of its QOS {}, which cannot be read from here", own.qos));
}

void say_when_it_can_go(Import& import, const Partition& own, const Partition& general,
                        const std::string& qos) {
    Names conditions{"the mode is enforce"};
    if (const NodeSet missing = own.nodes - general.nodes; !missing.empty())
        conditions.push_back(fmt::format("partition {} has {}", general.name, missing.brief()));
    if (!qos.empty())
        conditions.push_back(
            fmt::format("the team has own_qos {} and reservectl check finds no problem", qos));
    const Time had = own.default_time.value_or(own.max_time),
               gets = general.default_time.value_or(general.max_time);
    import.remark(fmt::format(
        "partition {} can go once {}, and no job or script names it{}", own.name,
        join(conditions, ", "), gets < had ? fmt::format(". A job with no --time then gets {}, where it had {}", time_text(gets), time_text(had)) : ""));
}

}  // namespace

void carry_over_owners_terms(Import& import, const PartitionedSite& site) {
    const auto general = std::ranges::find(site.partitions, true, &Partition::is_default);
    if (general == site.partitions.end() || !import.manifest.teams) return;
    std::map<std::string, Team*> teams;
    for (auto& entry : *import.manifest.teams) teams[entry.name] = &entry.settings;
    for (const Partition& own : site.partitions) {
        const auto team = import.team_of_claim.find(own.name);
        if (team == import.team_of_claim.end() || own.is_default) continue;
        const std::string suffix = "-own";
        const std::string qos =
            lower(team->second).substr(0, max_name_length - suffix.size()) + suffix;
        const bool exists = site.limits && site.limits->qos.contains(qos);
        const bool needs_qos = exists || has_other_terms(own, *general);
        if (exists) {
            teams.at(team->second)->own_qos = qos;
        } else if (needs_qos) {
            propose_qos(import, site, own, *general, qos);
        }
        say_when_it_can_go(import, own, *general, needs_qos ? qos : "");
    }
}

}  // namespace reserve::imports
