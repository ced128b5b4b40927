#include "protocol/messages.hpp"

#include <sys/socket.h>

#include <cerrno>

#include "protocol/fields.hpp"

namespace gpuhost::protocol {
namespace {

// Sent as lists of bytes.
constexpr std::pair<const char*, std::string Request::*> paths[] = {
    {"plugin", &Request::plugin},
    {"folder", &Request::folder},
    {"save_folder", &Request::save_folder},
    {"solution", &Request::solution}};

}  // namespace

Reply failed_reply(Status status, const std::string& message) {
  Reply reply;
  reply.outcome.status = status;
  reply.outcome.message = message;
  return reply;
}

std::string request_line(const Request& request) {
  Json json = encode(request);
  for (const auto& [name, path] : paths) {
    json[name] = std::vector<std::uint8_t>((request.*path).begin(), (request.*path).end());
  }
  return one_line(json) + '\n';
}

Request read_request(const std::string& line) {
  const Json json = parse_json(line);
  auto request = decode<Request>(json, "a request");
  for (const auto& [name, path] : paths) {
    for (const Json& byte : json.at(name)) request.*path += byte.get<char>();
  }
  return request;
}

std::string reply_line(const Reply& reply) { return one_line(encode(reply)) + '\n'; }

Reply read_reply(const std::string& line) { return decode<Reply>(parse_json(line), "a reply"); }

bool send_all(int socket, const std::string& text) {
  for (std::size_t sent = 0; sent < text.size();) {
    const ssize_t count = send(socket, text.data() + sent, text.size() - sent, MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) sent += count;
  }
  return true;
}

}  // namespace gpuhost::protocol
