"""The statistics on each screen, in plain words."""

from regsel.analysis.comparison.recommend import THRESHOLDS
from regsel.analysis.shrinkage.explanations import COMPONENT_HELP, PENALTY_HELP

EXPLANATIONS: dict[str, tuple[str, ...]] = {
    "Dataset": (
        "Marks: y is the response, • a candidate, ! a term forced into every model, ? a column with a "
        "suggestion.",
        "The rows are fixed before any search: those complete in the response and in all candidates. So all "
        "models are fitted to the same rows, which R's step() does not ensure.",
        "Gaps in a factor are a level of their own. A numeric column that is missing in over a tenth of the "
        "rows is set aside, as are identifiers, dates and constants. R and statsmodels would drop the rows "
        "instead.",
        "Formulas are R's: y ~ .^2 - a:b + I(x^2) + poly(z, 3) + log(w). Put `backticks` around odd names. "
        "^ crosses terms, and I() holds arithmetic. A formula cannot run code.",
        "A factor enters or leaves whole. Under strong hierarchy, an interaction or power needs its "
        "lower-order terms. Test rows train nothing.",
    ),
    "Collinearity": (
        "An exact dependency is a term that other terms reproduce. Searches cope with it, but no model can "
        "hold all its members. The suggestion is the member most correlated with a predictor outside it.",
        "VIF says how many times a coefficient's variance is inflated by the other terms: 1 / (1 - R²) of "
        "that term on the rest. Above 10 is high. It is centred, as in R's car::vif; statsmodels' is "
        "centred only if you add the constant yourself.",
        "A factor gets the generalised VIF of its columns. Its 2·df-th root compares with the root of a VIF.",
        "A condition index above 30 marks a near dependency, among the terms with a large share of their "
        "variance in it.",
    ),
    "Search": (
        "Best subset finds the lowest residual sum of squares at every size, and proves it by ruling out "
        "whole families of models at once. A model is called optimal only once that is proved. Unlike "
        "leaps, it keeps factors whole, respects hierarchy and handles aliased columns.",
        "Forward, backward and stepwise look at few models and may miss the best. Forward by degree starts "
        "from all main effects, and adds the product or power that lowers the CV error most.",
        "Cross-validation redoes the whole search in each fold, so that its error is that of the procedure. "
        "CV RMSE pools all held-out errors.",
        PENALTY_HELP,
        COMPONENT_HELP,
    ),
    "Criteria": (
        "◆ marks each optimum, O the row under the cursor, ◇ the simplest model within one standard error "
        "of the lowest CV error, and * a pinned model. Size counts coefficients besides the intercept.",
        "R² always rises with size. Adjusted R² (higher is better) charges a little for each coefficient; "
        "AIC and Cp (lower is better) charge more; BIC charges log n, and so picks the smallest models. "
        "AICc corrects AIC for few rows, and EBIC corrects BIC for many candidates. Differences under 2 "
        "mean little.",
        "AIC and BIC equal R's AIC() and BIC(). statsmodels counts one parameter fewer, and R's step() and "
        "leaps drop constants: the values differ, and the ranking does not. Cp takes its variance from the "
        "model with all candidates.",
        "PRESS sums the squared errors of predicting each row from the others. Train RMSE flatters a model. "
        "Test RMSE is honest until you choose by it.",
    ),
    "Compare": (
        "Residual SE estimates the noise from the training rows. A test RMSE well above it means "
        "overfitting.",
        "The F test asks whether the larger of two nested models lowers the RSS by more than chance, as R's "
        "anova() does. Models that are not nested are each tested against their union. After a search on "
        "the same rows, its p-value is too small.",
        "The recommendation takes these steps in turn, until one model is left:",
        *THRESHOLDS.values(),
    ),
    "Model": (
        "Standard errors, intervals and p-values are those of R's lm() and statsmodels' OLS. They ignore "
        "that the terms were selected, and are then marked p*. HC3 errors hold when the variance is not "
        "constant.",
        "Residuals should form an even band, and follow the line in the Q-Q plot. A row with high leverage "
        "and a large residual has a large Cook's distance: the fit would change without it.",
        "Breusch-Pagan (studentised, as in R's bptest) tests for constant variance, Shapiro-Wilk for normal "
        "errors, and Durbin-Watson (near 2 is good) for errors that follow the row order.",
        "The bootstrap refits on rows drawn with replacement. BCa intervals correct percentile ones for "
        "bias and skew. Stability redoes the whole search on each resample.",
    ),
    "Simulate": (
        "Each study keeps its predictors fixed and draws new noise in every run. The seed fixes all "
        "numbers, at any thread count.",
        "± is the Monte Carlo standard error: how much a figure would move under another seed. Four times "
        "the runs halve it. Lines are the exact curves that theory gives.",
    ),
}
