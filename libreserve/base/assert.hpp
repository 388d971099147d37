#pragma once

/// States what must hold unless the program itself is wrong. Bad input is an Error instead.
///
/// A failure throws std::logic_error, which no `catch (const Error&)` swallows, so the command ends
/// and its transaction is rolled back. Inside Slurm's daemons the condition is not even evaluated:
/// there a mistaken assertion would refuse jobs, and checking would hold slurmctld's locks longer.
#define RESERVE_ASSERT(...)                           \
    (!::reserve::checks_assertions() || (__VA_ARGS__) \
         ? void(0)                                    \
         : ::reserve::assertion_failed(#__VA_ARGS__, __FILE__, __LINE__))

namespace reserve::inline base {

/// True, except in the plugins, which link a definition of their own from plugins/common.
bool checks_assertions();
[[noreturn]] void assertion_failed(const char* condition, const char* file, int line);

}  // namespace reserve::inline base
