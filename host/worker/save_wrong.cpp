#include "worker/save_wrong.hpp"

#include <filesystem>

#include "core/open_file.hpp"
#include "core/strings.hpp"
#include "tensors/tensor.hpp"
#include "worker/checks/verifier.hpp"

namespace gpuhost::worker {

void save_wrong_case(PluginCase& plugin, const std::string& folder) {
  const auto save = [&](const Buffer& buffer, const char* part, const ElementType& type,
                        const void* data) {
    const std::string path =
        std::filesystem::path(folder) / (replace_all(buffer.name, "/", "%2F") + part + ".npy");
    make_folders_above(path);
    tensors::write_npy(path, type,
                       buffer.shape.empty() ? tensors::Shape{buffer.handle.count} : buffer.shape,
                       data);
  };
  // Downloaded, and not drawn again, since the fault may be that an input was changed.
  const auto save_region = [&](const Buffer& buffer, const char* part, device::Region region) {
    save(buffer, part, buffer.type, download(*buffer.memory, region).data());
  };
  for (const Buffer& buffer : plugin.buffers.all()) {
    if (buffer.is_input() || buffer.is_result()) save_region(buffer, "", buffer.region());
    if (buffer.role == GPUHOST_IN_OUT) save_region(buffer, ".before", buffer.original.region);
  }
  ask_expected(plugin, [&](const Buffer& result, const ElementType& type, const void* values) {
    save(result, ".expected", type, values);
  });
}

}  // namespace gpuhost::worker
