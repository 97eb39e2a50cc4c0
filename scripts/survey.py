"""Survey the heads of the shipped models, for the Heads page: `python -m scripts.survey [MODEL ...]`."""

import argparse

from tqdm import tqdm

import transformer_viz as tv
from transformer_viz.generate.loading import shipped_models
from transformer_viz.views.heads.sentences import built_in
from transformer_viz.views.heads.survey import survey
from transformer_viz.views.heads.survey_files import save_survey


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=shipped_models())
    for name in tqdm(parser.parse_args().models, unit="model", disable=None):
        model = tv.load(name)
        if sentences := built_in(model.info.source_language, model.info.target_language):
            tqdm.write(str(save_survey(survey(model, sentences), model)))


if __name__ == "__main__":
    main()
