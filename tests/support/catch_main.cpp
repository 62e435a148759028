#if __has_include(<catch2/catch_session.hpp>)
#include <catch2/catch_session.hpp>
#else
#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>
#endif

#include "support/device.hpp"

int main(int argc, char** argv) {
  constexpr int kSkipped = 77;
  if (!sparsefit::test::prepare_device()) return kSkipped;
  return Catch::Session().run(argc, argv) == 0 ? 0 : 1;
}
