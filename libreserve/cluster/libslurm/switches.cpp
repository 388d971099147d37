#include "cluster/libslurm/switches.hpp"

#include <memory>

#include "base/error.hpp"

namespace reserve::slurm {

// From 23.11 the reply is private to the topology plugin, which can only print it.
std::vector<NodeSet> to_switches(topo_info_response_msg_t& reply) {
    char* text = nullptr;
    std::size_t size = 0;
    std::FILE* stream = open_memstream(&text, &size);
    if (stream == nullptr) throw failure("no memory is left for Slurm's topology");
    print_topology(stream, reply);
    std::fclose(stream);
    const std::unique_ptr<char, void (*)(void*)> printed(text, std::free);

    std::vector<NodeSet> switches;
    for (const auto& line : split(printed.get(), "\n")) {
        const Names words = split(line, " ");
        if (!line.starts_with("BlockName=") && !contains(words, "Level=0")) continue;
        for (const std::string_view word : words) {
            if (word.starts_with("Nodes="))
                switches.push_back(NodeSet::parse(word.substr(word.find('=') + 1)));
        }
    }
    return switches;
}

}  // namespace reserve::slurm
