"""The workers of `gpuhost grade`. These modules need PyTorch, but for `server`."""
