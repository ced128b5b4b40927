#include "kernel/prelude.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/strings.hpp"

namespace gpuhost::kernel {
namespace {

struct Definition {
  std::string name, text;
};

// The types must be those of libcu++, which declares them again: so int64_t is long long.
std::vector<Definition> standard_aliases() {
  std::vector<Definition> aliases;
  const auto add = [&](const std::string& name, const std::string& type) {
    aliases.push_back({name, type == "char" ? "signed char" : type});
    aliases.push_back({'u' + name, type == "int" ? "unsigned" : "unsigned " + type});
  };
  for (const auto& [bits, type] :
       {std::pair(8, "char"), {16, "short"}, {32, "int"}, {64, "long long"}}) {
    for (const char* kind : {"", "_least", "_fast"})
      add(fmt::format("int{}{}_t", kind, bits), type);
  }
  for (const char* name : {"intptr_t", "intmax_t"}) add(name, "long long");
  return aliases;
}

constexpr std::pair<const char*, const char*> posix_aliases[] = {
    {"ushort", "unsigned short"},  {"uint", "unsigned"},
    {"ulong", "unsigned long"},    {"ssize_t", "long"},
    {"u_char", "unsigned char"},   {"u_int", "unsigned"},
    {"u_int8_t", "unsigned char"}, {"u_int16_t", "unsigned short"},
    {"u_int32_t", "unsigned"},     {"u_int64_t", "unsigned long long"}};

// Those that libcu++ defines too are spelled as it spells them.
constexpr const char* macros = R"(CHAR_BIT 8
SCHAR_MIN (-128)
SCHAR_MAX 127
UCHAR_MAX 255
CHAR_MIN SCHAR_MIN
CHAR_MAX SCHAR_MAX
SHRT_MIN (-SHRT_MAX - 1)
SHRT_MAX 0x7fff
USHRT_MAX 0xffff
INT_MIN (-INT_MAX - 1)
INT_MAX 0x7fffffff
UINT_MAX 0xffffffff
LONG_MIN (-LONG_MAX - 1)
LONG_MAX LLONG_MAX
ULONG_MAX ULLONG_MAX
LLONG_MIN (-LLONG_MAX - 1)
LLONG_MAX 0x7fffffffffffffffLL
ULLONG_MAX 0xffffffffffffffffUL
RAND_MAX 0x7fffffff
FLT_RADIX 2
FLT_MANT_DIG 24
FLT_DIG 6
FLT_MIN_EXP (-125)
FLT_MAX_EXP 128
FLT_MIN_10_EXP (-37)
FLT_MAX_10_EXP 38
FLT_MAX 3.40282347e38f
FLT_MIN 1.17549435e-38f
FLT_TRUE_MIN 1.40129846e-45f
FLT_EPSILON 1.19209290e-7f
DBL_MANT_DIG 53
DBL_DIG 15
DBL_MIN_EXP (-1021)
DBL_MAX_EXP 1024
DBL_MIN_10_EXP (-307)
DBL_MAX_10_EXP 308
DBL_MAX 1.7976931348623157e308
DBL_MIN 2.2250738585072014e-308
DBL_TRUE_MIN 4.9406564584124654e-324
DBL_EPSILON 2.2204460492503131e-16
MAXFLOAT 3.40282347e38f
INFINITY (1.0f / 0.0f)
HUGE_VALF (1.0f / 0.0f)
HUGE_VAL (1.0 / 0.0)
NAN (0.0f / 0.0f)
offsetof(type,member) ((size_t)__INTADDR__(&((type*)0)->member)))";

constexpr const char* integer_macros = R"(INT8_MIN SCHAR_MIN
INT16_MIN SHRT_MIN
INT32_MIN INT_MIN
INT64_MIN LLONG_MIN
INT8_MAX SCHAR_MAX
INT16_MAX SHRT_MAX
INT32_MAX INT_MAX
INT64_MAX LLONG_MAX
UINT8_MAX UCHAR_MAX
UINT16_MAX USHRT_MAX
UINT32_MAX UINT_MAX
UINT64_MAX ULLONG_MAX
INTPTR_MIN INT64_MIN
INTPTR_MAX INT64_MAX
UINTPTR_MAX UINT64_MAX
INTMAX_MIN INT64_MIN
INTMAX_MAX INT64_MAX
UINTMAX_MAX UINT64_MAX
PTRDIFF_MIN INT64_MIN
PTRDIFF_MAX INT64_MAX
SIZE_MAX UINT64_MAX
INT8_C(X) X
INT16_C(X) X
INT32_C(X) X
INT64_C(X) X##LL
INTMAX_C(X) X##LL
UINT8_C(X) X
UINT16_C(X) X
UINT32_C(X) X##U
UINT64_C(X) X##ULL
UINTMAX_C(X) X##ULL)";

// glibc also has each as a float, with an f after its name.
constexpr const char* math_constants = R"(M_E 2.7182818284590452354
M_LOG2E 1.4426950408889634074
M_LOG10E 0.43429448190325182765
M_LN2 0.69314718055994530942
M_LN10 2.30258509299404568402
M_PI 3.14159265358979323846
M_PI_2 1.57079632679489661923
M_PI_4 0.78539816339744830962
M_1_PI 0.31830988618379067154
M_2_PI 0.63661977236758134308
M_2_SQRTPI 1.12837916709551257390
M_SQRT2 1.41421356237309504880
M_SQRT1_2 0.70710678118654752440)";

