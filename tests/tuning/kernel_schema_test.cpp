// kernel.schema.json describes the format that the reader of kernel files takes.
#include <doctest/doctest.h>

#include <nlohmann/json.hpp>
#include <set>

#include "core/element_types.hpp"
#include "kernel/keys.hpp"
#include "support/places.hpp"

using namespace gpuhost::kernel;
using namespace testing;

namespace {

using KeySet = std::set<std::string>;

nlohmann::json kernel_schema() {
  return nlohmann::json::parse(read_file(source_dir() / "scenarios/kernel.schema.json"));
}

// As JSON, which a failed check can show.
template <class... Lists>
nlohmann::json sorted_union(const Lists&... lists) {
  KeySet keys;
  (keys.merge(KeySet(lists.begin(), lists.end())), ...);
  return keys;
}

nlohmann::json allowed_keys(const nlohmann::json& table, const KeySet& excluded = {}) {
  CHECK(table.at("additionalProperties") == false);
  KeySet keys;
  for (const auto& property : table.at("properties").items()) {
    if (!excluded.contains(property.key())) keys.insert(property.key());
  }
  return keys;
}

}  // namespace

TEST_CASE("the kernel files' schema has exactly the reader's keys") {
  const nlohmann::json schema = kernel_schema();
  const auto at = [&](const char* path) { return schema.at(nlohmann::json::json_pointer(path)); };
  CHECK(at("/properties/format/const") == kernel_file_format);
  CHECK(allowed_keys(schema) == sorted_union(file_keys));
  CHECK(sorted_union(at("/required")) == sorted_union(needed_file_keys));
  CHECK(sorted_union(at("/properties/tolerance/propertyNames/enum")) ==
        sorted_union(tolerance_keys));
  CHECK(allowed_keys(at("/definitions/argument")) ==
        sorted_union(input_keys, output_keys, in_out_keys, scratch_keys, value_keys));
  CHECK(allowed_keys(at("/definitions/tensor_map")) == sorted_union(tensor_map_keys));

  const nlohmann::json kernel = at("/definitions/kernel");
  const KeySet not_in_reference = at("/properties/reference/propertyNames/not/enum");
  const std::string not_in_variant =
      at("/properties/variants/additionalProperties/propertyNames/not/const");
  CHECK(allowed_keys(kernel, not_in_reference) == sorted_union(stage_keys, reference_keys));
  CHECK(allowed_keys(kernel, {not_in_variant}) == sorted_union(stage_keys, variant_keys));
  CHECK(sorted_union(at("/definitions/stage/propertyNames/enum")) == sorted_union(stage_keys));
  CHECK(sorted_union(at("/definitions/launch/anyOf/0/required")) ==
        sorted_union(needed_stage_keys));
}

TEST_CASE("the kernel files' schema offers exactly the element types") {
  nlohmann::json names;
  for (const gpuhost::ElementType& type : gpuhost::element_types) names.push_back(type.name);
  CHECK(kernel_schema()["definitions"]["type"]["enum"] == names);
}
