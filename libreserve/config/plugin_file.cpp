#include "config/plugin_file.hpp"

#include <fcntl.h>
#include <link.h>

#include <array>
#include <cstring>

#include "base/descriptor.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace reserve::config {
namespace {

Error not_a_plugin(const std::string& path) {
    return failure(printable(path) + " is not a Slurm plugin for this machine",
                   "Install it again.");
}

struct ElfFile {
    std::string path;
    Descriptor file;

    template <class Part>
    Part at(std::uint64_t offset) const {
        Part part{};
        if (pread(file.get(), &part, sizeof part, static_cast<off_t>(offset)) != sizeof part) {
            throw not_a_plugin(path);
        }
        return part;
    }
};

}  // namespace

std::uint32_t plugin_version_of(const std::string& path) {
    constexpr auto wanted = std::to_array("plugin_version");
    const ElfFile elf{path, Descriptor(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC))};
    const auto header = elf.at<ElfW(Ehdr)>(0);
    if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) throw not_a_plugin(path);
    const auto section = [&](std::size_t index) {
        return elf.at<ElfW(Shdr)>(header.e_shoff + index * sizeof(ElfW(Shdr)));
    };
    for (std::size_t i = 0; i < header.e_shnum; ++i) {
        const auto table = section(i);
        if (table.sh_type != SHT_DYNSYM) continue;
        const auto names = section(table.sh_link).sh_offset;
        for (std::uint64_t offset = 0; offset < table.sh_size; offset += sizeof(ElfW(Sym))) {
            const auto symbol = elf.at<ElfW(Sym)>(table.sh_offset + offset);
            if (elf.at<std::array<char, wanted.size()>>(names + symbol.st_name) != wanted) continue;
            const auto home = section(symbol.st_shndx);
            return elf.at<std::uint32_t>(home.sh_offset + symbol.st_value - home.sh_addr);
        }
    }
    throw not_a_plugin(path);
}

}  // namespace reserve::config
