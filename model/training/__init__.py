"""Train Nougat's network, or fine-tune an image-text model, on pairs of page images and markup."""
