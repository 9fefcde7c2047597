"""Make the files that the recipes use. Their cases are simulated: no real person is in them."""

import numpy as np
from make_examples import write


def chance(log_odds):
    """Log-odds as probabilities, written with four decimals."""
    return [f"{p:.4f}" for p in 1 / (1 + np.exp(-log_odds))]


def fraud(random, cases=6000):
    """Payments, of which about 4% are fraud, with the amount that a miss loses."""
    is_fraud = random.random(cases) < 0.04
    amount = random.lognormal(4 + 0.7 * is_fraud, 1)
    write(
        "fraud.csv",
        label=is_fraud.astype(int),
        score=chance(random.normal(-4.2 + 3.2 * is_fraud, 1.5)),
        amount=[f"{value:.2f}" for value in amount],
    )


def marker(random, cases=400):
    """A study with as many ill as well, in which the marker falls with the illness."""
    is_ill = np.arange(cases) % 2 == 0
    level = random.lognormal(3.4 - 0.75 * is_ill, 0.4)
    write("marker.csv", outcome=np.where(is_ill, "ill", "well"), marker=np.round(level, 1))


def tickets(random, cases=1500):
    """Two models that route support tickets. The new one is better, and both are worse in Asia."""
    queues = np.array(["billing", "delivery", "returns", "technical"])
    true = random.choice(len(queues), cases, p=[0.4, 0.3, 0.2, 0.1])
    region = random.choice(["Africa", "Americas", "Asia", "Europe"], cases, p=[0.1, 0.4, 0.2, 0.3])
    difficulty = random.normal(0.9 * (region == "Asia"), 1)
    for name, skill in (("tickets_old.csv", 1.3), ("tickets_new.csv", 1.55)):
        is_right = difficulty + random.normal(0, 0.5, cases) < skill
        pred = np.where(is_right, true, (true + random.integers(1, 4, cases)) % len(queues))
        write(name, label=queues[true], pred=queues[pred], region=region)


if __name__ == "__main__":
    for seed, make in enumerate((fraud, marker, tickets)):
        make(np.random.default_rng(seed))