// NVRTC has these for float and for double, and each with an f after its name.
constexpr const char* unary_functions =
    "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 fabs floor ilogb "
    "lgamma llrint llround log log10 log1p log2 logb lrint lround nearbyint rint round sin sinh "
    "sqrt tan tanh tgamma trunc";
constexpr const char* binary_functions =
    "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder";
constexpr const char* other_functions = "fma frexp ldexp modf remquo scalbln scalbn";

// The library computes in double if given integers, or a float with a double. NVRTC would find
// such a call ambiguous.
constexpr const char* promotions = R"(
template <class> struct gpuhost_integer {};
template <class, class, class = double, class = double> struct gpuhost_mixed {};
template <> struct gpuhost_mixed<float, double> { typedef double type; };
template <> struct gpuhost_mixed<double, float> { typedef double type; };
template <class __A, class __B>
struct gpuhost_mixed<__A, __B, typename gpuhost_integer<__A>::type,
                     typename gpuhost_integer<__B>::type> { typedef double type; };
)";

// Each has an empty parameter pack, so that overload resolution prefers libcu++'s or the source's
// own.
constexpr const char* algorithms = R"(
#if !defined(min) && !defined(max) && !defined(clamp) && !defined(swap)
namespace std {
typedef decltype(nullptr) nullptr_t;
using ::size_t; using ::ptrdiff_t; using ::memcpy; using ::memset; using ::printf;
using ::malloc; using ::free;
template <class __T, class... __None>
constexpr const __T& min(const __T& __a, const __T& __b, __None*...) { return __b < __a ? __b : __a; }
template <class __T, class... __None>
constexpr const __T& max(const __T& __a, const __T& __b, __None*...) { return __a < __b ? __b : __a; }
template <class __T, class... __None>
constexpr const __T& clamp(const __T& __x, const __T& __low, const __T& __high, __None*...) {
  return __x < __low ? __low : __high < __x ? __high : __x;
}
template <class __T, class... __None> __T min(initializer_list<__T> __all, __None*...) {
  __T __least = *__all.begin();
  for (const __T& __one : __all) __least = __one < __least ? __one : __least;
  return __least;
}
template <class __T, class... __None> __T max(initializer_list<__T> __all, __None*...) {
  __T __most = *__all.begin();
  for (const __T& __one : __all) __most = __most < __one ? __one : __most;
  return __most;
}
template <class __T, class... __None> void swap(__T& __a, __T& __b, __None*...) {
  __T __held = static_cast<__T&&>(__a);
  __a = static_cast<__T&&>(__b);
  __b = static_cast<__T&&>(__held);
}
}
#endif
)";

