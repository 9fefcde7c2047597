"""Make the files that the recipes use. Their cases are simulated: no real person is in them."""

from functools import partial

import numpy as np
from make_examples import HERE, write


def chance(log_odds):
    """Log-odds as probabilities, written with four decimals."""
    return [f"{p:.4f}" for p in 1 / (1 + np.exp(-log_odds))]


def fraud(random, cases=6000, name="fraud.csv"):
    """Payments, of which about 4% are fraud, with the amount that a miss loses."""
    is_fraud = random.random(cases) < 0.04
    amount = random.lognormal(4 + 0.7 * is_fraud, 1)
    write(
        name,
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


def triage(random, cases=1000):
    """Patients, of whom about 7% are mildly and 3% severely ill, with each class's probability."""
    classes, shares = np.array(["healthy", "mild", "severe"]), np.array([0.9, 0.07, 0.03])
    centres = np.array([[0, 0], [1.9, 0], [1.3, 1.3]])
    true = random.choice(len(classes), cases, p=shares)
    signs = random.normal(centres[true])
    odds = shares * np.exp(signs @ centres.T - np.square(centres).sum(1) / 2)
    columns = zip(classes, (odds / odds.sum(1, keepdims=True)).T, strict=True)
    scores = {f"prob_{label}": [f"{p:.4f}" for p in column] for label, column in columns}
    write("triage.csv", label=classes[true], **scores)
    costs = "true,healthy,mild,severe,refer\nhealthy,0,2,8,2\nmild,10,0,5,2\nsevere,100,50,0,5\n"
    (HERE / "triage_costs.csv").write_text(costs, encoding="utf-8")


def orders(random, cases=5000):
    """Orders that may come back. Ever more do, and the model is blind on iOS in Asia."""
    day = np.sort(random.integers(0, 84, cases))
    region = random.choice(["Americas", "Asia", "Europe"], cases, p=[0.45, 0.2, 0.35])
    device = random.choice(["android", "ios", "web"], cases, p=[0.4, 0.3, 0.3])
    comes_back = random.random(cases) < 0.1 + 0.27 * day / 83
    is_blind = (region == "Asia") & (device == "ios")
    write(
        "orders.csv",
        label=comes_back.astype(int),
        score=chance(random.normal(np.where(is_blind, 0, 3.6 * comes_back - 2.4), 1.4)),
        day=np.datetime64("2026-01-05") + day,
        region=region,
        device=device,
        age=random.integers(18, 80, cases),
    )


def messages(random, cases=300):
    """Made-up messages, and the answers of a prompt that does not always name a queue."""
    things = random.choice(["lamp", "kettle", "jacket", "router", "desk"], cases)
    patterns = [
        ("billing", "I was charged twice for the {}", ["billing"]),
        ("billing", "Where is the refund for the {} that I sent back?", ["billing", "returns"]),
        ("delivery", "The {} has not arrived", ["delivery"]),
        ("delivery", "Tracking says delivered, but there is no {}", ["delivery", "unsure"]),
        ("returns", "How do I send the {} back?", ["returns"] * 5 + ["Returns."]),
    ]
    chosen = [patterns[place] for place in random.integers(0, len(patterns), cases)]
    write(
        "messages.csv",
        label=[label for label, _, _ in chosen],
        pred=[random.choice(answers) for _, _, answers in chosen],
        text=[text.format(thing) for (_, text, _), thing in zip(chosen, things, strict=True)],
    )


def judge(random, cases=5000, checked=100):
    """A language model's verdicts on answers, of which a few, picked at random, have a truth."""
    passes = random.random(cases) < 0.7
    is_right = random.random(cases) < np.where(passes, 0.93, 0.7)
    is_checked = random.permutation(cases) < checked
    write(
        "judge.csv",
        verdict=np.where(passes == is_right, "pass", "fail"),
        truth=np.where(is_checked, np.where(passes, "pass", "fail"), ""),
    )


if __name__ == "__main__":
    later_fraud = partial(fraud, name="fraud_test.csv")
    makers = (fraud, marker, tickets, triage, later_fraud, orders, messages, judge)
    for seed, make in enumerate(makers):
        make(np.random.default_rng(seed))
