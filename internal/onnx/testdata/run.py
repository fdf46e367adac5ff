"""Checks and runs each NAME.onnx of a folder on the raw float32 in NAME.in, and writes NAME.out."""

import pathlib
import sys

import numpy as np
import onnx
import onnxruntime

for path in pathlib.Path(sys.argv[1]).glob("*.onnx"):
    onnx.checker.check_model(str(path), full_check=True)
    session = onnxruntime.InferenceSession(str(path))
    samples = np.fromfile(path.with_suffix(".in"), "<f4").reshape(-1, *session.get_inputs()[0].shape[1:])
    session.run(["features"], {"input": samples})[0].tofile(path.with_suffix(".out"))
