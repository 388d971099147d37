#include "output/json.hpp"
#include "session.hpp"
#include "why/why.hpp"

namespace reserve::cli {
namespace {

Exit run_why(Session& session, const Arguments& arguments) {
    arguments.require_one_of("JOBID", "--user");
    const KnownState& known = session.known();
    const why::Answer answer =
        arguments.has("JOBID") ? why::explain_job(session.site(), known, arguments.get("JOBID"))
                               : why::explain_user(session.site(), known, arguments.get("--user"));
    if (session.is_for_people()) {
        session.out.lines(answer.lines());
        return Exit::done;
    }
    session.show(answer.table(), [&] { return answer.json(); });
    for (const auto& caveat : answer.caveats) session.out.warn(caveat);
    return Exit::done;
}

}  // namespace

Commands why_commands() {
    return {
        {"why",
         Command::Kind::read,
         "Say where a job or a user may run, and why a job waits",
         {{"JOBID", "Such as 812, 812_3 or 812+1", Operand::Count::optional}},
         {{"-u,--user", "USER", "Where this user's jobs may run, and why the queued ones wait"}},
         "It looks only at the job's partitions. It names the reservation of Slurm's or the QOS or "
         "association limit that the job waits for, and another of the user's teams that fits.",
         {"why 812", "why --user alice"},
         run_why}};
}

}  // namespace reserve::cli
