#include "gpu/binding.hpp"

#include <fmt/format.h>
#include <rapidcheck.h>

#include <algorithm>

#include "base/text.hpp"
#include "gpu/messages.hpp"
#include "support/catch.hpp"

using namespace reserve;

namespace {

using GpuVariables = std::vector<gpu::GpuVariable>;

GpuVariables cuda_names(const std::string& value) {
    return {{"CUDA_VISIBLE_DEVICES", value}};
}

/// On a node with four GPUs, all of which open.
gpu::TaskGpus unconfined_task(const gpu::GpuIndexes& allocated, const GpuVariables& variables) {
    return {allocated, {0, 1, 2, 3}, false, variables};
}

gpu::GpuUuids uuids_for(const std::string& variable, int count = 4) {
    gpu::GpuUuids uuids{variable};
    for (int gpu = 0; gpu < count; ++gpu) uuids.of_gpu.push_back(fmt::format("GPU-{}abc", gpu));
    return uuids;
}

/// On a node with four NVIDIA GPUs, once those outside the allocation are hidden.
gpu::TaskGpus task_after_hiding(const gpu::GpuIndexes& allocated, const GpuVariables& variables) {
    return {allocated, allocated, false, variables, {}, uuids_for("CUDA_VISIBLE_DEVICES")};
}

gpu::GpuFindings findings_for(const gpu::TaskGpus& task, const gpu::GpuIndexes& hidden = {}) {
    return {gpu::compare_gpu_binding(task), task.allocated, hidden, !hidden.empty()};
}

gpu::GpuIndexes any_gpus_among(const gpu::GpuIndexes& gpus) {
    gpu::GpuIndexes chosen;
    for (const int gpu : gpus) {
        if (*rc::gen::arbitrary<bool>()) chosen.push_back(gpu);
    }
    return chosen;
}

/// What CUDA would use: it counts the devices that open, and picks among them by position or UUID.
gpu::GpuIndexes as_cuda_sees(const gpu::TaskGpus& task, const gpu::GpuBinding& binding) {
    const auto& variables = binding.corrections.empty() ? task.variables : binding.corrections;
    gpu::GpuIndexes gpus;
    for (const auto& entry : split(variables.front().value)) {
        gpus.push_back(entry.starts_with("GPU-") ? entry.at(4) - '0'
                                                 : task.openable.at(std::stoul(entry)));
    }
    return gpus;
}

}  // namespace

TEST_CASE("Slurm's list of GPUs is read in any order, and refused if it is not the node's") {
    CHECK(gpu::parse_gpu_indexes("3,0,3", 4) == gpu::GpuIndexes{0, 3});
    CHECK(gpu::parse_gpu_indexes("", 4).empty());
    for (const auto* text : {"4", "-1", "0-1", "GPU-1f2e", "99999999999999999999"}) {
        CHECK_THROWS_WITH(gpu::parse_gpu_indexes(text, 4),
                          mentions("not one of the node's 4 GPUs"));
    }
}

TEST_CASE("a GPU that opens outside the allocation is a mismatch") {
    const auto findings = findings_for(unconfined_task({1, 2}, cuda_names("1,2")));
    CHECK(findings.binding == gpu::GpuBinding{.used = {1, 2}, .foreign = {0, 3}});
    CHECK(gpu::gpu_verdict(findings) == "mismatch (can open GPUs 0,3 outside the allocation)");
}

TEST_CASE("after hiding, indexes become UUIDs, in the order written") {
    const auto findings = findings_for(task_after_hiding({1, 3}, cuda_names("3,1")), {0, 2});
    CHECK(findings.binding ==
          gpu::GpuBinding{.used = {1, 3}, .corrections = cuda_names("GPU-3abc,GPU-1abc")});
    CHECK(gpu::gpu_verdict(findings) == "corrected (hid GPUs 0,2)");
}

TEST_CASE("a Level Zero tile keeps its number") {
    CHECK(gpu::compare_gpu_binding(unconfined_task({2, 3}, {{"ZE_AFFINITY_MASK", "3.1"}})) ==
          gpu::GpuBinding{.used = {3}, .foreign = {0, 1}});
}

