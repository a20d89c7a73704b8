#pragma once

#include <map>
#include <mutex>
#include <nlohmann/json.hpp>
#include <string>
#include <thread>
#include <vector>

namespace daysync::testing {

struct Posted {
  std::string target;  // the path and query
  std::string head;
  std::string body;
  int status = 0;  // that it was answered with

  nlohmann::json json() const { return nlohmann::json::parse(body); }
};

// A webhook's other end, on loopback.
class Receiver {
 public:
  struct Answer {
    int status = 200;  // 0: it never answers
    std::string body = "ok";
  };

  Receiver();
  ~Receiver();

  std::string url(const std::string& target) const;
  // From now on, for that path.
  void answer(const std::string& path, const Answer& answer);
  std::vector<Posted> posted(const std::string& path) const;
  // The bodies of those that it answered with 200.
  std::vector<nlohmann::json> taken(const std::string& path) const;

 private:
  void serve(int client);

  int listener_;
  int port_ = 0;
  mutable std::mutex mutex_;
  std::map<std::string, Answer> answers_;
  std::map<std::string, std::vector<Posted>> posted_;
  std::vector<int> clients_;
  std::thread thread_;
};

}  // namespace daysync::testing
