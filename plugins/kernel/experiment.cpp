#include "kernel/experiment.hpp"

#include <list>
#include <map>

#include "gpuhost/sdk/buffers.hpp"
#include "gpuhost/sdk/references.hpp"
#include "kernel/configured_kernel.hpp"

namespace gpuhost::kernel {
namespace {

using detail::served;
using Buffers = std::map<std::string, const gpuhost_buffer*>;

// So that a fault in the reference is not taken for the variant's.
template <class Body>
auto as_reference(const Body& body) {
  try {
    return body();
  } catch (const Failure& failure) {
    throw Failure(failure.status() == GPUHOST_SKIP ? GPUHOST_SKIP : GPUHOST_ERROR,
                  std::string("the reference: ") + failure.what());
  }
}

using AddressOf = std::function<void*(const Argument&)>;

class LoadedStage {
 public:
  LoadedStage(const ConfiguredStage& configured, const Module& module, const gpuhost_device& device,
              const AddressOf& address_of)
      : stage_(configured.stage),
        function_(module.find(configured.lowered), configured.geometry, device),
        words_(configured.words) {
    for (std::size_t i = 0; i < words_.size(); ++i) {
      const Argument& argument = stage_.arguments[i];
      if (argument.is_tensor_map()) {
        maps_.push_back(encode_tensor_map(configured.tilings.at(i), address_of(argument)));
        pointers_.push_back(&maps_.back());
        continue;
      }
      if (!argument.is_value()) words_[i] = reinterpret_cast<std::uintptr_t>(address_of(argument));
      pointers_.push_back(&words_[i]);
    }
  }

  void launch(const gpuhost_host& host, std::size_t stage_count) {
    in_stage(stage_, stage_count, [&] { function_.launch(pointers_.data(), host.stream); });
  }

 private:
  const Stage& stage_;
  Function function_;
  std::vector<std::uint64_t> words_;  // a narrow value is in the low bytes, which come first
  std::list<CUtensorMap> maps_;
  std::vector<void*> pointers_;
};

// A kernel that is ready to launch.
class LoadedKernel {
 public:
  LoadedKernel(const gpuhost_host& host, const ConfiguredKernel& configured, const Buffers& lent,
               const AddressOf& address_of) {
    for (const ConfiguredUnit& unit : configured.units) {
      const Module& module = modules_.emplace_back(unit.binary->image);
      for (const auto& [name, lowered] : unit.symbols)
        module.set_symbol(lowered, *lent.at(name), host.stream);
    }
    for (const ConfiguredStage& one : configured.stages) {
      in_stage(one.stage, configured.stages.size(), [&] {
        stages_.emplace_back(one, modules_[one.stage.unit], *host.device, address_of);
      });
    }
  }

  void launch(const gpuhost_host& host) {
    for (LoadedStage& stage : stages_) stage.launch(host, stages_.size());
  }

 private:
  std::vector<Module> modules_;
  std::list<LoadedStage> stages_;
};

class KernelExperiment {
 public:
  KernelExperiment(const gpuhost_host& host, const VariantData& data) : file_(data.file) {
    const ConfiguredKernel configured(host, file_, data.kernel);
    std::vector lists{&file_.arguments, &file_.constants};
    for (const Stage& stage : data.kernel.stages) lists.push_back(&stage.arguments);
    for (const auto* list : lists) {
      for (const Argument& argument : *list) {
        if (!argument.is_value() && !lent_.contains(argument.name))
          lent_[argument.name] = lend(host, argument, configured.scope);
      }
    }
    declare_work(host, configured.scope);
    host.uses(&host, "NVRTC", nvrtc_version().c_str());
    for (const ConfiguredUnit& unit : configured.units) {
      const std::string target = ptx_target(*unit.binary);
      if (!target.empty()) host.uses(&host, "PTX", target.c_str());
    }
    loaded_.emplace(host, configured, lent_,
                    [this](const Argument& argument) { return lent_.at(argument.name)->data; });
    wait_for(host.stream);
  }

  void launch(const gpuhost_host& host) { loaded_->launch(host); }

