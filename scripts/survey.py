"""Survey the heads of the shipped models, for the Heads page: `python -m scripts.survey [MODEL ...]`."""

import argparse

from tqdm import tqdm

import transformer_viz as tv
from transformer_viz.generate.loading import shipped_models
from transformer_viz.views.heads.removal import with_removal
from transformer_viz.views.heads.sentences import built_in_for
from transformer_viz.views.heads.survey import survey
from transformer_viz.views.heads.survey_files import save_survey, saved_survey


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "models", nargs="*", help="by default, every shipped model whose survey is out of date"
    )
    named = parser.parse_args().models
    for name in named or shipped_models():
        model = tv.load(name)
        if (sentences := built_in_for(model)) and (named or not saved_survey(model, sentences)):
            with tqdm(desc=name, total=100, disable=None) as bar:
                found = with_removal(
                    model,
                    survey(model, sentences),
                    lambda done, total: bar.update(100 * done // total - bar.n),
                )
            print(save_survey(found, model))


if __name__ == "__main__":
    main()
