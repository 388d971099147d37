"""The ways to keep a team's jobs on its nodes. Each function starts a controller."""
import functools
import json
import time

from controller import Controller, require
from shapes import NODES_A_TEAM, expand, uid

LUA_MODIFY = "function slurm_job_modify() return slurm.SUCCESS end\n"

LUA_TABLE = """
local lists = {}
for line in io.lines(os.getenv("BENCH_LISTS")) do
    local user, list = line:match("^(%d+) (.*)")
    lists[tonumber(user)] = list
end
function slurm_job_submit(job)
    job.exc_nodes = lists[job.user_id]
    return slurm.SUCCESS
end
"""

# The file has a line "NODE UID" for each node, with 0 for no holder.
LUA_FILE = """
function slurm_job_submit(job)
    local others, own = {}, string.format("%d", job.user_id)
    for line in io.lines(os.getenv("BENCH_HOLDERS")) do
        local node, holder = line:match("^(%S+) (%d+)")
        if holder ~= own then others[#others + 1] = node end
    end
    job.exc_nodes = table.concat(others, ",")
    return slurm.SUCCESS
end
"""


@functools.lru_cache(maxsize=1)
def ready_lists(shape):
    return "".join(f"{uid(team)} {shape.all_but(shape.held[team])}\n" for team in shape.submitters)


def with_plugin(shape, plugin, files, script=None):
    controller = Controller(shape)
    controller.conf.append(f"JobSubmitPlugins={plugin}")
    for variable, text in files.items():
        (controller.folder / variable).write_text(text)
        controller.env[variable] = str(controller.folder / variable)
    if script:
        (controller.folder / "job_submit.lua").write_text(script + LUA_MODIFY)
    return controller.start()


def no_plugin(shape):
    return Controller(shape).start()


def floor(shape):
    return with_plugin(shape, "floor", {"BENCH_LISTS": ready_lists(shape)})


def lua_table(shape):
    return with_plugin(shape, "lua", {"BENCH_LISTS": ready_lists(shape)}, LUA_TABLE)


def lua_file(shape):
    holders = {node: uid(team) for team in shape.teams for node in shape.held[team]}
    lines = "".join(f"{name} {holders.get(node, 0)}\n" for node, name in enumerate(shape.names))
    return with_plugin(shape, "lua", {"BENCH_HOLDERS": lines}, LUA_FILE)


def add_magnetic_reservations(controller):
    shape = controller.shape
    controller.run("scontrol", input="".join(
        f"create reservation Reservation=team{team} Users=user{team} StartTime=now Duration=600 "
        f"Flags=MAGNETIC Nodes={shape.fold(shape.held[team])}\n" for team in shape.teams))
    return controller


def magnetic(shape):
    return add_magnetic_reservations(no_plugin(shape))


def write_policy(controller, steering, mode="enforce", more=""):
    draft = controller.folder / "reserve.yaml.new"
    draft.write_text(f"database: {controller.state}/db/reserve.db\nsteering: {steering}\nmode: {mode}\n{more}")
    draft.rename(controller.folder / "reserve.yaml")


def set_up_ours(controller, steering, mode="enforce", more_policy="", **manifest):
    shape = controller.shape
    controller.conf.append("JobSubmitPlugins=reserve")
    write_policy(controller, steering, mode, more_policy)
    controller.write_conf()
    controller.start()
    controller.run("reservectl", "setup")
    manifest.update(version=1, reservations=[
        {"team": f"team{team}", "nodes": shape.fold(shape.held[team])} for team in shape.teams])
    path = controller.folder / "manifest.yaml"
    path.write_text(json.dumps(manifest))
    controller.run("reservectl", "apply", "-f", str(path))
    # Partitions recorded in the second in which they changed are not trusted until the next sync.
    time.sleep(1 - time.time() % 1)
    controller.run("reservectl", "sync")
    return controller


def node_list(shape):
    return set_up_ours(Controller(shape), "node_list")


def reservation(shape):
    return set_up_ours(Controller(shape), "reservation")


def check_confinement(controller):
    """A plugin that did nothing would look fast. These are real allocations, so do them last."""
    shape = controller.shape
    first, last = shape.submitters[0], shape.submitters[-1]
    for team, other in (first, last), (last, first):
        for count, node in ((NODES_A_TEAM + 1, "-"), (1, shape.names[shape.held[other][0]]),
                            (1, shape.names[shape.unreserved[0]])):
            worked, _, nodes = controller.try_call("take", uid(team), count, node)
            require(not worked, f"team{team} got {nodes}")
    for team in first, last:
        nodes = controller.call("take", uid(team), NODES_A_TEAM, "-")
        require(set(expand(nodes)) == {shape.names[node] for node in shape.held[team]},
                f"team{team} got {nodes}")
