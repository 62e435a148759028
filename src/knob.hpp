#pragma once
#include <cstdio>
#include <cstdlib>
#define K(n, d)                                                  \
  ([] {                                                          \
    static const double v = getenv(#n) ? atof(getenv(#n)) : (d); \
    return v;                                                    \
  }())