  void verify(const gpuhost_host& host) const {
    Buffers truths;
    bool any_new = false;
    for (const Argument& argument : file_.arguments) {
      if (!argument.is_result()) continue;
      std::int32_t is_new = 0;
      truths[argument.name] = served(host.reference(&host, lent_.at(argument.name), "reference",
                                                    file_.truth_type(argument).code, &is_new));
      any_new = any_new || is_new != 0;
    }
    if (any_new) as_reference([&] { launch_reference(host, truths); });
    for (const auto& [name, truth] : truths) {
      gpuhost_comparison comparison = file_.tolerance;
      comparison.result = lent_.at(name);
      comparison.truth = truth;
      const gpuhost_status status = host.compare(&host, &comparison, nullptr);
      if (status != GPUHOST_OK) throw Failure(status, "");  // the host knows why
    }
  }

 private:
  static const gpuhost_buffer* lend(const gpuhost_host& host, const Argument& buffer,
                                    const Scope& scope) {
    const BufferShape shape = shape_of(buffer, scope);
    const std::size_t rank = shape.extents().size();
    const gpuhost_buffer_spec spec{
        .struct_size = sizeof spec,
        .role = buffer.role,
        .name = buffer.name.c_str(),
        .count = shape.count(),
        .type = buffer.type->code,
        .flags = buffer.flags,
        .fill = buffer.fill,
        .a = real(buffer.fill_a, scope),
        .b = real(buffer.fill_b, scope),
        .shape = shape.extents().data(),
        .rank = static_cast<std::uint32_t>(rank > 1 ? rank : 0),
        .path = buffer.file.empty() ? nullptr : buffer.file.c_str(),
        .tensor = buffer.tensor.empty() ? nullptr : buffer.tensor.c_str()};
    return served(host.lend(&host, &spec));
  }

  void declare_work(const gpuhost_host& host, const Scope& scope) const {
    const auto count = [&](const std::optional<tuning::Expression>& expression) -> std::uint64_t {
      const std::int64_t value = expression ? whole(*expression, scope) : 0;
      if (value < 0)
        throw Failure(GPUHOST_ERROR, "the work \"" + expression->text() + "\" is negative");
      return value;
    };
    const gpuhost_work work{.struct_size = sizeof work,
                            .bytes = count(file_.bytes),
                            .flops = count(file_.flops),
                            .items = count(file_.items),
                            .flop_type = file_.flop_type};
    host.declare(&host, &work);
  }

  // The reference reads the case's inputs, but has results and scratch of its own.
  void launch_reference(const gpuhost_host& host, const Buffers& truths) const {
    const ConfiguredKernel configured(host, file_, file_.reference);
    std::map<std::string, void*> scratch;
    LoadedKernel reference(host, configured, lent_, [&](const Argument& argument) {
      if (argument.is_result()) return truths.at(argument.name)->data;
      if (argument.role != GPUHOST_SCRATCH) return lent_.at(argument.name)->data;
      const BufferShape shape = shape_of(argument, configured.scope);
      void*& memory = scratch[argument.name];
      if (memory == nullptr)
        memory = served(host.workspace(&host, product(shape.count(), argument.type->bytes)));
      return memory;
    });
    reference.launch(host);
    wait_for(host.stream);
  }

  const KernelFile& file_;
  Buffers lent_;
  std::optional<LoadedKernel> loaded_;
};

const VariantData& data_at(const void* data) { return *static_cast<const VariantData*>(data); }
KernelExperiment& experiment_at(void* state) { return *static_cast<KernelExperiment*>(state); }

}  // namespace

void set_callbacks(gpuhost_variant& variant) {
  variant.compile = [](const gpuhost_host* host, const void* data, std::uint64_t* code) {
    return detail::guarded(host, [&] {
      const KernelFile& file = data_at(data).file;
      *code = ConfiguredKernel(*host, file, data_at(data).kernel).code();
      as_reference([&] { return ConfiguredKernel(*host, file, file.reference); });
    });
  };
  variant.setup = [](const gpuhost_host* host, const void* data, void** state) {
    return detail::guarded(host, [&] { *state = new KernelExperiment(*host, data_at(data)); });
  };
  variant.launch = [](const gpuhost_host* host, void* state) {
    return detail::guarded(host, [&] { experiment_at(state).launch(*host); });
  };
  variant.verify = [](const gpuhost_host* host, void* state) {
    return detail::guarded(host, [&] { experiment_at(state).verify(*host); });
  };
  variant.teardown = [](const gpuhost_host* /*host*/, void* state) {
    delete &experiment_at(state);
  };
}

}  // namespace gpuhost::kernel
