"""Change one value somewhere in a JSON document."""


def change_a_value(node, values, random):
    """Replace or remove it, in place."""
    key = random.choice(list(node) if isinstance(node, dict) else range(len(node)))
    if isinstance(node[key], dict | list) and node[key] and random.random() < 0.8:
        change_a_value(node[key], values, random)
    elif random.random() < 0.1:
        del node[key]
    else:
        node[key] = random.choice(values)
