#include "kernel/read_stages.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/strings.hpp"
#include "kernel/includes.hpp"
#include "kernel/keys.hpp"
#include "kernel/read_arguments.hpp"
#include "scenario/spaces.hpp"

namespace gpuhost::kernel {
namespace {
namespace fs = std::filesystem;

using scenario::read_key, scenario::read_text, scenario::refuse, scenario::ScenarioError;

class StageReader {
 public:
  StageReader(const StageContext& context, Kernel& kernel)
      : file_(context.file),
        scope_(context.scope),
        problems_(context.problems),
        kernel_(kernel),
        shared_{.unit = context.common, .stage = {.arguments = file_.arguments}} {}

  // The keys beside `stages` hold for each stage that does not give its own.
  void read(const Node& table, const std::string& path) {
    read_keys(table, shared_);
    const Node* stages = table.find("stages");
    if (stages == nullptr) return add_stage(shared_, table.key_at);
    std::vector<std::string_view> needed(needed_stage_keys.begin(), needed_stage_keys.end());
    std::erase_if(needed, [&](std::string_view key) { return table.find(key) != nullptr; });
    for (const Node& own : scenario::read_tables(*stages, path + ".stages")) {
      require_keys(own, fmt::format("stage {} of [{}]", kernel_.stages.size() + 1, path),
                   stage_keys, needed, problems_);
      Draft draft = shared_;
      read_keys(own, draft);
      add_stage(std::move(draft), own.at);
    }
  }

 private:
  struct Draft {
    const Node* source = nullptr;
    Unit unit;
    Stage stage;
  };

  void read_keys(const Node& table, Draft& draft) {
    Stage& stage = draft.stage;
    if (const Node* source = table.find("source")) draft.source = source;
    read_compiler_keys(table, file_.folder, draft.unit, problems_);
    const auto read_one = [&](const char* key, const auto& read) {
      read_key(table, key, problems_, read);
    };
    read_one("kernel", [&](const Node& node) { stage.function = read_text(node); });
    read_one("block", [&](const Node& node) { stage.block = read_extents(node, 3, scope_); });
    read_one("grid", [&](const Node& node) { stage.grid = read_extents(node, 3, scope_); });
    read_one("cluster", [&](const Node& node) { stage.cluster = read_extents(node, 3, scope_); });
    read_one("shared_bytes", [&](const Node& node) {
      stage.shared_bytes = scenario::read_expression(node, scope_);
    });
    read_one("cooperative",
             [&](const Node& node) { stage.cooperative = scenario::read_boolean(node); });
    read_one("arguments", [&](const Node& list) {
      stage.arguments = read_arguments(list, ArgumentList::own, file_, scratch_, scope_, problems_);
      for (const Argument& argument : stage.arguments) {
        if (argument.role == GPUHOST_SCRATCH && !argument.is_tensor_map())
          scratch_.push_back(argument);
      }
    });
  }

  void add_stage(Draft draft, scenario::Position at) {
    draft.stage.place = problems_.place(at);
    if (draft.source != nullptr)
      problems_.attempt([&] { draft.stage.unit = place_of(draft.unit, *draft.source); });
    kernel_.stages.push_back(std::move(draft.stage));
  }

  // Stages that are compiled alike share a module, and so its __device__ variables.
  std::size_t place_of(Unit& unit, const Node& source) {
    try {
      unit.sources = read_sources(file_.folder / read_text(source), unit.include_dirs);
    } catch (const InputError& error) {
      throw ScenarioError(source.at, error.what());
    }
    const auto is_alike = [&](const Unit& other) {
      return other.sources.files == unit.sources.files && other.options == unit.options &&
             other.include_dirs == unit.include_dirs;
    };
    std::vector<Unit>& units = kernel_.units;
    const std::size_t place = std::ranges::find_if(units, is_alike) - units.begin();
    if (place == units.size()) units.push_back(std::move(unit));
    return place;
  }

  const KernelFile& file_;
  const Scope& scope_;
  Problems& problems_;
  Kernel& kernel_;
  Draft shared_;
  std::vector<Argument> scratch_;
};

void choose_macros(Kernel& kernel) {
  for (Tunable& tunable : kernel.tunables) {
    const bool is_passed = std::ranges::any_of(kernel.stages, [&](const Stage& stage) {
      return has_template_argument(stage.function, tunable.name);
    });
    for (Unit& unit : kernel.units) {
      if (is_passed && has_template_parameter(unit.sources, tunable.name)) {
        tunable.is_template_argument = true;
      } else {
        unit.macros.insert(tunable.name);
      }
    }
  }
}

void mark_shared_buffers(std::vector<Stage>& stages) {
  for (Stage& stage : stages) {
    for (Argument& argument : stage.arguments) {
      argument.is_in_other_stages = std::ranges::any_of(stages, [&](const Stage& other) {
        return &other != &stage &&
               std::ranges::count(other.arguments, argument.name, &Argument::name) != 0;
      });
    }
  }
}

}  // namespace

// The cache must know every file that the compiler reads.
void read_compiler_keys(const Node& table, const fs::path& folder, Unit& unit, Problems& problems) {
  const auto add_include_dir = [&](const Node& node, const std::string& name) {
    std::error_code absent;
    if (!fs::is_directory(folder / name, absent))
      refuse(node, "names no folder in " + printable(folder.string()));
    unit.include_dirs.push_back(fs::weakly_canonical(folder / name));
  };
  read_elements(table, "include_dirs", problems,
                [&](const Node& node) { add_include_dir(node, read_text(node)); });
  read_elements(table, "options", problems, [&](const Node& node) {
    const std::string& option = read_text(node);
    if (option.starts_with("-I")) return add_include_dir(node, option.substr(2));
    if (option.starts_with("--include-path")) refuse(node, "belongs in include_dirs");
    if (option.starts_with("-include") || option.starts_with("--pre-include"))
      refuse(node, "cannot be followed; write an #include in the source");
    unit.options.push_back(option);
  });
}

void read_stages(const Node& table, const std::string& path, Keys other_keys,
                 const StageContext& context, Kernel& kernel) {
  std::vector<std::string_view> keys(stage_keys.begin(), stage_keys.end());
  keys.insert(keys.end(), other_keys.begin(), other_keys.end());
  require_keys(table, '[' + path + ']', keys,
               table.find("stages") == nullptr ? Keys(needed_stage_keys) : Keys(),
               context.problems);
  context.problems.attempt([&] { StageReader(context, kernel).read(table, path); });
  choose_macros(kernel);
  mark_shared_buffers(kernel.stages);
}

}  // namespace gpuhost::kernel
