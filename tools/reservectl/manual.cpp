#include "reservectl.hpp"

#include <fmt/format.h>

#include "commands/command.hpp"

namespace reserve::cli {
namespace {

/// One line of plain text.
std::string scdoc_text(const std::string& text) {
    std::string escaped =
        !text.empty() && !is_letter(text.front()) && text.front() != '*' ? "\\" : "";
    for (const char c : text) {
        if (c == '*' || c == '_' || c == '\\') escaped += '\\';
        escaped += c == '\n' ? ' ' : c;
    }
    return escaped;
}

std::string synopsis_of(const Command& command) {
    std::string line = command.name;
    for (const Operand& operand : command.operands) {
        line += operand.count == Operand::Count::optional ? " [" + operand.name + "]"
                : operand.count == Operand::Count::many   ? " " + operand.name + "..."
                                                          : " " + operand.name;
    }
    return line;
}

}  // namespace

std::string manual_section() {
    std::string text;
    for (const Command& command : command_line_commands()) {
        text += fmt::format("## {}\n\n{}\n\n", synopsis_of(command),
                            trim(scdoc_text(command.summary + ". " + command.details)));
        for (const Operand& operand : command.operands) {
            text +=
                fmt::format("_{}_\n\t{}\n\n", scdoc_text(operand.name), scdoc_text(operand.help));
        }
        for (const Option& option : command.options) {
            text += fmt::format("*{}*{}\n\t{}\n\n", join(split(option.names), ", "),
                                option.value.empty() ? "" : " _" + scdoc_text(option.value) + "_",
                                scdoc_text(option.help));
        }
        text += "```\n";
        for (const auto& example : command.examples) text += "reservectl " + example + "\n";
        text += "```\n\n";
    }
    return text;
}

}  // namespace reserve::cli
