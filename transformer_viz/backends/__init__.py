"""One contract, met by our model and by each Hugging Face family. Read `protocol` first."""
