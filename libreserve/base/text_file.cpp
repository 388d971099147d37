#include "base/text_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <iconv.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "base/descriptor.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace reserve::inline base {
namespace {

Error unreadable(const std::string& path) {
    return {errno == EACCES ? ErrorKind::not_permitted : ErrorKind::bad_input,
            fmt::format("cannot read {}: {}", printable(path), system_error_text())};
}

std::string from_utf16(std::string bytes, const std::string& path) {
    std::string text(bytes.size() * 2, '\0');
    char *in = bytes.data(), *out = text.data();
    std::size_t in_left = bytes.size(), out_left = text.size();
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if (reinterpret_cast<std::intptr_t>(converter) != -1) {
        iconv(converter, &in, &in_left, &out, &out_left);
        iconv_close(converter);
    }
    if (in_left != 0) throw bad_input(printable(path) + " is broken UTF-16", "Save it as UTF-8.");
    text.resize(text.size() - out_left);
    return text;
}

/// ``` or ~~~, perhaps with the name of a language.
bool is_markdown_fence(std::string_view line) {
    if (!line.starts_with("```") && !line.starts_with("~~~")) return false;
    const auto language = trim(line.substr(std::min(line.find_first_not_of(line[0]), line.size())));
    return language.find_first_of(" `~=:") == std::string_view::npos;
}

/// Blanks the lines of a Markdown code fence, and keeps them so that an error gives the right line
/// number. A fence that is indented further than the file's first line is part of a value.
std::string without_markdown_fences(std::string_view rest) {
    std::string text;
    auto margin = std::string_view::npos;
    while (!rest.empty()) {
        const auto line = rest.substr(0, rest.find('\n'));
        const auto indent = line.find_first_not_of(" \t");
        if (margin == std::string_view::npos) margin = indent;
        if (indent > margin || !is_markdown_fence(trim(line))) text += line;
        if (line.size() < rest.size()) text += '\n';
        rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    }
    return text;
}

std::string plain_text(std::string bytes, const std::string& path) {
    if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) {
        bytes = from_utf16(std::move(bytes), path);
    }
    if (bytes.find('\0') != std::string::npos) {
        throw bad_input(printable(path) + " is not a text file", "Save it as UTF-8.");
    }
    std::string text;
    std::string_view rest = bytes;
    if (rest.starts_with("\xef\xbb\xbf")) rest.remove_prefix(3);
    while (!rest.empty()) {
        const bool no_break_space = rest.starts_with("\xc2\xa0");
        text += no_break_space ? ' ' : rest.front() == '\r' ? '\n' : rest.front();
        rest.remove_prefix(no_break_space || rest.starts_with("\r\n") ? 2 : 1);
    }
    return without_markdown_fences(text);
}

std::string read_all(int descriptor, const std::string& path, std::size_t max_bytes) {
    std::string bytes;
    std::array<char, 8192> buffer{};
    for (;;) {
        const auto count = read(descriptor, buffer.data(), buffer.size());
        if (count == 0) return plain_text(std::move(bytes), path);
        if (count < 0 && errno == EINTR) continue;
        if (count < 0) throw unreadable(path);
        bytes.append(buffer.data(), count);
        if (bytes.size() > max_bytes) {
            throw bad_input(
                fmt::format("{} is over the limit of {} KiB", printable(path), max_bytes / 1024));
        }
    }
}

}  // namespace

std::optional<std::string> read_text_file(const std::string& path, std::size_t max_bytes) {
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (!file && errno == ENOENT) return std::nullopt;
    struct stat status {};
    if (!file || fstat(file.get(), &status) != 0) throw unreadable(path);
    if (!S_ISREG(status.st_mode) && path != "/dev/null") {
        throw bad_input(printable(path) + " is not a regular file");
    }
    return read_all(file.get(), path, max_bytes);
}

std::string read_text_input(const std::string& path, std::size_t max_bytes) {
    if (path == "-") return read_all(STDIN_FILENO, "standard input", max_bytes);
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file) throw unreadable(path);
    return read_all(file.get(), path, max_bytes);
}

}  // namespace reserve::inline base
