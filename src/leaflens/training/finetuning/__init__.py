"""The fine-tuning engine: the only part of Leaflens that imports PyTorch."""
