#include <fmt/core.h>

#include <algorithm>

#include "core/strings.hpp"
#include "kernel/keys.hpp"
#include "kernel/read_arguments.hpp"
#include "kernel/read_stages.hpp"
#include "scenario/source.hpp"
#include "scenario/spaces.hpp"
#include "scenario/values.hpp"
#include "tuning/space.hpp"

namespace gpuhost::kernel {
namespace {
namespace fs = std::filesystem;

using scenario::read_key, scenario::read_list, scenario::read_text, scenario::refuse,
    scenario::ScenarioError;

class KernelFileReader {
 public:
  KernelFile read(const std::string& path) {
    problems_.enter(path);
    file_.name = replace_all(fs::path(path).filename(), ".kernel.toml", "");
    problems_.attempt([&] {
      const scenario::Source source = scenario::read_source(path, "kernel file");
      file_.folder = source.folder;
      read_root(scenario::parse_document(source.text));
    });
    problems_.throw_if_any();
    mark_sizes();
    return std::move(file_);
  }

 private:
  void read_root(const Node& root) {
    scenario::check_format(root, kernel_file_format, problems_);
    require_keys(root, "a kernel file", file_keys, needed_file_keys, problems_);
    read_string(root, "name", file_.name);
    read_string(root, "summary", file_.summary);
    read_string(root, "version", file_.version);
    const Node* name = root.find("name");
    problems_.attempt([&] { require_name(file_.name, (name != nullptr ? *name : root).at); });
    read_entries(root, "params", problems_, [&](const Node& entry) { read_param(entry); });
    read_work(root);
    read_problem(root);
    read_compiler_keys(root, file_.folder, common_, problems_);
    read_key(root, "reference", problems_, [&](const Node& table) { read_reference(table); });
    read_entries(root, "variants", problems_, [&](const Node& table) { read_variant(table); });
    read_key(root, "variants", problems_, [&](const Node& node) {
      if (node.kind == Node::Kind::table && node.children.empty()) refuse(node, "has no kernel");
    });
  }

  void read_string(const Node& table, const char* key, std::string& text) {
    read_key(table, key, problems_, [&](const Node& node) { text = read_text(node); });
  }

  void read_param(const Node& entry) {
    require_free_name(entry, {});
    scope_.push_back({entry.key, std::int64_t{0}});  // even if it is bad, to spare more mistakes
    if (entry.kind != Node::Kind::scalar)
      refuse(entry, "takes one default; sweep it with --set or in a scenario");
    const Value example = example_of(entry);
    if (std::holds_alternative<std::string>(example))
      refuse(entry, "must be a number, such as 4096 or \"16Mi\", or true or false");
    plugins::ParamInfo param = scenario::any_value_like(entry.key, example);
    scope_.back().value = param.fallback = scenario::read_value(entry, param);
    file_.params.push_back(std::move(param));
  }

  void read_work(const Node& root) {
    const auto read_count = [&](const char* key, std::optional<tuning::Expression>& count) {
      read_key(root, key, problems_,
               [&](const Node& node) { count = scenario::read_expression(node, scope_); });
    };
    read_count("flops", file_.flops);
    read_count("bytes", file_.bytes);
    read_count("items", file_.items);
    read_key(root, "flop_type", problems_, [&](const Node& node) {
      file_.flop_type =
          read_text(node) == "tf32" ? std::uint32_t{GPUHOST_TF32} : read_type(node).code;
    });
  }

  void read_problem(const Node& root) {
    read_key(root, "arguments", problems_, [&](const Node& list) {
      file_.arguments = read_arguments(list, ArgumentList::shared, file_, {}, scope_, problems_);
      if (file_.arguments.size() == read_list(list).size() &&
          std::ranges::none_of(file_.arguments, &Argument::is_result))
        refuse(list, "has no output or in_out, so there would be nothing to check");
    });
    read_key(root, "constants", problems_, [&](const Node& list) {
      file_.constants = read_arguments(list, ArgumentList::constants, file_, {}, scope_, problems_);
    });
    read_key(root, "tolerance", problems_, [&](const Node& table) { read_tolerance(table); });
  }

