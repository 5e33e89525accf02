#include "service/web/http.hpp"

#include <nlohmann/json.hpp>

#include "service/payloads.hpp"

namespace twind {

HttpReply http_error(unsigned status, const std::string& message) {
  return {status, to_text({{"error", message}})};
}

}  // namespace twind
