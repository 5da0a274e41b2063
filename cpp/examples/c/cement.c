/* Fits Hald's cement data by the rule of Hoerl, Kennard and Baldwin, and predicts a new mix. */
#include <ridgekit/ridgekit.h>
#include <stdio.h>

enum { ROWS = 13, PREDICTORS = 4 };

/* Four ingredients, then the heat given off (Woods, Steinour and Starke 1932). */
static const double cement[ROWS * (PREDICTORS + 1)] = {
    7,  26, 6,  60, 78.5, 1,  29, 15, 52, 74.3,  11, 56, 8,  20, 104.3, 11, 31, 8,  47, 87.6,   //
    7,  52, 6,  33, 95.9, 11, 55, 9,  22, 109.2, 3,  71, 17, 6,  102.7, 1,  31, 22, 44, 72.5,   //
    2,  54, 18, 22, 93.1, 21, 47, 4,  26, 115.9, 1,  40, 23, 34, 83.8,  11, 66, 9,  12, 113.3,  //
    10, 68, 8,  12, 109.4};

int main(void) {
  const ridgekit_table x = {cement, ROWS, PREDICTORS, PREDICTORS + 1, 1};
  const ridgekit_table y = {cement + PREDICTORS, ROWS, 1, PREDICTORS + 1, 1};
  const double mix[PREDICTORS] = {9, 50, 10, 28};
  const ridgekit_table new_x = {mix, 1, PREDICTORS, PREDICTORS, 1};
  const ridgekit_options options = {.scale = RIDGEKIT_SCALE_CORRELATION};
  ridgekit_choice* rule = NULL;
  ridgekit_model* model = NULL;
  double k, coef[PREDICTORS], heat;

  const int failed = ridgekit_choice_from_text("p * s2 / sum(alpha**2)", &rule) ||
                     ridgekit_model_create(&model) || ridgekit_fit(model, &x, &y, NULL, rule, &options) ||
                     ridgekit_k(model, &k, 1) || ridgekit_coef(model, coef, PREDICTORS) ||
                     ridgekit_predict(model, &new_x, &heat, 1);
  if (failed) {
    fprintf(stderr, "%s\n", ridgekit_message());
  } else {
    printf("k = %.5f\n", k);
    for (int j = 0; j < PREDICTORS; ++j) printf("x%d: %8.5f\n", j + 1, coef[j]);
    printf("predicted heat: %.1f\n", heat);
  }
  ridgekit_model_free(model);
  ridgekit_choice_free(rule);
  return failed;
}