  void read_tolerance(const Node& table) {
    require_keys(table, "the tolerance", tolerance_keys, {}, problems_);
    const auto read_allowance = [&](const char* key, double& allowance) {
      read_key(table, key, problems_, [&](const Node& node) {
        allowance = scenario::read_real(node);
        if (allowance < 0) refuse(node, "is out of range; it cannot be negative");
      });
    };
    gpuhost_comparison& allowed = file_.tolerance;
    read_allowance("relative", allowed.relative);
    read_allowance("absolute", allowed.absolute);
    read_allowance("ulps", allowed.ulps);
    read_allowance("multiple", allowed.multiple);
    const Node* multiple = table.find("multiple");
    if (multiple == nullptr) allowed.flags = GPUHOST_COMPARE_STATED;
    if (multiple != nullptr && (table.children.size() > 1 || allowed.multiple == 0))
      refuse(*multiple, "must be more than zero, and the tolerance's only key");
  }

  void read_reference(const Node& table) {
    read_stages(table, "reference", reference_keys, {file_, common_, scope_, problems_},
                file_.reference);
    read_key(table, "type", problems_, [&](const Node& node) {
      file_.reference_type = scenario::read_choice(node, {"f32", "f64"}) == 0
                                 ? find_element_type(GPUHOST_F32)
                                 : find_element_type(GPUHOST_F64);
    });
  }

  void read_tunable(const Node& entry, Kernel& kernel) {
    require_free_name(entry, scope_);
    Tunable& tunable = kernel.tunables.emplace_back(Tunable{entry.key, {std::int64_t{0}}});
    if (kernel.tunables.size() > tuning::max_tunables)
      refuse(entry, fmt::format("is over the limit of {} tunables", tuning::max_tunables));
    scenario::SweepAllowance allowance;
    std::vector<Value> values = scenario::read_values(
        entry, scenario::any_value_like(entry.key, example_of(entry)), allowance, problems_);
    if (values.size() > tuning::max_tunable_values)
      refuse(entry, fmt::format("is over the limit of {} values", tuning::max_tunable_values));
    if (!values.empty()) tunable.values = std::move(values);
  }

  void read_variant(const Node& table) {
    require_name(table.key, table.key_at);
    Kernel kernel{.name = table.key};
    read_string(table, "summary", kernel.summary);
    read_key(table, "faulty", problems_,
             [&](const Node& node) { kernel.faulty = scenario::read_boolean(node); });
    read_entries(table, "tune", problems_, [&](const Node& entry) { read_tunable(entry, kernel); });
    const Scope scope = tuning::with_first_values(scope_, kernel.tunables);
    read_stages(table, "variants." + table.key, variant_keys, {file_, common_, scope, problems_},
                kernel);
    read_elements(table, "where", problems_, [&](const Node& rule) {
      kernel.rules.push_back(scenario::read_expression(rule, scope).text());
    });
    if (kernel.summary.empty()) {
      for (const Stage& stage : kernel.stages)
        kernel.summary += (kernel.summary.empty() ? "" : ", then ") + stage.function;
    }
    file_.variants.push_back(std::move(kernel));
  }

  // The parameters that shapes use are those that `check` varies.
  void mark_sizes() {
    for (const Argument& argument : file_.arguments) {
      for (const tuning::Expression& extent : argument.shape) {
        for (const std::size_t place : extent.places()) {
          plugins::ParamInfo& param = file_.params[place];
          const auto* size = std::get_if<std::int64_t>(&param.fallback);
          if (size == nullptr || *size < 1) continue;
          param.is_size = true;
          param.min = std::int64_t{0};
        }
      }
    }
  }

  Problems problems_;
  KernelFile file_;
  Scope scope_;
  Unit common_;  // the options and folders of them all
};

}  // namespace

KernelFile read_kernel_file(const std::string& path) { return KernelFileReader().read(path); }

}  // namespace gpuhost::kernel
