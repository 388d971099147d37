#include "libslurm/records.hpp"

#include "base/child_process.hpp"

namespace reserve::libslurm {

// From 23.11 only Slurm's topology plugins can read the reply, and they call functions that the
// public libslurm lacks. So scontrol asks.
std::vector<NodeSet> load_switches(const std::string& topology) {
    Names command{SLURM_BIN_DIR "/scontrol", "--oneliner", "show", "topology"};
    if (!topology.empty()) command.push_back(topology);
    const std::string printed = output_of(command, std::chrono::seconds(20));
    std::vector<NodeSet> switches;
    for (const auto& line : split(printed, "\n")) {
        const Names words = split(line, " ");
        if (!line.starts_with("BlockName=") && !contains(words, "Level=0")) continue;
        for (const std::string_view word : words) {
            if (word.starts_with("Nodes="))
                switches.push_back(NodeSet::parse(word.substr(word.find('=') + 1)));
        }
    }
    return switches;
}

}  // namespace reserve::libslurm
