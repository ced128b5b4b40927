#include <fmt/core.h>

#include "analysis/findings/rules.hpp"
#include "core/strings.hpp"

namespace gpuhost::analysis::rules {
namespace {

// "zeros or the input x itself"
std::string trivial_answers(const Evidence& seen, bool refused_when_signed) {
  std::vector<std::string> answers;
  for (const TrivialAnswer& one : seen.record.trivial_answers) {
    if (one.refused_when_signed != refused_when_signed) continue;
    answers.push_back(one.answer == "zeros" ? one.answer : "the input " + one.answer + " itself");
  }
  return join(answers, " or ");
}

}  // namespace

Raised trivial_answer(const Evidence& seen) {
  const std::string answers = trivial_answers(seen, false);
  if (answers.empty()) return {};
  return Advice{
      fmt::format("{} would pass as the answer to this problem", answers),
      "A kernel need compute nothing to pass, so its time says little. Choose inputs with "
      "another answer, or tighten the check."};
}

Raised weak_inputs(const Evidence& seen) {
  const std::string answers = trivial_answers(seen, true);
  if (answers.empty()) return {};
  return Advice{
      fmt::format("{} would pass on the problem's own inputs, and fails only on the signed draw",
                  answers),
      "This solution passed both. A harness that tries only the problem's inputs cannot tell."};
}

Raised untested_weights(const Evidence& seen) {
  const std::optional<Grade>& grade = seen.record.grade;
  if (!grade || grade->untested_weights.empty()) return {};
  const std::vector<std::string>& names = grade->untested_weights;
  const std::string others =
      names.size() > 1 ? " and " + counted(names.size() - 1, "other weight") : "";
  return Advice{fmt::format("{}{} went untested, at values of one or zero", names[0], others),
                "A solution that ignored them would pass too. They are tested if it keeps them as "
                "the model does, and reads them in forward."};
}

Raised overflows(const Evidence& seen) {
  if (!seen.record.grade || !seen.record.grade->overflows) return {};
  return Advice{"on inputs 100 times as large it gives infinity or NaN, and the model does not",
                "Look for an exp() with no maximum subtracted, or a sum in 16 bits."};
}

Raised fell_back(const Evidence& seen) {
  if (seen.record.fell_back.empty()) return {};
  return Advice{"PyTorch ran some of it eagerly: " + seen.record.fell_back,
                "The time is not that of compiled code. TORCH_LOGS=recompiles, with --verbose, "
                "shows why."};
}

Raised other_layout(const Evidence& seen) {
  if (seen.record.other_layout.empty()) return {};
  return Advice{seen.record.other_layout,
                "The values are right. A caller that needs the reference's layout pays for a copy "
                "that is not in the time."};
}

}  // namespace gpuhost::analysis::rules
