"""Fuzz one reader of input: it must give a result or an InputError, and nothing else.

    python fuzz/run.py files -max_total_time=180      # flags go to libFuzzer
    python fuzz/run.py files build/fuzz/files/fault-*  # try those inputs again

A target is a module beside this one with `seeds()`, `WORDS`, `attempt(data, folder)` and
`mutated(data, random)`. The run goes on after a fault, and keeps one input for each kind of fault.
"""

import hashlib
import os
import pkgutil
import sys
import traceback
import warnings
from importlib import import_module
from pathlib import Path
from random import Random

import atheris

import fourfold

name, *arguments = sys.argv[1:]
folder = Path(__file__).resolve().parents[1] / "build" / "fuzz" / name
corpus = folder / "corpus"
corpus.mkdir(parents=True, exist_ok=True)
kinds_seen = set()


def attempt(data):
    """Run one input, and keep it if it shows a new kind of fault."""
    try:
        with warnings.catch_warnings(action="error"):
            target.attempt(data, folder)
    except fourfold.InputError:
        pass
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # a panic in Rust is no Exception
        last = traceback.extract_tb(error.__traceback__)[-1]
        if (kind := (type(error), last.filename, last.lineno)) not in kinds_seen:
            kinds_seen.add(kind)
            kept = folder / f"fault-{hashlib.sha256(data).hexdigest()[:12]}"
            kept.write_bytes(data)
            print(f"Fault in {kept}:", file=sys.stderr)
            traceback.print_exception(error, limit=-6)


def mutate(data, most_bytes, seed):
    """Change the structure, or the bytes."""
    random = Random(seed)
    if random.random() < 0.2:  # or the slower formats would be crowded out
        data = random.choice(seeds)
    if random.random() < 0.7:
        return target.mutated(data, random)[:most_bytes]
    return atheris.Mutate(data, most_bytes)


os.environ["OMP_NUM_THREADS"] = "1"  # so that the same input takes the same path
with atheris.instrument_imports(include=["fourfold"]):
    for module in pkgutil.walk_packages(fourfold.__path__, "fourfold."):
        import_module(module.name)
target = import_module(name)
seeds = list(target.seeds())
for number, seed in enumerate(seeds):
    (corpus / f"seed-{number}").write_bytes(seed)
words = folder / "words"
escaped = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in target.WORDS)
words.write_text("".join(f'"{word}"\n' for word in escaped))
flags = [f"-dict={words}", f"-artifact_prefix={folder}/fault-", "-timeout=30", "-max_len=8192"]
if all(argument.startswith("-") for argument in arguments):
    arguments.append(str(corpus))
atheris.Setup([sys.argv[0], *flags, *arguments], attempt, custom_mutator=mutate)
atheris.Fuzz()
