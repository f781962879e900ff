#include <cstdio>

#include "tests/build/number.h"

int main() { std::printf("%d\n", kNumber); }
