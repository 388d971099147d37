#include "base/child_process.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <thread>

#include "base/error.hpp"
#include "base/process_keeper.hpp"

namespace reserve::inline base {

ChildProcess::ChildProcess(Names command, const std::string& input, int output,
                           std::size_t most_output) {
    const auto refuse = [&] {
        return failure(
            fmt::format("cannot run {}: {}", printable(command[0]), system_error_text()));
    };
    // Not a pipe, which would block us once it is full if the program does not read.
    const Descriptor file(memfd_create("input", MFD_CLOEXEC));
    if (!file || pwrite(file.get(), input.data(), input.size(), 0) != std::ssize(input))
        throw refuse();
    std::vector<char*> arguments;
    for (auto& word : command) arguments.push_back(word.data());
    arguments.push_back(nullptr);

    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) throw refuse();
    line_ = Descriptor(ends[0]);
    {
        const Descriptor far_end(ends[1]);
        keeper_ = fork();
        if (keeper_ < 0) throw refuse();
        if (keeper_ == 0)
            keep_process({arguments.data(), file.get(), output, most_output, far_end.get()});
    }
    int error = ECHILD;  // if the keeper is killed before it can say
    while (recv(line_.get(), &error, sizeof error, 0) < 0 && errno == EINTR) {
    }
    if (error == 0) return;
    let_go();
    errno = error;
    throw refuse();
}

ChildProcess::~ChildProcess() {
    let_go();
}

void ChildProcess::let_go() noexcept {
    line_ = Descriptor();
    if (waitpid(keeper_, nullptr, WNOHANG) != 0) return;
    // Reaped in another thread: the keeper ends only after everything that it kills, and a process
    // that hangs on a dead file system never ends.
    try {
        std::thread([pid = keeper_] { waitpid(pid, nullptr, 0); }).detach();
    } catch (const std::exception&) {
        waitpid(keeper_, nullptr, WNOHANG);
    }
}

void ChildProcess::read_reports() {
    while (line_) {
        int status = 0;
        const auto count = recv(line_.get(), &status, sizeof status, MSG_DONTWAIT);
        if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
        if (count <= 0) {
            line_ = Descriptor();
            if (!outcome_) outcome_ = "its end could not be seen";
        } else if (WIFSIGNALED(status)) {
            outcome_ = fmt::format("signal {}", WTERMSIG(status));
        } else {
            outcome_ = WEXITSTATUS(status) == 0 ? "" : fmt::format("exit {}", WEXITSTATUS(status));
        }
    }
}

bool ChildProcess::has_ended() {
    read_reports();
    return !line_;
}

std::optional<std::string> ChildProcess::outcome() {
    read_reports();
    return outcome_;
}

std::string output_of(const Names& command, std::chrono::seconds limit) {
    const auto failed = [&](const std::string& cause) {
        return failure(fmt::format("`{}` failed: {}", join(command, " "), printable(cause)));
    };
    const Descriptor file(memfd_create("output", MFD_CLOEXEC));
    if (!file) throw failed(system_error_text());
    constexpr std::size_t most_output = 64 << 20;
    ChildProcess child(command, "", file.get(), most_output);
    const auto deadline = std::chrono::steady_clock::now() + limit;
    while (!child.has_ended()) {
        if (std::chrono::steady_clock::now() > deadline)
            throw failed(fmt::format("it did not end within {} s", limit.count()));
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    std::string text(static_cast<std::size_t>(lseek(file.get(), 0, SEEK_END)), '\0');
    if (pread(file.get(), text.data(), text.size(), 0) != std::ssize(text))
        throw failed(system_error_text());
    if (text.size() > most_output) throw failed("it printed over 64 MiB");
    const std::string outcome = child.outcome().value_or("");
    if (!outcome.empty()) throw failed(text.empty() ? outcome : join(split(text, "\n"), "; "));
    return text;
}

}  // namespace reserve::inline base