TEST_CASE("under ConstrainDevices a task may open and name part of the allocation") {
    const auto findings = findings_for({{1, 2}, {2}, true, cuda_names("0")});
    CHECK(findings.binding == gpu::GpuBinding{.used = {2}});
    CHECK(gpu::gpu_verdict(findings) == "ok");
    CHECK(gpu::compare_gpu_binding({{1, 2}, {2}, true, cuda_names("1")}).stray == cuda_names("1"));
}

TEST_CASE("a stray variable is replaced by the whole allocation") {
    const std::string value =
        GENERATE("0", "0,1", "1,3", "7", "GPU-0", "GPU-elsewhere", "99999999999999999999");
    const auto binding = gpu::compare_gpu_binding(task_after_hiding({1, 2}, cuda_names(value)));
    CHECK(binding.stray == cuda_names(value));
    CHECK(binding.corrections == cuda_names("GPU-1abc,GPU-2abc"));
    CHECK_FALSE(binding.matches());
}

TEST_CASE("a value that was corrected in an outer step is right as it stands") {
    CHECK(gpu::compare_gpu_binding(task_after_hiding({1, 2}, cuda_names("GPU-2abc"))) ==
          gpu::GpuBinding{.used = {2}});
}

TEST_CASE("words, and UUIDs that Slurm has written, are left alone in a step with GPUs") {
    const std::string value = GENERATE("NoDevFiles", "-1", "GPU-1f2e,GPU-3a4b", "MIG-1f2e");
    gpu::TaskGpus task = task_after_hiding({1}, cuda_names(value));
    task.slurms_own = {"CUDA_VISIBLE_DEVICES"};
    CHECK(gpu::compare_gpu_binding(task) == gpu::GpuBinding{.used = {1}});
}

TEST_CASE("a step with GPUs loses an empty variable of any vendor") {
    gpu::TaskGpus task =
        task_after_hiding({0}, {{"CUDA_VISIBLE_DEVICES", "GPU-0abc"}, {"ZE_AFFINITY_MASK", ""}});
    task.slurms_own = {"CUDA_VISIBLE_DEVICES"};
    CHECK(gpu::compare_gpu_binding(task) ==
          gpu::GpuBinding{.used = {0}, .to_unset = {"ZE_AFFINITY_MASK"}});
}

TEST_CASE("a step with no GPU has Slurm's variables emptied, and only a GPU's name is stray") {
    for (const auto& variables : {GpuVariables{}, cuda_names(""), cuda_names("NoDevFiles")}) {
        gpu::TaskGpus task = task_after_hiding({}, variables);
        CHECK(gpu::compare_gpu_binding(task) == gpu::GpuBinding{});
        task.slurms_own = {"CUDA_VISIBLE_DEVICES"};
        CHECK(gpu::compare_gpu_binding(task) == gpu::GpuBinding{.corrections = cuda_names("")});
    }
    for (const auto* value : {"0", "GPU-1f2e"}) {
        CHECK(gpu::compare_gpu_binding(task_after_hiding({}, cuda_names(value))) ==
              gpu::GpuBinding{.stray = cuda_names(value), .corrections = cuda_names("")});
    }
}

TEST_CASE("only Slurm's own variables are checked, unless they tell no vendor") {
    const auto is_checked = [](const Names& slurms_own) {
        gpu::TaskGpus task = unconfined_task({1}, cuda_names("3"));
        task.slurms_own = slurms_own;
        return !gpu::compare_gpu_binding(task).stray.empty();
    };
    CHECK(is_checked({"CUDA_VISIBLE_DEVICES"}));
    CHECK(is_checked({}));
    CHECK(is_checked({"GPU_DEVICE_ORDINAL"}));
    CHECK(!is_checked({"ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"}));
}

TEST_CASE("a task that can open none of its GPUs is a mismatch that no value corrects") {
    const auto findings = findings_for({{1}, {}, true, cuda_names("0")}, {0});
    CHECK(findings.binding == gpu::GpuBinding{.locked_out = true});
    CHECK(gpu::gpu_verdict(findings) == "mismatch (hid GPUs 0; cannot open any of its own GPUs)");
}

