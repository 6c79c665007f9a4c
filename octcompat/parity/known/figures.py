"""Known differences in the figures, which a replay does not draw."""

from octcompat.parity.known.evidence import Known

KNOWN = (
    Known(
        "confusionchart",
        "Negative numbers as classes",
        "sorted as text, so 3 comes before -1, and -1 before -2",
        "sorted by value",
    ),
    Known("confusionchart", "Class labels that repeat", "accepted", "an error"),
    Known(
        "confusionchart",
        "`Position`, `OuterPosition`, `Units` or `HandleVisibility`",
        "passed on to the axes",
        "an error; place the axes with matplotlib, and give `ax=`",
    ),
    Known("gscatter", "NaN among the groups", "an empty group for each", "left out"),
    Known("gscatter", "More than 1,000 groups", "drawn", "an error"),
    Known(
        "plotPartialDependence",
        "Current axes that already hold a plot",
        "draws in them",
        "opens a new figure, unless `ax=` is given",
    ),
    Known(
        "gscatter plotPartialDependence",
        "Names with `_`, `^` or a backslash",
        "typeset as TeX",
        "shown as they are",
    ),
    Known(
        "title xlabel ylabel legend text",
        "A name with an underscore, such as `x_train`",
        "the next letter is a subscript",
        "shown as it is; `x_1` and `x_{train}` have subscripts",
    ),
    Known(
        "plot3 scatter3 surf mesh",
        "Held axes that were flat",
        "still seen from above",
        "turned to three dimensions",
    ),
)
