"""All of gpt2's heads by `tv.patch`, against one transformers pass a head: `python -m benchmarks.patching`.

The peer is the loop that one would write with torch hooks. It runs without gradients and, like ours, reads
out the last position alone. Both must give the same numbers.
"""

import argparse
import time
from statistics import median

import torch
import transformers

import transformer_viz as tv

MODEL = "openai-community/gpt2"
CLEAN = "When Mary and John went to the store, John gave a drink to"
CORRUPTED = "When Mary and John went to the store, Mary gave a drink to"


@torch.inference_mode()
def one_pass_a_head(network, tokenizer) -> torch.Tensor:
    config, (mary, john) = network.config, tokenizer.encode(" Mary John")
    projections = [layer.attn.c_proj for layer in network.transformer.h]
    clean_ids, corrupted_ids = (tokenizer(text, return_tensors="pt").input_ids for text in (CLEAN, CORRUPTED))

    def difference(ids: torch.Tensor) -> torch.Tensor:
        logits = network(ids, use_cache=False, logits_to_keep=1).logits[0, -1]
        return logits[mary] - logits[john]

    outputs = []
    hooks = [
        each.register_forward_pre_hook(lambda _, inputs: outputs.append(inputs[0])) for each in projections
    ]
    high = difference(clean_ids)
    for hook in hooks:
        hook.remove()
    low = difference(corrupted_ids)

    def patched(layer: int, head: int) -> torch.Tensor:
        own = torch.arange(config.n_embd) // (config.n_embd // config.n_head) == head
        with projections[layer].register_forward_pre_hook(
            lambda _, inputs: torch.where(own, outputs[layer], inputs[0])
        ):
            return difference(corrupted_ids)

    found = [patched(layer, head) for layer in range(config.n_layer) for head in range(config.n_head)]
    return (torch.stack(found) - low) / (high - low)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--cpu-time", action="store_true", help="for a machine that is busy with other work")
    arguments = parser.parse_args()
    clock = time.process_time if arguments.cpu_time else time.perf_counter

    model, tokenizer = tv.load(f"hf:{MODEL}"), transformers.AutoTokenizer.from_pretrained(MODEL)
    network = transformers.AutoModelForCausalLM.from_pretrained(MODEL)
    ways = {
        "tv.patch": lambda: torch.tensor(
            tv.patch(model, CLEAN, CORRUPTED, ("Mary", "John")).restored.tolist()
        ),
        "transformers": lambda: one_pass_a_head(network, tokenizer),
    }
    ways["tv.patch"]()  # the first call imports pandas
    network(torch.tensor([[0]]))  # and the first pass reads the weights from disk
    seconds, results = {name: [] for name in ways}, {}
    for _ in range(arguments.rounds):
        for name, way in ways.items():
            start = clock()
            results[name] = way()
            seconds[name].append(clock() - start)

    ours, theirs = map(median, seconds.values())
    apart = (results["tv.patch"] - results["transformers"]).abs().max()
    print("| Threads | `tv.patch` | One transformers pass a head | Times faster | Largest difference |")
    print("|---|---|---|---|---|")
    print(
        f"| {torch.get_num_threads()} | {ours:.2f} s | {theirs:.2f} s | {theirs / ours:.1f} | {apart:.0e} |"
    )
    if apart > 1e-3:
        raise SystemExit("The two ways disagree.")


if __name__ == "__main__":
    main()
