"""Run page-to-markup models. Importing this package does not import torch."""
