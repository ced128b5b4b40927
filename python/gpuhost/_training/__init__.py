"""Backward passes, by PyTorch's autograd. Importing any module here imports PyTorch."""