TEST_CASE("advice on a stray variable says what to do, or what was done") {
    const std::string problem = "CUDA_VISIBLE_DEVICES=\"3\" names a GPU outside the allocation. ";
    CHECK(gpu::stray_variable_advice(findings_for(unconfined_task({1, 2}, cuda_names("3")))) ==
          problem + "Set it to 1,2.");
    CHECK(gpu::stray_variable_advice(
              findings_for(task_after_hiding({1, 2}, cuda_names("3")), {0, 3})) ==
          problem + "It is now GPU-1abc,GPU-2abc.");
    CHECK(gpu::stray_variable_advice(findings_for(unconfined_task({}, cuda_names("3")))) ==
          problem + "This step has no GPU; ask for one with --gpus=1.");
}

TEST_CASE("a variable cannot write lines of its own into the log") {
    const auto verdict = gpu::gpu_verdict(findings_for(unconfined_task({1}, cuda_names("0,a\nb"))));
    CHECK_THAT(verdict, mentions("CUDA_VISIBLE_DEVICES") && !mentions("\n"));
}

TEST_CASE("GPUs before a task's own are hidden only if no variable has to keep its numbers") {
    const auto first = [](const GpuVariables& variables, const gpu::GpuUuids& uuids) {
        return gpu::first_gpu_to_hide(
            {.allocated = {1, 2}, .variables = variables, .uuids = uuids});
    };
    const gpu::GpuVariable cuda{"CUDA_VISIBLE_DEVICES", "1,2"}, rocr{"ROCR_VISIBLE_DEVICES", "1,2"};
    CHECK(first({cuda, rocr}, uuids_for(cuda.name)) == 0);
    CHECK(first({rocr}, uuids_for(rocr.name)) == 0);
    CHECK(first({cuda, rocr}, uuids_for(rocr.name)) == 2);
    CHECK(first({cuda}, {}) == 2);
    CHECK(first({cuda}, {cuda.name, {"GPU-0", "GPU-1", "", "GPU-3"}}) == 2);
    CHECK(first(cuda_names("MIG-1,MIG-2"), {}) == 0);
    CHECK(first({}, {}) == 0);
    CHECK(gpu::first_gpu_to_hide({.variables = {cuda}}) == 0);
}

TEST_CASE("a task's variable names the GPUs that Slurm bound it to, in the task and outside it") {
    CHECK(rc::check([] {
        const auto allocated = any_gpus_among({0, 1, 2, 3, 4, 5, 6, 7});
        const auto bound = any_gpus_among(allocated);
        if (bound.empty()) return;
        gpu::TaskGpus task{.allocated = allocated,
                           .variables = cuda_names(gpu::gpu_list(bound)),
                           .uuids = uuids_for("CUDA_VISIBLE_DEVICES", 8)};
        if (*rc::gen::arbitrary<bool>()) {
            for (const int gpu : any_gpus_among(allocated)) task.uuids.of_gpu[gpu].clear();
        }
        for (int gpu = 0; gpu < 8; ++gpu) {
            if (gpu < gpu::first_gpu_to_hide(task) || std::ranges::binary_search(allocated, gpu))
                task.openable.push_back(gpu);
        }
        const auto binding = gpu::compare_gpu_binding(task);
        RC_ASSERT(binding.stray.empty());
        RC_ASSERT(binding.used == bound);
        RC_ASSERT(as_cuda_sees(task, binding) == bound);
        task.openable = {0, 1, 2, 3, 4, 5, 6, 7};
        RC_ASSERT(as_cuda_sees(task, binding) == bound);
    }));
}

TEST_CASE("once corrected, no list of indexes leads outside the allocation") {
    CHECK(rc::check([] {
        const gpu::GpuIndexes node{0, 1, 2, 3, 4, 5, 6, 7};
        const auto named = any_gpus_among(node);
        if (named.empty()) return;
        const gpu::TaskGpus task{any_gpus_among(node), node, *rc::gen::arbitrary<bool>(),
                                 cuda_names(gpu::gpu_list(named))};
        const auto used = as_cuda_sees(task, gpu::compare_gpu_binding(task));
        RC_ASSERT(std::ranges::includes(task.allocated, used));
        RC_ASSERT(used.empty() == task.allocated.empty());
    }));
}
