"""Reading back the tensors that the walkthrough sends to the browser."""

import base64

import numpy as np
import torch


def tensor(packed):
    numbers = np.frombuffer(base64.b64decode(packed["base64"]), packed["type"]).reshape(packed["shape"])
    return torch.tensor(numbers / 255 if packed["type"] == "uint8" else numbers, dtype=torch.float32)
