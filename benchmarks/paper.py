"""What the paper's further ideas cost on ML-100K, with a random 20% held out: python benchmarks/paper.py"""

from common import DATASETS, machine, print_table

import qviz
from qviz.evaluation.capacity import error_by_dimension, overfitting
from qviz.evaluation.theory import compression_errors, off_diagonal


def show(table):
    cells = [
        [f"{cell:.3f}" if isinstance(cell, float) else cell for cell in row] for row in table.itertuples(index=False)
    ]
    print_table(cells, list(table.columns))


def main():
    print(machine())
    data, columns = qviz.read(DATASETS / "ml-100k"), {}
    for goal in ("ranking", "rating", "distribution"):
        derived = [qviz.Settings("nonnegative", goal, method=method) for method in ("kolmogorov", "recovered")]
        comparison = qviz.evaluate(data, ["quantum", "nonnegative", *derived], goal=goal)
        scores = {result.name: f"{result.main.value:.3f}" for result in comparison.results}
        columns[comparison.metric] = scores | {
            "Off the diagonal": f"{off_diagonal(qviz.fit(data, 'quantum', goal))[0]:.0%}"
        }
    names = next(iter(columns.values()))
    print_table([[name, *(column[name] for column in columns.values())] for name in names], ["Model", *columns])
    show(error_by_dimension(data, "rating"))
    errors, guess = overfitting(data)
    show(errors)
    print(f"Always guessing the mean: {guess:.3f}")
    show(compression_errors(4))


if __name__ == "__main__":
    main()
