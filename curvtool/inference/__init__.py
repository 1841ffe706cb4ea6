"""A saved model: storing, vetting, tiling, predicting and ONNX."""
