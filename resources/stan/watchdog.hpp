// Ends the sampler when Sightcast ends, however that happens: Sightcast holds the other end of
// standard input, and the system closes it when the process is gone.
#include <cstdlib>
#include <thread>
#include <unistd.h>

static const bool sightcast_watchdog = [] {
  if (std::getenv("SIGHTCAST_SUPERVISED") == nullptr) return false;
  std::thread([] {
    char byte;
    while (read(0, &byte, 1) > 0) {}
    std::_Exit(1);
  }).detach();
  return true;
}();
