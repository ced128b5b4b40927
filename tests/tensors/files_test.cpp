#include <doctest/doctest.h>

#include <random>

#include "core/input_error.hpp"
#include "support/program.hpp"
#include "support/tensor_files.hpp"
#include "tensors/tensor.hpp"

using namespace gpuhost;
using namespace gpuhost::tensors;
using namespace testing;

namespace {

Tensor read(const std::string& contents, std::uint32_t type, const TensorName& name = {"x"}) {
  const TempDir folder;
  return read_tensor(folder.write("data", contents), name, *find_element_type(type));
}

std::string refusal(const std::string& contents, std::uint32_t type = GPUHOST_F32,
                    const TensorName& name = {"x"}) {
  try {
    read(contents, type, name);
  } catch (const InputError& error) {
    return error.what();
  }
  return "it was read";
}

const std::string two_floats = bytes_of<float>({1.5F, -2});
const std::string model = safetensors_file(
    R"({"__metadata__":{"format":"pt"},"fc.bias":{"dtype":"F32","shape":[2],"data_offsets":[4,12]},)"
    R"("x":{"dtype":"F8_E4M3","shape":[2,2],"data_offsets":[0,4]}}   )",
    "abcd" + two_floats);

}  // namespace

TEST_CASE("a .npy file is read in any version, byte order and order of axes") {
  CHECK(read(npy_file("<f4", "(2,)", two_floats), GPUHOST_F32).bytes == two_floats);
  CHECK(read(npy_file("<f4", "(1, 2)", two_floats, false, 3), GPUHOST_F32).shape == Shape{1, 2});
  CHECK(read(npy_file(">u2", "(2,)", "abcd"), GPUHOST_U16).bytes == "badc");
  CHECK(read(npy_file("|u1", "(2, 3, 2)", "abcdefghijkl", true), GPUHOST_U8).bytes ==
        "agciekbhdjfl");
  CHECK(read(npy_file("<i2", "()", "ab"), GPUHOST_I16).bytes == "ab");
  CHECK(read(npy_file("<f8", "(0, 3)", ""), GPUHOST_F64).bytes.empty());
  CHECK(read(npy_file("<V1", "(2,)", "ab"), GPUHOST_E4M3).bytes == "ab");
  CHECK(read(npy_file("<f1", "(2,)", "ab"), GPUHOST_E5M2).bytes == "ab");
  CHECK(read(npy_file("<V2", "(2,)", "abcd"), GPUHOST_BF16).bytes == "abcd");
  CHECK(read(npy_file("<f4", "(2,)", two_floats), GPUHOST_E4M3).bytes == "\x3c\xc0");
}

TEST_CASE("a tensor of a .safetensors file is chosen by its name") {
  CHECK(read(model, GPUHOST_E4M3).bytes == "abcd");
  CHECK(read(model, GPUHOST_F32, {"fc.bias", true}).bytes == two_floats);
  CHECK(contains(refusal(model, GPUHOST_F32, {"fc.bais", true}), "did you mean \"fc.bias\""));
}

TEST_CASE("a damaged or mistyped file is refused with its cause") {
  CHECK(contains(refusal(""), "it is empty"));
  CHECK(contains(refusal("1.5,2.5\n"), "neither a .npy nor a .safetensors"));
  CHECK(contains(refusal("PK\3\4 and so on"), "archive"));
  CHECK(contains(refusal("version https://git-lfs.github.com/spec/v1\n"), "git lfs pull"));
  CHECK(contains(refusal(npy_file("<f8", "(1,)", two_floats)),
                 "holds f64, and the buffer is of f32"));
  CHECK(contains(refusal(npy_file("<c8", "(1,)", two_floats)), "\"<c8\""));
  CHECK(contains(refusal(npy_file("|O", "(1,)", two_floats)), "\"|O\""));
  CHECK(contains(refusal(npy_file("<f4", "(3,)", two_floats)),
                 "cut short: [3] of f32 takes 12 bytes"));
  CHECK(contains(refusal(npy_file("<f4", "(-2,)", two_floats)), "header is damaged"));
  CHECK(contains(refusal(npy_file("<f4", "(4294967296, 4294967296)", "")), "header is damaged"));
  CHECK(contains(refusal(npy_file("|b1", "(1,)", "\2"), GPUHOST_BOOL), "neither 0 nor 1"));
  CHECK(contains(refusal(npy_file("<f4", "(1,)", bytes_of<float>({0.1F})), GPUHOST_BF16),
                 "round them"));
  CHECK(contains(refusal(npy_file("<V1", "(2,)", "ab"), GPUHOST_E5M2), "\"<V1\""));
  CHECK(contains(refusal(model.substr(0, 40)), "cut short, in its header"));
  CHECK(
      contains(refusal(model.substr(0, model.size() - 1), GPUHOST_F32, {"fc.bias"}), "cut short"));
}

TEST_CASE("any damage to a file gives an error or an array that fits its shape") {
  std::mt19937 random(5);
  const std::string npy = npy_file("<f4", "(1, 2)", two_floats, true);
  int refused = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::string contents = trial % 2 == 0 ? npy : model;
    contents[random() % contents.size()] =
        trial % 3 == 0 ? "0129-,([{'\""[random() % 11] : static_cast<char>(random());
    if (trial % 5 == 0) contents.resize(random() % contents.size());
    try {
      const Tensor tensor = read(contents, GPUHOST_F32, {"fc.bias"});
      std::uint64_t bytes = 4;
      for (const std::uint64_t extent : tensor.shape) bytes *= extent;
      REQUIRE(tensor.bytes.size() == bytes);
    } catch (const InputError&) {
      ++refused;
    }
  }
  CHECK(refused > 1000);
}

TEST_CASE("what is saved is read back, in every type") {
  const TempDir folder;
  const std::string path = folder.path() / "saved.npy";
  for (const ElementType& type : element_types) {
    CAPTURE(type.name);
    std::string bytes(6 * type.bytes, 0);
    for (int i = 0; i < 6; ++i)
      set_element_bits(bytes.data(), type.bytes, i,
                       type.is_float ? float_bits(i - 2.5, type) : i % 2);
    write_npy(path, type, {3, 2}, bytes.data());
    const Tensor tensor = read_tensor(path, {}, type);
    CHECK(tensor.shape == Shape{3, 2});
    CHECK(tensor.bytes == bytes);
    CHECK(read_file(path).find('\n') % 64 == 63);
  }
}
