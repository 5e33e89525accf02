#pragma once

/// The MQTT 5 reason codes that the link acts on.
namespace twind::ingest::mqtt_reason {

inline constexpr int kNotAuthorized = 0x87;
inline constexpr int kServerBusy = 0x89;
inline constexpr int kKeepAliveTimeout = 0x8D;
inline constexpr int kSessionTakenOver = 0x8E;
inline constexpr int kPacketTooLarge = 0x95;
inline constexpr int kMessageRateTooHigh = 0x96;
inline constexpr int kQuotaExceeded = 0x97;
inline constexpr int kRetainNotSupported = 0x9A;
inline constexpr int kQosNotSupported = 0x9B;
inline constexpr int kConnectionRateExceeded = 0x9F;

inline bool is_throttling(int code) {
  return code == kMessageRateTooHigh || code == kQuotaExceeded;
}

}  // namespace twind::ingest::mqtt_reason
