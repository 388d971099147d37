#include "fuzz/targets.hpp"

#include "base/error.hpp"
#include "config/association_dump.hpp"
#include "config/manifest_writer.hpp"
#include "config/scontrol_output.hpp"
#include "edits/apply.hpp"
#include "imports/conf_partitions.hpp"
#include "imports/imports.hpp"

using namespace reserve;

namespace {

constexpr Time fuzz_now = 1'800'000'000;

/// Larger inputs are checked no further, to keep the fuzzer quick.
constexpr std::size_t most_fuzzed_nodes = 2000;

void must(bool holds, const char* promise) {
    if (!holds) throw std::logic_error(std::string("broken promise: ") + promise);
}

/// The result, or nothing after a clean refusal.
template <class Read>
auto unless_refused(Read read) -> std::optional<decltype(read())> {
    try {
        return read();
    } catch (const Error& error) {
        must(error.kind() == ErrorKind::bad_input || error.kind() == ErrorKind::conflict,
             "bad input is called bad input");
        must(printable(error.what()) == error.what(), "an error is safe to print");
        return std::nullopt;
    }
}

config::Manifest read_back(const config::Manifest& manifest) {
    const std::string text = config::write_manifest(manifest);
    try {
        return config::parse_manifest(text, "written");
    } catch (const Error& error) {
        throw std::logic_error(std::string("cannot read what we wrote: ") + error.what());
    }
}

void fuzz_host_list(const std::string& text) {
    const auto names = unless_refused([&] { return expand_host_list(text); });
    if (!names || names->size() > most_fuzzed_nodes) return;
    const NodeSet nodes(*names);
    must(NodeSet::parse(nodes.str()) == nodes, "a host list reads back the same");
}

void fuzz_gres(const std::string& text) {
    const GpuCounts gpus = parse_gpus(text);
    for (const auto& entry : gpus) {
        must(entry.second > 0 && entry.second <= total(gpus), "GPU counts add up");
    }
    for (const auto& entry : parse_other_gres(text)) must(entry.second > 0, "no GRES counts for 0");
    must(amount_per_gpu(text) >= 0, "no amount is negative");
    must(gpus_held_by_sharing(text) >= 0, "no count is negative");
}

void fuzz_time(const std::string& text) {
    const auto duration = unless_refused([&] { return parse_duration(text); });
    must(duration.value_or(1) > 0, "a duration is positive");
    const auto moment = unless_refused([&] { return parse_time(text, fuzz_now); });
    if (!moment || *moment < 0) return;
    const auto again = unless_refused([&] { return parse_time(format_utc(*moment), 0); });
    must(again == moment, "a time reads back the same");
}

/// Include lines are not followed, so the fuzzer opens no files.
void fuzz_slurm_conf(const std::string& text) {
    const auto partitions = unless_refused([&] {
        return imports::partitions_in(config::SlurmConf(
            config::parse_conf_lines(config::scontrol_output_as_conf(text, "conf"), "conf")));
    });
    if (!partitions) return;
    for (const auto& partition : *partitions) {
        if (partition.nodes.size() > most_fuzzed_nodes) return;
    }
    const config::Manifest manifest =
        read_back(imports::import_partitions({*partitions}, {}, {}).manifest);
    NodeSet given = manifest.contested;
    must(manifest.reservations.has_value(), "an import lists its reservations");
    if (!manifest.reservations) return;
    for (const auto& entry : *manifest.reservations) {
        must((given & entry.nodes).empty(), "an import gives a node to one team");
        given = given | entry.nodes;
    }
}

void fuzz_dump(const std::string& text) {
    const auto dump = unless_refused(
        [&] { return config::parse_association_dump(text, "dump", "").associations; });
    if (!dump) return;
    const std::vector<Partition> partitions{
        {"beta", NodeSet::parse("n[1-2]"), {}, {}, {"beta"}},
        {"basalt", NodeSet::parse("n[2-3]"), {"geo"}, {}, {"basalt", "scavenger"}}};
    read_back(imports::import_partitions({partitions, dump, true, access::submitters_in(*dump, {})},
                                         {}, {})
                  .manifest);
}

void fuzz_manifest(const std::string& text) {
    const auto manifest = unless_refused([&] { return config::parse_manifest(text, "manifest"); });
    if (!manifest) return;
    const auto any = [](const std::string& name) { return name; };
    const NameChecks checks{any, any, any, any, NodeSet::parse("cpu[1-9],gpu[1-9]")};
    State state;
    if (!unless_refused(
            [&] { return edits::apply_manifest(state, *manifest, {}, checks, fuzz_now); })) {
        return;
    }
    State again = state;
    edits::apply_manifest(again, *manifest, {}, checks, fuzz_now);
    must(again == state, "applying twice changes nothing");
    edits::apply_manifest(again, read_back(config::manifest_of(state, fuzz_now)), {true}, checks,
                          fuzz_now);
    must(again == state, "applying an export changes nothing");
}

}  // namespace

const std::map<std::string, FuzzTarget>& fuzz_targets() {
    static const std::map<std::string, FuzzTarget> targets{
        {"host_list", fuzz_host_list},   {"gres", fuzz_gres}, {"time", fuzz_time},
        {"slurm_conf", fuzz_slurm_conf}, {"dump", fuzz_dump}, {"manifest", fuzz_manifest}};
    return targets;
}
