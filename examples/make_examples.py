"""Make the example files: out-of-fold predictions on data sets that ship with scikit-learn.

The models see only a few features, so that they make errors worth looking at.
"""

import csv
from pathlib import Path

from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

HERE = Path(__file__).parent
WINES = ("Barolo", "Grignolino", "Barbera")  # scikit-learn's class_0, class_1 and class_2


def out_of_fold(data, features, method):
    """Each row's prediction from a logistic regression that was fitted without that row."""
    columns = [list(data.feature_names).index(feature) for feature in features]
    model = make_pipeline(StandardScaler(), LogisticRegression())
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    return cross_val_predict(model, data.data[:, columns], data.target, cv=folds, method=method)


def write(name, **columns):
    """Write columns to a CSV file, after an id that is the row's number in the data set."""
    with (HERE / name).open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["id", *columns])
        rows = zip(*columns.values(), strict=True)
        writer.writerows((number, *row) for number, row in enumerate(rows, start=1))


def breast_cancer():
    """A binary problem with scores."""
    data = load_breast_cancer()
    features = ["mean texture", "mean smoothness", "mean concavity"]
    malignant = list(data.target_names).index("malignant")
    probabilities = out_of_fold(data, features, "predict_proba")[:, malignant]
    write(
        "breast_cancer.csv",
        diagnosis=data.target_names[data.target],
        prob_malignant=[f"{probability:.4f}" for probability in probabilities],
    )


def wine():
    """A problem of three classes, with predicted labels."""
    data = load_wine()
    predicted = out_of_fold(data, ["alcohol", "malic_acid"], "predict")
    write(
        "wine.csv",
        true_cultivar=[WINES[code] for code in data.target],
        predicted_cultivar=[WINES[code] for code in predicted],
    )


if __name__ == "__main__":
    breast_cancer()
    wine()
