#include <cmath>
#include <utility>

#include "taper/tests/samples/sample.h"

namespace samples {
namespace {

const Registration kSoftmax([](Table& t) {
  const Input not_finite = Input{5, 3}
                               .holding({1, NAN, 2, -INFINITY, -INFINITY, -INFINITY, INFINITY, 0, 3,
                                         900, -INFINITY, 901})
                               .constant();
  for (int64_t dim : {0, 1, -1}) {
    for (const auto& [id, forms] :
         {std::pair{"softmax", FORMS(softmax, dim)}, {"log_softmax", FORMS(log_softmax, dim)}}) {
      t.add(id, {{3, 10}}, forms)
          .also({{0, 3}})
          .also({{2, 3, 5}})
          .also({{2, 101}})
          .also({{35, 3}})
          .also({{300, 263}})
          .also({{3, 9001}})
          .also({{5, 200, 3}})
          .also({{7, 10, 333}})
          .also({not_finite});
    }
  }
  t.add("softmax", {{}}, FORMS(softmax, 0)).also({{5}});
  t.add("log_softmax", {{}}, FORMS(log_softmax, -1)).also({{5}});
  t.add("softmax", {{3, 4}}, CALL(x[0].softmax(1, torch::kDouble))).dtypes(kAllTypes);
  t.add("log_softmax", {{3, 4}}, CALL(x[0].log_softmax(0, torch::kDouble))).dtypes(kAllTypes);
});

}  // namespace
}  // namespace samples
