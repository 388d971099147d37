#include "gpu/gres_conf.hpp"

#include "support/catch.hpp"
#include "support/scratch.hpp"

using namespace reserve;

namespace {

Names gres_files_of(std::string_view node, std::string_view text) {
    return gpu::gpu_files_in_gres_conf(config::parse_conf_lines(text, "gres.conf"), node);
}

bool shares_gpus_freely(std::string_view node, std::string_view text) {
    return gpu::has_no_consume_gpus(config::parse_conf_lines(text, "slurm.conf"), node);
}

}  // namespace

TEST_CASE("a node's GPU files come from its own lines and those for every node") {
    const auto* text =
        "AutoDetect=off\n"
        "NodeName=gpu[1-2] Name=gpu Type=h100 File=/dev/nvidia[2-3] Cores=0-7\n"
        "NodeName=gpu10 Name=gpu File=/dev/nvidia7\n"
        "Name=gpu File=/dev/nvidia0\n";
    CHECK(gres_files_of("gpu1", text) == Names{"/dev/nvidia2", "/dev/nvidia3", "/dev/nvidia0"});
    CHECK(gres_files_of("cpu1", text) == Names{"/dev/nvidia0"});
}

TEST_CASE("other resources, and GPUs with no file, give no GPU files") {
    CHECK(gres_files_of("gpu1",
                        "Name=shard Count=8 File=/dev/nvidia0\nName=nic File=/dev/mlx0\n"
                        "Name=gpu Count=4\n# Name=gpu File=/dev/nvidia1\n")
              .empty());
}

TEST_CASE("gres.conf may say File, Files or MultipleFiles, in any letter case") {
    CHECK(gres_files_of("gpu1",
                        "name=GPU file=/dev/a\nName=gpu Files=/dev/b\n"
                        "Name=gpu MultipleFiles=/dev/c,/dev/caps/d[1-2]\n") ==
          Names{"/dev/a", "/dev/b", "/dev/c", "/dev/caps/d1", "/dev/caps/d2"});
}

TEST_CASE("gres.conf is read through includes, continued lines and Windows line ends") {
    const Scratch folder;
    folder.write("gpus.conf", "\xef\xbb\xbfName = gpu \\\r\n\tFile=\"/dev/nvidia[0-1]\" # two\r\n");
    const auto lines = config::read_conf_file(folder.write("gres.conf", "Include gpus.conf"));
    CHECK(gpu::gpu_files_in_gres_conf(lines.value_or(std::vector<config::ConfLine>{}), "gpu1") ==
          Names{"/dev/nvidia0", "/dev/nvidia1"});
}

TEST_CASE("a bad gres.conf value is refused with its line, unless it is another node's") {
    const auto* text = "\nNodeName=gpu1 Name=gpu File=/dev/nvidia[0-\n";
    CHECK_THROWS_WITH(gres_files_of("gpu1", text), mentions("gres.conf:2: bad list of device"));
    CHECK(gres_files_of("gpu2", text).empty());
    CHECK_THROWS_WITH(gres_files_of("gpu1", "NodeName=gpu[1 Name=gpu File=/dev/a"),
                      mentions("gres.conf:1"));
}

TEST_CASE("no_consume GPUs are found on a node's line or its default") {
    const auto* text =
        "NodeName=a Gres=nic:1,gpu:h100:no_consume:4\n"
        "NodeName=b Gres=gpu:4,bandwidth:no_consume:4G\n"
        "NodeName=DEFAULT Gres=gpu:no_consume:2\n"
        "NodeName=DEFAULT CPUs=8\n"
        "NodeName=c[1-2]\n"
        "NodeName=d Gres=gpu:2\n";
    for (const auto* node : {"a", "c2"}) CHECK(shares_gpus_freely(node, text));
    for (const auto* node : {"b", "d", "e"}) CHECK_FALSE(shares_gpus_freely(node, text));
}
