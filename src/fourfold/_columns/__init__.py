"""Turn lists, arrays, Series and tensors into checked columns whose rows line up."""
