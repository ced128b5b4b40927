#include "browser.hpp"

#include <doctest/doctest.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <thread>

namespace testing {

Browser::Browser(const std::string& page, const std::string& hash, int width) {
  const std::string requests = folder_.path() / "requests", replies = folder_.path() / "replies";
  REQUIRE(mkfifo(requests.c_str(), 0600) == 0);
  REQUIRE(mkfifo(replies.c_str(), 0600) == 0);
  std::vector<std::string> words = {"/bin/sh",
                                    "-c",
                                    R"(exec 3<"$1" 4>"$2"; shift 2; exec chromium "$@")",
                                    "sh",
                                    requests,
                                    replies,
                                    "--headless",
                                    "--remote-debugging-pipe",
                                    "--disable-gpu",
                                    "--disable-quic",
                                    "--no-first-run",
                                    "--disable-background-networking",
                                    "--disable-component-update",
                                    "--disable-sync",
                                    "--user-data-dir=" + (folder_.path() / "profile").string()};
  if (geteuid() == 0) words.emplace_back("--no-sandbox");  // or it refuses to start
  program_.emplace(words);
  requests_.open(requests);
  replies_.open(replies);

  const nlohmann::json target =
      call("Target.createTarget", {{"url", "about:blank"}}).at("targetId");
  session_ =
      call("Target.attachToTarget", {{"targetId", target}, {"flatten", true}}).at("sessionId");
  call("Runtime.enable");
  call("Log.enable");
  call("Emulation.setFocusEmulationEnabled", {{"enabled", true}});
  resize(width);
  call("Page.navigate", {{"url", "file://" + folder_.write("report.html", page) + hash}});
  REQUIRE(comes_to_hold("document.readyState === 'complete' && $('main')"));
}

// Chromium ends when its pipe closes.
Browser::~Browser() {
  requests_.close();
  replies_.close();
  if (program_) program_->wait();
}

nlohmann::json Browser::call(const std::string& method, const nlohmann::json& params) {
  nlohmann::json request = {{"id", ++last_id_}, {"method", method}, {"params", params}};
  if (!session_.empty()) request["sessionId"] = session_;
  requests_ << request << '\0' << std::flush;
  for (std::string line; std::getline(replies_, line, '\0');) {
    const nlohmann::json message = nlohmann::json::parse(line);
    if (message.value("id", 0) == last_id_) return message.value("result", message);
    const std::string event = message.value("method", "");
    if (event == "Runtime.exceptionThrown" || event == "Runtime.consoleAPICalled" ||
        event == "Log.entryAdded") {
      FAIL_CHECK(line);
    }
  }
  FAIL("Chromium ended during ", method);
  return {};
}

nlohmann::json Browser::value(const std::string& expression) {
  const std::string helpers = R"(
      const $ = (selector) => document.querySelector(selector);
      const $$ = (selector) => [...document.querySelectorAll(selector)];
      const inView = (element) => {
        const box = element.getBoundingClientRect();
        const top = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
        return box.width > 0 && box.left >= 0 && box.right <= innerWidth && box.top >= 0 &&
               box.bottom <= innerHeight && element.contains(top);
      };)";
  const nlohmann::json reply =
      call("Runtime.evaluate",
           {{"expression", "{" + helpers + expression + "}"}, {"returnByValue", true}});
  REQUIRE_MESSAGE(!reply.contains("exceptionDetails"), expression, reply.dump());
  return reply.value("/result/value"_json_pointer, nlohmann::json());  // null while a page loads
}

bool Browser::comes_to_hold(const std::string& expression) {
  for (int tries = 0; tries < 1000; ++tries) {
    if (value("Boolean(" + expression + ")") == true) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return false;
}

nlohmann::json Browser::move_to(const std::string& element) {
  nlohmann::json at = value("const element = " + element + R"(;
      if (!inView(element)) element.scrollIntoView({block: 'center', inline: 'nearest'});
      const box = element.getClientRects()[0];
      [box.x + box.width / 2, box.y + box.height / 2])");
  call("Input.dispatchMouseEvent", {{"type", "mouseMoved"}, {"x", at[0]}, {"y", at[1]}});
  return at;
}

void Browser::point_at(const std::string& element) { move_to(element); }

void Browser::turn_wheel(const std::string& element, int pixels) {
  const nlohmann::json at = move_to(element);
  call("Input.dispatchMouseEvent",
       {{"type", "mouseWheel"}, {"x", at[0]}, {"y", at[1]}, {"deltaX", 0}, {"deltaY", pixels}});
}

void Browser::click(const std::string& element) {
  const nlohmann::json at = move_to(element);
  for (const char* type : {"mousePressed", "mouseReleased"}) {
    call("Input.dispatchMouseEvent",
         {{"type", type}, {"x", at[0]}, {"y", at[1]}, {"button", "left"}, {"clickCount", 1}});
  }
}

void Browser::press(const std::string& key, int key_code) {
  for (const char* type : {"rawKeyDown", "keyUp"}) {
    call("Input.dispatchKeyEvent",
         {{"type", type}, {"key", key}, {"windowsVirtualKeyCode", key_code}});
  }
}

void Browser::type_filter(const std::string& words) {
  click("$('input')");
  value("$('input').select()");
  call("Input.insertText", {{"text", words}});
  REQUIRE(comes_to_hold(
      "new URLSearchParams(location.hash.slice(1)).get('filter') === $('input').value"));
}

void Browser::reload() {
  value("window.stale = true");
  call("Page.reload");
  REQUIRE(comes_to_hold("!window.stale && document.readyState === 'complete' && $('main')"));
}

void Browser::go(int steps) {
  value("window.arrived = false; onhashchange = () => (window.arrived = true); history.go(" +
        std::to_string(steps) + ")");
  REQUIRE(comes_to_hold("window.arrived"));
}

void Browser::resize(int width) {
  call("Emulation.setDeviceMetricsOverride",
       {{"width", width}, {"height", 800}, {"deviceScaleFactor", 1}, {"mobile", false}});
}

}  // namespace testing
