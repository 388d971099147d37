#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <map>

#include "base/descriptor.hpp"
#include "slurm/versions.hpp"

/// Slurm's own reader of slurm.conf. libslurm exports it, though no public header declares it.
namespace slurms_parser {

struct Table;

struct Option {
    enum Kind { string = 1, number = 4, list = 7 };

    const char* key;
    Kind kind;
    int (*handler)(void**, Kind, const char* key, const char* value, const char* line, char** rest);
    std::array<void*, SLURM_AT_LEAST(23, 2) ? 4 : 2> unused;
};

extern "C" {
Table* slurm_s_p_hashtbl_create(const Option* options);
void slurm_s_p_hashtbl_destroy(Table* table);
int slurm_s_p_parse_file(Table* table, std::uint32_t* hash, const char* path, std::uint32_t flags,
                         char* ancestor);
int slurm_s_p_parse_line(Table* table, const char* line, char** rest);
int slurm_s_p_get_string(char** value, const char* key, const Table* table);
int slurm_s_p_get_uint32(std::uint32_t* value, const char* key, const Table* table);
}

/// NodeName, Reason, Gres and, in decimal, Weight.
using Line = std::map<std::string, std::string>;

inline std::vector<Line> lines_so_far;

inline int read_node_line(void**, Option::Kind, const char*, const char* name, const char*,
                          char** rest) {
    const std::array<Option, 5> options{{{"Reason", Option::string},
                                         {"Gres", Option::string},
                                         {"Features", Option::string},
                                         {"Weight", Option::number}}};
    Table* table = slurm_s_p_hashtbl_create(options.data());
    slurm_s_p_parse_line(table, *rest, rest);
    Line& line = lines_so_far.emplace_back(Line{{"NodeName", name}});
    for (const char* key : {"Reason", "Gres"}) {
        char* value = nullptr;
        if (slurm_s_p_get_string(&value, key, table) != 0) line[key] = value;
        slurm_xfree(reinterpret_cast<void**>(&value));
    }
    if (std::uint32_t weight = 0; slurm_s_p_get_uint32(&weight, "Weight", table) != 0)
        line["Weight"] = std::to_string(weight);
    slurm_s_p_hashtbl_destroy(table);
    return 0;
}

/// The file's NodeName lines, or nothing if Slurm refuses it.
inline std::optional<std::vector<Line>> read(const std::string& path) {
    const std::array<Option, 2> options{{{"NodeName", Option::list, read_node_line}}};
    const reserve::Descriptor errors(dup(STDERR_FILENO)), quiet(open("/dev/null", O_WRONLY));
    lines_so_far.clear();
    Table* table = slurm_s_p_hashtbl_create(options.data());
    dup2(quiet.get(), STDERR_FILENO);
    const int result = slurm_s_p_parse_file(table, nullptr, path.c_str(), 0, nullptr);
    dup2(errors.get(), STDERR_FILENO);
    slurm_s_p_hashtbl_destroy(table);
    return result == SLURM_SUCCESS ? std::optional(lines_so_far) : std::nullopt;
}

}  // namespace slurms_parser