// So that a -D among the options prevails.
std::string unless_macro(const std::string& name, const std::string& text) {
  return fmt::format("#ifndef {}\n{}\n#endif\n", name, text);
}

std::string define_macros(const std::string& lines, const Vocabulary& vocabulary) {
  std::string text;
  for (const std::string& line : split(lines, '\n')) {
    const std::string name = line.substr(0, line.find_first_of(" ("));
    if (!vocabulary.declared.contains(name)) text += unless_macro(name, "#define " + line);
  }
  return text;
}

std::string define_alias(const Definition& alias, bool in_std) {
  const std::string also = in_std ? " namespace std { using ::" + alias.name + "; }" : "";
  return unless_macro(alias.name, fmt::format("typedef {} {};{}", alias.text, alias.name, also));
}

// An alias may be declared again, as the same type.
bool is_taken(const Definition& alias, const Vocabulary& vocabulary) {
  const auto found = vocabulary.declared.find(alias.name);
  if (found == vocabulary.declared.end()) return false;
  return std::ranges::any_of(found->second, [&](const std::string& type) {
    return type != alias.text && type != alias.text + " int" && type != "signed " + alias.text &&
           type != alias.name;
  });
}

}  // namespace

std::string integer_types() {
  std::string text;
  for (const Definition& alias : standard_aliases()) text += define_alias(alias, true);
  return text + define_macros(integer_macros, {});
}

std::string math_functions() {
  std::string text = promotions, names = "abs labs llabs isfinite isinf isnan signbit";
  for (const char* type :
       {"bool", "char", "signed char", "unsigned char", "short", "unsigned short", "int",
        "unsigned", "long", "unsigned long", "long long", "unsigned long long"})
    text +=
        fmt::format("template <> struct gpuhost_integer<{}> {{ typedef double type; }};\n", type);
  for (const std::string& name :
       split(std::string(unary_functions) + " isfinite isinf isnan signbit", ' ')) {
    text += fmt::format(
        "template <class __T, class __D = typename gpuhost_integer<__T>::type, class... __None>\n"
        "auto ({0})(__T __x, __None*...) -> decltype(({0})(0.0)) {{ return ({0})(__D(__x)); }}\n",
        name);
  }
  for (const std::string& name : split(binary_functions, ' ')) {
    text += fmt::format(
        "template <class __A, class __B, class __D = typename gpuhost_mixed<__A, __B>::type, "
        "class... __None>\n"
        "__D ({0})(__A __a, __B __b, __None*...) {{ return ({0})(__D(__a), __D(__b)); }}\n",
        name);
  }
  for (const char* functions : {unary_functions, binary_functions, other_functions}) {
    for (const std::string& name : split(functions, ' ')) names += fmt::format(" {0} {0}f", name);
  }
  text += "namespace std {\n";
  for (const std::string& name : split(names, ' '))
    text += unless_macro(name, "using ::" + name + ';');
  return unless_macro("GPUHOST_MATH", "#define GPUHOST_MATH\n" + text + '}');
}

std::string prelude_for(const Vocabulary& vocabulary) {
  const bool fills_std = !vocabulary.declared.contains("std");
  std::string text = define_macros(macros, vocabulary);
  for (const std::string& line : split(math_constants, '\n'))
    text += define_macros(line + '\n' + replace_all(line, " ", "f ") + 'f', vocabulary);
  for (const Definition& alias : standard_aliases()) {
    if (!is_taken(alias, vocabulary)) text += define_alias(alias, fills_std);
  }
  // A source may test one of these to learn whether it must declare the types.
  if (std::ranges::none_of(standard_aliases(),
                           [&](const Definition& alias) { return is_taken(alias, vocabulary); }))
    text += define_macros(integer_macros, vocabulary);
  for (const auto& [name, type] : posix_aliases) {
    if (!is_taken({name, type}, vocabulary)) text += define_alias({name, type}, false);
  }
  return fills_std ? text + math_functions() + algorithms : text;
}

}  // namespace gpuhost::kernel
