// Headless Chromium, driven through its DevTools pipe with real clicks and keys.
#pragma once

#include <fstream>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "support/program.hpp"

namespace testing {

// Any exception or console message in the page fails the test.
class Browser {
 public:
  explicit Browser(const std::string& page, const std::string& hash = "", int width = 1400);
  ~Browser();
  Browser(const Browser&) = delete;
  Browser& operator=(const Browser&) = delete;

  nlohmann::json call(const std::string& method,
                      const nlohmann::json& params = nlohmann::json::object());
  // `$(selector)` and `$$(selector)` find the first element and all of them, and `inView(element)`
  // says whether all of it is within the window, with nothing over its middle.
  nlohmann::json value(const std::string& expression);
  std::string text(const std::string& expression) { return value(expression); }
  bool holds(const std::string& expression) { return value("Boolean(" + expression + ")"); }
  // Waits some seconds at most.
  bool comes_to_hold(const std::string& expression);

  // `element` is an expression.
  void click(const std::string& element);
  void point_at(const std::string& element);
  void turn_wheel(const std::string& element, int pixels);
  void press(const std::string& key, int key_code);
  // Replaces what the filter holds, and waits for the page to follow.
  void type_filter(const std::string& words);
  void reload();
  // Goes Back, or Forward if `steps` is positive, and waits for the page to follow.
  void go(int steps);
  void resize(int width);

 private:
  // Brings the element into view and the pointer to its middle, and returns where that is.
  nlohmann::json move_to(const std::string& element);

  TempDir folder_;
  std::optional<Program> program_;
  std::ofstream requests_;
  std::ifstream replies_;
  std::string session_;
  int last_id_ = 0;
};

}  // namespace testing
