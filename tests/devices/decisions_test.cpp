// Decisions that follow from a GPU's attributes.
#include <doctest/doctest.h>

#include <cmath>

#include "device/counter_names.hpp"
#include "device/gpu_attributes.hpp"
#include "support/program.hpp"

using namespace gpuhost;
using namespace gpuhost::device;
using testing::contains;

TEST_CASE("free memory includes the page cache only where Linux manages the GPU's memory") {
  const testing::TempDir nodes;
  nodes.write("node1/meminfo",
              "Node 1 MemFree:   5 kB\nNode 1 Active(anon):  7000 kB\n"
              "Node 1 Active(file):   300 kB\nNode 1 Inactive(file):  20 kB\n");
  CHECK(available_gpu_bytes({}, 1000, nodes.path()) == 1000);
  CHECK(available_gpu_bytes({.numa_node = 1}, 1000, nodes.path()) == 1000 + 320 * 1024);
  CHECK(available_gpu_bytes({.numa_node = 2}, 1000, nodes.path()) == 1000);
  CHECK(available_gpu_bytes({.integrated = true}, 1000, nodes.path()) > 1 << 20);
}

TEST_CASE("a counter that the chip lacks draws advice only on a name that the user typed") {
  CHECK(missing_counter_warnings({}, {"sm__cycles_active.avg"}).empty());
  CHECK(missing_counter_warnings({"dram__bytes.sum"}, {}) ==
        std::vector<std::string>{"this GPU cannot count dram_bytes, so it is left out"});
  const auto advice_on = [](const std::string& name) {
    return missing_counter_warnings({name}, {name}).at(0);
  };
  CHECK(contains(advice_on("dram__bytes_read"), "give a full name"));
  CHECK_FALSE(contains(advice_on("dram__bytes_read.sum"), "give a full name"));
}

TEST_CASE("tensor peaks follow from the model, and unknown for other models") {
  const auto card = [](const char* name, int capability, int multiprocessors, double mhz) {
    return describe_gpu({.record = {.name = name,
                                    .compute_capability = capability,
                                    .multiprocessors = multiprocessors,
                                    .sm_mhz = mhz}});
  };
  const auto tera = [](double flops) { return doctest::Approx(flops * 1e12).epsilon(0.005); };
  const DeviceRecord h100 = card("NVIDIA H100 80GB HBM3", 90, 132, 1830);
  CHECK(h100.peak_bf16_flops == tera(989));
  CHECK(h100.peak_tf32_flops == tera(495));
  CHECK(h100.peak_fp8_flops == tera(1979));
  const DeviceRecord a100 = card("NVIDIA A100-SXM4-80GB", 80, 108, 1410);
  CHECK(a100.peak_int8_flops == tera(624));
  CHECK(a100.peak_fp8_flops == 0);
  CHECK(card("NVIDIA GeForce RTX 4090", 89, 128, 2520).peak_f16_flops == tera(165));
  CHECK(card("Tesla T4", 75, 40, 1590).peak_f16_flops == tera(65));
  CHECK(card("Tesla T4", 75, 40, 1590).peak_bf16_flops == 0);
  CHECK(card("NVIDIA H20", 90, 78, 1980).peak_f16_flops == 0);
  CHECK(card("NVIDIA GeForce GTX 1660", 75, 22, 1785).peak_f16_flops == 0);
}

TEST_CASE("counters over time are averaged over a launch's kernels, or added") {
  const char* share = "dram__throughput.avg.pct_of_peak_sustained_elapsed";
  CHECK(depends_on_time(share));
  CHECK(depends_on_time("dram__bytes.sum.per_second"));
  CHECK_FALSE(depends_on_time("dram__bytes.sum"));
  CHECK_FALSE(depends_on_time("lts__t_sector_hit_rate.pct"));
  CHECK(over_kernels(share, {{80, 3000}, {40, 1000}}) == 70);
  CHECK(over_kernels("sm__cycles_elapsed.max", {{80, 3000}, {40, 1000}}) == 120);
  CHECK(std::isnan(over_kernels(share, {})));
}
