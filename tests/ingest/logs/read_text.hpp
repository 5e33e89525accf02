#pragma once

#include <string>
#include <string_view>

#include "ingest/logs/log.hpp"
#include "tests/support/run.hpp"

namespace twind::ingest {

inline Log read_text(std::string_view text, const LogRequest& request = {.columns = {"speed"}}) {
  const TempFolder folder;
  return read_log(InputFile(folder.write("log.csv", text)), request);
}

inline std::string error_of(std::string_view text,
                            const LogRequest& request = {.columns = {"speed"}}) {
  try {
    read_text(text, request);
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace twind::ingest
