#pragma once

#include "model/usage.hpp"
#include "store/sqlite.hpp"

/// The tables behind reports. Callers hold the transaction.
namespace reserve::store {

/// One look at the held nodes. All time before it is accounted for.
struct Sample {
    Time time = 0;
    bool watched = false;  ///< taken by `sync --watch`
    UsageByKey counts;
};

/// At time 0 if there is none.
Sample read_sample(const Connection& connection);
void write_sample(const Connection& connection, const Sample& sample);

/// Who had which node during a period that begins no earlier than the last sample.
std::vector<HeldTime> held_since_sample(const Connection& connection, const Window& period);

/// Adds to the sums, and merges the old ones: minutes become hours after 3 hours, days after 14
/// days and months after 400 days, and go after 10 years. So no UsageKey has more
/// rows than max_usage_rows.
void add_usage(const Connection& connection, const std::vector<UsageSpan>& spans, Time now);
constexpr std::size_t max_usage_rows = 1050;

/// The sums that overlap the period.
std::vector<UsageSpan> read_usage(const Connection& connection, const Window& period);

/// A clock that leapt ahead has left such hours, which never passed. What was observed stays.
void forget_unobserved_after(const Connection& connection, Time now);
/// The last moment up to `now` that has been accounted for; 0 if none has.
Time end_of_usage(const Connection& connection, Time now);

}  // namespace reserve::store
